package config

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/job/internal/secret"
	"github.com/nodemend/nodemend/job/internal/text"
)

const (
	// minOwnSecret is the length from which a secret does not turn up in another setting by chance.
	minOwnSecret = 16
	// minQuotedSecret keeps a token such as "a" from hiding every message.
	minQuotedSecret = 4
	// minToken is the length from which an impossible name is taken for a token.
	minToken = 12
	// standIn takes the place of a value that may not be quoted, to learn what its setting wants. No parser accepts it.
	standIn = "[" + secret.Hidden + "]"
)

var errMisplacedSecret = errors.New("the value looks like a secret, so it is neither used nor shown; a sink's URL or token goes in a setting of its own")

// screen keeps a secret that was typed in the wrong place from getting any further than this package.
// What passes it may be quoted anywhere: in the log, the summary, the Lease's note or an alert.
type screen struct {
	// secrets are the values of the secret settings, and of the variables that were meant to be those.
	secrets []string
}

func newScreen(line *commandLine, environment map[string]string) screen {
	var sc screen
	for _, s := range allSettings() {
		if s.isSecret() && !s.fromFile {
			sc.secrets = append(sc.secrets, line.values[s.flag()]...)
		}
	}
	for variable, value := range environment {
		if s, found := settingMeantBy(variable); found && s.isSecret() && !s.fromFile {
			sc.secrets = append(sc.secrets, strings.FieldsFunc(value, isListSeparator)...)
		}
	}
	return sc
}

func (sc screen) holdsSecret(text string, minLength int) bool {
	return slices.ContainsFunc(sc.secrets, func(s string) bool { return len(s) >= minLength && strings.Contains(text, s) })
}

// refuses reports whether a value must not be used, although its setting might accept it.
func (sc screen) refuses(s setting, text string) bool {
	switch arg := s.Tag.Get("arg"); {
	case s.isSecret():
		return false
	case arg == "URL":
		// The runbook may well lie below the address of a sink.
		return slices.Contains(sc.secrets, text) && secret.IsEvident(text)
	case sc.holdsSecret(text, minOwnSecret):
		return true
	case s.Name == "Context":
		return false // a kubeconfig may call its contexts anything, and one that it lacks is not quoted
	case secret.IsEvident(text):
		return true
	case arg == "FILE", arg == "PATH":
		return IsTokenForPath(text)
	case s.Name == "Nodes", s.Name == "From":
		return slices.ContainsFunc(strings.FieldsFunc(text, isListSeparator), isTokenForName)
	}
	return false
}

// mayQuote reports whether the error about a bad value may repeat it.
func (sc screen) mayQuote(s setting, text string) bool {
	if s.Tag.Get("arg") == "URL" {
		text = strings.TrimPrefix(strings.TrimPrefix(text, "https://"), "http://")
		if strings.ContainsAny(text, "/?#") {
			return false
		}
	}
	return !s.isSecret() && !sc.holdsSecret(text, minQuotedSecret) && (!secret.IsPossible(text) || exists(text))
}

// assignment is an argument that was meant to be a variable.
var assignment = regexp.MustCompile(`^\s*(?:export\s+)?([\w-]+)=`)

// operands returns the command and its operands, with a stand-in for each that may be a secret.
func (sc screen) operands(args []string) (screened []string, err error) {
	for _, arg := range args {
		var mistake error
		switch name := assignment.FindStringSubmatch(arg); {
		case exists(arg):
		case name != nil:
			mistake = misplacedVariable(name[1])
		case sc.holdsSecret(arg, minOwnSecret), secret.IsEvident(arg), isTokenForName(arg), isSecretForOperand(arg):
			mistake = errors.New("an argument looks like a secret, so it is neither used nor shown; put its flag before it, as an argument of its own")
		}
		if mistake != nil {
			arg = secret.Hidden
		}
		screened = append(screened, arg)
		err = errors.Join(err, mistake)
	}
	return screened, err
}

func misplacedVariable(name string) error {
	s, found := settingMeantBy(name)
	if !found {
		s, found = settingMeantBy(variablePrefix + name)
	}
	switch {
	case !found:
		return errors.New("an argument has the form NAME=VALUE; a variable goes before the command, and a flag starts with --")
	case !s.hasVariable():
		return fmt.Errorf("an argument has the form NAME=VALUE; write --%s=VALUE", s.flag())
	}
	return fmt.Errorf("%s=... is given as an argument; set it in the environment, or write --%s=VALUE", s.variable(), s.flag())
}

// IsTokenForPath reports whether what was given as a path looks more like a token than like a file that is missing.
func IsTokenForPath(text string) bool {
	looksLikePath := filepath.IsAbs(text) || strings.HasPrefix(text, ".") || strings.HasPrefix(text, "~") || hasFileExtension(text)
	return !looksLikePath && secret.IsPossible(text) && !exists(text)
}

// isTokenForName reports whether text looks random, and has characters that no object's name has.
func isTokenForName(text string) bool {
	name := path.Base(text)
	isIllegal := func(r rune) bool { return unicode.IsUpper(r) || strings.ContainsRune("_+=", r) }
	return len(name) >= minToken && strings.ContainsFunc(name, isIllegal) && secret.LooksRandom(name) && !hasFileExtension(name)
}

// wordsOrAddress is a form that no name of a command, a node or a pod has: several words, or a URL without its scheme.
var wordsOrAddress = regexp.MustCompile(`\S\s+\S|^[\w-]+(\.[\w-]+)*(\.[a-z]+|:\d+)/`)

func isSecretForOperand(text string) bool {
	return wordsOrAddress.MatchString(text) && secret.IsPossible(text) && !hasFileExtension(text)
}

func hasFileExtension(text string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ".pem", ".crt", ".conf", ".kubeconfig"}, strings.ToLower(path.Ext(text)))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

var (
	// nameOnly ends where a value may have been run into the name.
	nameOnly = regexp.MustCompile(`^\s*[\w.-]*(\s*$)?`)
	// plainFlag and plainVariable are the ordinary words with which a name starts.
	plainFlag     = regexp.MustCompile(`^-*(([a-z]{1,14}|\w{1,3})([._-]+|$))*`)
	plainVariable = regexp.MustCompile(`^\s*(([a-z]{1,14}|[A-Z]{1,14}|[A-Za-z0-9]{1,5})([._-]+|\s*$))*`)
)

// shownName returns as much of a mistyped name as cannot be a secret. meant is the name that it is close to, if any.
func shownName(typed, meant string, plain *regexp.Regexp) string {
	shown := nameOnly.FindString(typed)
	switch {
	case meant != "" && text.IsTypo(shown, meant):
	case meant != "" && strings.HasPrefix(shown, meant) && secret.Stray(shown[len(meant):]) == secret.Hidden:
		shown = meant
	default:
		shown = plain.FindString(shown)
	}
	if shown != typed {
		return shown + secret.Hidden
	}
	return shown
}
