package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/secret"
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
	// Warnings name the NODEMEND_ variables that are not settings.
	Warnings []report.Notice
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
	environment := readEnvironment()
	sc := newScreen(line, environment)
	operands, badOperands := sc.operands(line.args)
	warnings, nearMisses := unknownVariables(environment)
	errs := slices.Concat(line.errs, []error{err, badOperands, nearMisses})
	if job != nil {
		errs = append(errs, job.nearMisses...)
	}
	loaded := Loaded{Args: operands, Help: line.help, Version: line.version, Warnings: warnings}
	loaded.Flags = slices.Sorted(maps.Keys(line.values))

	var settleSet bool
	fields := reflect.ValueOf(&loaded.Settings).Elem()
	for _, s := range allSettings() {
		field := fields.FieldByIndex(s.Index)
		if text := s.Tag.Get("default"); text != "" {
			field.Set(must(s.decode(text)))
		}

		source, text, err := s.given(line, variables)
		if job != nil && s.yieldsToJob(line, variables) {
			loaded.Warnings = append(loaded.Warnings, job.overruled(s, text)...)
			errs = append(errs, job.assign(field, s, knownChecks))
			continue
		}
		err = cmp.Or(err, s.checkCommand(line))
		if err != nil {
			errs = append(errs, s.mistake(source, "", err))
		}
		if text == "" {
			continue
		}

		value, err := s.read(source, text, sc, knownChecks)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		field.Set(value)
		loaded.OutputSet = loaded.OutputSet || s.Name == "Output"
		settleSet = settleSet || s.Name == "Settle"
		loaded.TimeoutSet = loaded.TimeoutSet || s.Name == "Timeout"
		loaded.MaxFixesSet = loaded.MaxFixesSet || s.Name == "MaxFixes"
	}
	errs = append(errs, loaded.fitSettle(settleSet))
	return loaded, errors.Join(errs...)
}

// read decodes what source gave. Neither the value nor the error has a secret that was meant for another setting.
func (s setting) read(source, text string, sc screen, knownChecks []report.CheckName) (reflect.Value, error) {
	value, err := s.decodeKnown(text, knownChecks)
	switch {
	case sc.refuses(s, text):
		return value, s.mistake(source, "", errMisplacedSecret)
	case err == nil:
		return value, nil
	case sc.mayQuote(s, text):
		return value, s.mistake(source, text, err)
	case s.isSecret(), s.Tag.Get("format") != "", s.Tag.Get("arg") == "FILE":
		return value, s.mistake(source, "", err) // these errors quote nothing
	}
	_, err = s.decodeKnown(standIn, knownChecks)
	return value, s.mistake(source, secret.Hidden, cmp.Or(err, errMisplacedSecret))
}

func (s setting) decodeKnown(text string, knownChecks []report.CheckName) (reflect.Value, error) {
	value, err := s.decode(text)
	if err != nil {
		return value, err
	}
	return value, rejectUnknownChecks(value, knownChecks)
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

func (s setting) mistake(source, text string, cause error) error {
	ignorable := source == s.variable() && !s.isTarget()
	if text != "" {
		source += fmt.Sprintf("=%q", text)
	}
	err := fmt.Errorf("%s: %w", source, cause)
	if ignorable {
		return &IgnorableError{err}
	}
	return err
}

// given returns the text that the user gave for a setting, if any, and how.
// A flag beats the variables of both forms of a secret.
func (s setting) given(line *commandLine, variables map[string]string) (source, text string, err error) {
	values, byFlag := line.values[s.flag()]
	_, otherFormByFlag := line.values[flagName(s.otherForm())]
	source = s.variable()
	text = variables[s.name]
	inBothForms := s.fromFile && text != "" && variables[s.otherForm()] != ""
	switch {
	case byFlag:
		source = "--" + s.flag()
		inBothForms = s.fromFile && otherFormByFlag
		text, err = s.flagText(values)
	case otherFormByFlag:
		return source, "", nil
	}
	switch {
	case inBothForms:
		return source, "", fmt.Errorf("%s is set too; keep one of them", s.otherForm())
	case s.fromFile && text != "":
		text, err = readSettingFile(text)
	}
	return source, text, err
}

// flagText makes one value of all the uses of a flag. An empty one is refused: it is
// usually an unset shell variable, and to take it as unset would widen the run.
func (s setting) flagText(values []string) (string, error) {
	if slices.Contains(values, "") {
		return "", errors.New("the value is empty; give one, or leave the flag out")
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
