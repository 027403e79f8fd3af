// Package secret judges by its looks whether something that a user typed may be a secret.
package secret

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Hidden stands in a message for what is not shown.
const Hidden = "***"

const (
	// The lengths from which a run of letters and digits looks made by a machine.
	minWithDigits  = 6
	minWithCapital = 8
	minOfAnyKind   = 20
	// maxCapitals allows for names such as DaemonSet.
	maxCapitals = 2
)

var (
	// privateURL has more than a host and a port.
	privateURL = regexp.MustCompile(`(?i)https?://[^/\s]*(@|[/?#]\S)`)
	// withItsName is a secret setting together with its value, as a flag or as a variable.
	withItsName = regexp.MustCompile(`(?i)(--|nodemend_)[\w-]*(url|token)[\s=:]+\S`)
	// suspect is what a credential follows or stands in.
	suspect = regexp.MustCompile(`(?i)://.|@|[:/=].*[?#]|(^|\s)--\w.*[\s=]\S|(token|bearer|password|secret)[\s=:]+\S`)

	ordinaryWord = regexp.MustCompile(`^([a-z.-]{0,12}|.{0,4})$`)
	longRun      = regexp.MustCompile(`[A-Za-z0-9]{24,}`)
)

// IsEvident reports whether text has the form of a sink's URL, or holds a secret under its setting's name.
func IsEvident(text string) bool {
	return privateURL.MatchString(text) || withItsName.MatchString(text)
}

// IsPossible errs towards yes. It is for text that is wrong anyway, where all that is lost is a quotation.
func IsPossible(text string) bool {
	return IsEvident(text) || suspect.MatchString(text) || LooksRandom(text)
}

// LooksRandom reports whether text has a run of letters and digits such as tokens are made of.
func LooksRandom(text string) bool {
	runs := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(runs, func(run string) bool {
		digits, capitals := count(run, unicode.IsDigit), count(run, unicode.IsUpper)
		if digits == len(run) {
			return len(run) >= minWithCapital && len(runs) > 1
		}
		return digits > 0 && len(run) >= minWithDigits || capitals > maxCapitals && len(run) >= minWithCapital || len(run) >= minOfAnyKind
	})
}

func count(text string, is func(rune) bool) (n int) {
	for _, r := range text {
		if is(r) {
			n++
		}
	}
	return n
}

// Stray returns an argument that has no place on the command line, if it is too short and plain to be a secret.
func Stray(argument string) string {
	if ordinaryWord.MatchString(argument) {
		return argument
	}
	return Hidden
}

// HideLongRuns takes out of a message the very long runs of letters and digits that the arguments hold.
// They are legal in a name, so they cannot be refused beforehand.
func HideLongRuns(message string, arguments []string) string {
	for _, run := range longRun.FindAllString(strings.Join(arguments, " "), -1) {
		message = strings.ReplaceAll(message, run, Hidden)
	}
	return message
}
