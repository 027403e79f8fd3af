package config

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/pflag"

	"github.com/nodemend/nodemend/job/internal/text"
)

// commandLine is the arguments, taken apart but not yet decoded.
type commandLine struct {
	flags         *pflag.FlagSet
	values        map[string][]string // by flag name, one for each use
	args          []string
	help, version bool
	errs          []error
	// unknown are the names of the flags that were not understood.
	unknown []string
}

// parseCommandLine hands pflag one flag at a time. Given them all, it would stop at the
// first mistake, and in "--cluster-name $UNSET --dry-run" take --dry-run for the name.
func parseCommandLine(args []string) *commandLine {
	line := newCommandLine()
	for len(args) > 0 {
		arg, rest := args[0], args[1:]
		switch {
		case arg == "--":
			line.args = append(line.args, rest...)
			return line
		case !isFlag(arg):
			line.args = append(line.args, arg)
		default:
			var next []string
			if len(rest) > 0 && !isFlag(rest[0]) {
				next = rest[:1]
			}
			if len(rest) > 0 && line.isSecretWithDash(arg, rest[0]) {
				line.errs = append(line.errs, fmt.Errorf("%[1]s: needs a value; if that starts with a dash, write %[1]s=VALUE", arg))
				args = rest[1:]
				continue
			}
			usedNext, err := line.parseFlag(arg, next)
			if err != nil {
				line.errs = append(line.errs, err)
			}
			if usedNext {
				rest = rest[len(next):]
			}
		}
		args = rest
	}
	return line
}

func newCommandLine() *commandLine {
	line := &commandLine{flags: pflag.NewFlagSet("nodemend", pflag.ContinueOnError), values: map[string][]string{}}
	line.flags.SetOutput(io.Discard)
	line.flags.BoolVarP(&line.help, "help", "h", false, "")
	line.flags.BoolVar(&line.version, "version", false, "")
	for _, s := range allSettings() {
		define := line.flags.FuncP
		if s.isSwitch() {
			define = line.flags.BoolFuncP
		}
		define(s.flag(), s.Tag.Get("short"), "", func(text string) error {
			line.values[s.flag()] = append(line.values[s.flag()], strings.TrimSpace(text))
			return nil
		})
	}
	return line
}

// isFlag lets a negative number through as a value, so that the error is about its range.
func isFlag(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && !unicode.IsDigit(rune(arg[1]))
}

// isSecretWithDash reports whether next looks like a flag, but is more likely the value of a secret one.
func (c *commandLine) isSecretWithDash(flag, next string) bool {
	name, _, _ := strings.Cut(strings.TrimSpace(next), "=")
	isKnown := name == "--" || strings.HasPrefix(name, "--") && c.lookup(name) != nil || len(name) == len("-o")
	return isFlag(next) && !isKnown && slices.ContainsFunc(allSettings(), func(s setting) bool { return s.isSecret() && "--"+s.flag() == flag })
}

// parseFlag reads one flag. next holds the following argument, if that could be its value.
func (c *commandLine) parseFlag(arg string, next []string) (usedNext bool, err error) {
	if !strings.Contains(arg, "=") {
		// A script saved with CRLF leaves a CR on each line's last argument.
		arg = strings.TrimSpace(arg)
	}
	typed, _, hasValue := strings.Cut(arg, "=")
	if typed == "-help" {
		typed = "--help"
		arg = typed
	}

	flag := c.lookup(typed)
	if flag == nil {
		return c.unknownFlag(typed, hasValue)
	}

	err = c.flags.Parse([]string{arg})
	if _, needsValue := errors.AsType[*pflag.ValueRequiredError](err); needsValue {
		if len(next) == 0 {
			return false, fmt.Errorf("%s: needs a value", typed)
		}
		return true, c.flags.Parse([]string{arg, next[0]})
	}
	if err != nil {
		return false, fmt.Errorf("--%s: must be true or false", flag.Name) // pflag's error quotes the value
	}
	if flag.NoOptDefVal != "" && !hasValue && len(next) > 0 {
		word := strings.TrimSpace(next[0])
		if _, notBool := parseBool(word); notBool == nil {
			return true, fmt.Errorf("%s %s: a switch takes its value after an equals sign; write --%s=%[2]s", typed, word, flag.Name)
		}
	}
	return false, nil
}

// unknownFlag shows no more of typed than a name, since a value may have been run into it.
func (c *commandLine) unknownFlag(typed string, hasValue bool) (takesNext bool, err error) {
	name := nameOnly.FindString(typed)
	c.unknown = append(c.unknown, name)
	if name != typed && strings.HasPrefix(name, "--") && c.lookup(name) != nil {
		return false, fmt.Errorf("%[1]s and its value are one argument; make them two, or write %[1]s=VALUE", name)
	}
	meant, found := text.Nearest(strings.TrimLeft(name, "-"), c.flagNames())
	if !found {
		return false, fmt.Errorf("unknown flag %q; --help lists the flags", shownName(typed, "", plainFlag))
	}
	takesNext = c.flags.Lookup(meant).NoOptDefVal == "" && !hasValue && name == typed
	return takesNext, fmt.Errorf("unknown flag %q; did you mean --%s?", shownName(typed, "--"+meant, plainFlag), meant)
}

// lookup finds the flag that typed names: --output, -o, or -otext with its value attached.
func (c *commandLine) lookup(typed string) *pflag.Flag {
	if name, long := strings.CutPrefix(typed, "--"); long {
		return c.flags.Lookup(name)
	}
	letters := typed[1:]
	if letters == "" || c.flags.Lookup(letters) != nil {
		return nil // a long name after one dash is not a row of letters
	}
	flag := c.flags.ShorthandLookup(letters[:1])
	if flag != nil && flag.NoOptDefVal != "" && len(letters) > 1 {
		return nil
	}
	return flag
}

func (c *commandLine) flagNames() []string {
	var names []string
	c.flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}
