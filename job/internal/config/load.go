package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/report"
)

// Loaded is what the command line and the environment ask for.
type Loaded struct {
	Settings
	// Args is the command and its arguments, without the flags.
	Args []string
	// Help and Version are whether --help and --version were given.
	Help, Version bool
	// TimeoutSet and MaxFixesSet are whether the user chose those, so that a command can have its own default.
	TimeoutSet, MaxFixesSet bool
	// Flags are the names of those that were given, such as "nodes".
	Flags []string
	// Unparsed is set if the command line itself was not understood.
	Unparsed bool
	// Overrides is nil unless one of kubectl's flags was given. KubectlFlags repeats those for a shell, without secrets.
	Overrides    *clientcmd.ConfigOverrides
	KubectlFlags []string
	Secrets      Secrets
	// Warnings name the NODEMEND_ variables that are not settings.
	Warnings []report.Notice
	// Guesses are the settings that were to be the job's, and may not be.
	Guesses []Guess
}

// Load reads the settings from args, which leave out the program's name, and from
// the environment. A flag beats its variable.
//
// The error joins one error for each mistake. The result is complete even then,
// with defaults in place of bad values, so that the failure can be reported in the
// form that the user asked for.
func Load(args []string, knownChecks []report.CheckName) (Loaded, error) {
	return loadOver(args, knownChecks, nil)
}

// loadOver puts the settings of a job, if there is one, beneath the flags.
func loadOver(args []string, knownChecks []report.CheckName, job *Job) (Loaded, error) {
	line := parseCommandLine(args)
	variables, err := readVariables()
	warnings, nearMisses := unknownVariables(readEnvironment())
	errs := []error{err, nearMisses}
	if job != nil {
		errs = append(errs, job.nearMisses...)
	}
	loaded := Loaded{Help: line.help, Version: line.version, Unparsed: line.err != nil, Warnings: warnings}
	loaded.Flags = slices.Sorted(maps.Keys(line.values))

	// Every secret must be known before the first message is made.
	inputs := map[string]input{}
	for _, s := range allSettings() {
		inputs[s.name] = s.given(line, variables)
		if s.isSecret() {
			loaded.Secrets.add(inputs[s.name].text)
		}
	}
	for _, flag := range secretFlags() {
		for _, value := range line.values[flag] {
			loaded.Secrets.add(value)
		}
	}

	chosen := map[string]bool{}
	fields := reflect.ValueOf(&loaded.Settings).Elem()
	for _, s := range allSettings() {
		field, in := fields.FieldByIndex(s.Index), inputs[s.name]
		if text := s.Tag.Get("default"); text != "" {
			field.Set(must(s.decode(text)))
		}
		switch err := cmp.Or(in.err, s.checkCommand(line)); {
		case job != nil && s.yieldsToJob(line, variables):
			loaded.Warnings = append(loaded.Warnings, job.overruled(s, in.text)...)
			errs = append(errs, job.assign(field, s, knownChecks))
			if job.isInDoubt(s.name) && (s.restrains() || s.isCompared()) {
				loaded.Guesses = append(loaded.Guesses, Guess{Flag: s.flag(), Group: s.group()})
			}
			if s.isSecret() {
				loaded.Secrets.add(job.Text(s.name))
			}
		case err != nil:
			errs = append(errs, s.mistake(in.source, err.Error()))
		case in.text != "":
			err = s.assign(field, in, loaded.Secrets, knownChecks)
			errs = append(errs, err)
			chosen[s.name] = err == nil
		}
	}
	loaded.OutputSet, loaded.TimeoutSet, loaded.MaxFixesSet = chosen["OUTPUT"], chosen["TIMEOUT"], chosen["MAX_FIXES"]
	errs = append(errs, loaded.fitSettle(chosen["SETTLE"]), loaded.loadKubectlFlags(line), loaded.takeArgs(line.args))
	if line.err != nil {
		// Any other mistake may follow from this one, and quote a value that was meant for another flag.
		return loaded, errors.New(loaded.Secrets.Mask(line.err.Error()))
	}
	return loaded, errors.Join(errs...)
}

// takeArgs lets no URL and no secret through, since a command may quote its operands.
func (l *Loaded) takeArgs(args []string) (err error) {
	for _, arg := range args {
		if HoldsURL(arg) || l.Secrets.areIn(arg) {
			arg = Hidden
			err = fmt.Errorf("an argument: %w", errMisplaced)
		}
		l.Args = append(l.Args, arg)
	}
	return err
}

// input is the text that the user gave for a setting, and how.
type input struct {
	source, text string
	err          error
}

// assign decodes the input into the field, which a mistake leaves as it is.
func (s setting) assign(field reflect.Value, in input, secrets Secrets, knownChecks []report.CheckName) error {
	if s.isMisplaced(in.text, secrets) {
		return s.mistake(in.source, errMisplaced.Error())
	}
	value, err := s.decode(in.text)
	if err == nil {
		err = rejectUnknownChecks(value, knownChecks)
	}
	switch {
	case err == nil:
		field.Set(value)
		return nil
	case s.isSecret(), s.takesURL() && !onlyHost.MatchString(in.text):
		return s.mistake(in.source, err.Error()) // these errors quote nothing
	}
	return s.mistakeIn(in.source, secrets.Mask(in.text), secrets.Mask(err.Error()))
}

// checkCommand keeps "nodemend --for 2h", which was meant to pause, from making a run.
func (s setting) checkCommand(line *commandLine) error {
	command := s.Tag.Get("command")
	if command == "" || line.values[s.flag()] == nil || len(line.args) > 0 && slices.Contains(strings.Split(command, "|"), line.args[0]) {
		return nil
	}
	return fmt.Errorf("only nodemend %s takes this flag", strings.ReplaceAll(command, "|", " or "))
}

// IgnorableError is a mistake in a variable that has no say in which cluster a command
// acts on, or whether it does. pause goes on after one.
type IgnorableError struct{ error }

func (e *IgnorableError) Unwrap() error { return e.error }

// ValueError is a bad value of such a setting in a flag. It is certain that the command was meant as typed.
type ValueError struct{ error }

func (s setting) mistake(source, cause string) error { return s.mistakeIn(source, "", cause) }

// mistakeIn quotes the value, unless that is empty.
func (s setting) mistakeIn(source, value, cause string) error {
	subject := source
	if value != "" {
		subject += fmt.Sprintf("=%q", value)
	}
	err := fmt.Errorf("%s: %s", subject, cause)
	switch {
	case s.isTarget():
		return err
	case source == s.variable():
		return &IgnorableError{err}
	case s.group() != GroupCluster && s.group() != GroupCommand:
		return &ValueError{err}
	}
	return err
}

// given has no text if the user gave none. A flag beats the variables of both forms of a secret.
func (s setting) given(line *commandLine, variables map[string]string) input {
	values, byFlag := line.values[s.flag()]
	_, otherFormByFlag := line.values[flagName(s.otherForm())]
	in := input{source: s.variable(), text: variables[s.name]}
	inBothForms := s.fromFile && in.text != "" && variables[s.otherForm()] != ""
	switch {
	case byFlag:
		in.source = "--" + s.flag()
		inBothForms = s.fromFile && otherFormByFlag
		in.text, in.err = s.flagText(values)
	case otherFormByFlag:
		return input{}
	}
	switch {
	case inBothForms:
		return input{source: in.source, err: fmt.Errorf("%s is set too; keep one of them", s.otherForm())}
	case s.fromFile && in.text != "":
		in.text, in.err = readSettingFile(in.text)
	case s.Name == "Kubeconfig" && isTooLarge(in.text):
		in.err = errFileTooLarge
	}
	return in
}

var errEmptyFlag = errors.New("the value is empty; give one, or leave the flag out")

// flagText makes one value of all the uses of a flag. An empty one is refused: it is
// usually an unset shell variable, and to take it as unset would widen the run.
func (s setting) flagText(values []string) (string, error) {
	if slices.Contains(values, "") {
		return "", errEmptyFlag
	}
	if separator := s.Tag.Get("join"); separator != "" {
		return strings.Join(values, separator), nil
	}
	return values[len(values)-1], nil
}

// must is for text in the tags of [Settings], where a mistake is the programmer's.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("bad tag on a setting: %w", err))
	}
	return value
}
