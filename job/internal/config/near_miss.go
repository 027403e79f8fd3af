package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/job/internal/text"
)

// serviceLink is a variable that Kubernetes injects for a Service, whose name and ports may be called anything.
var serviceLink = regexp.MustCompile(`^[A-Z0-9_]+_(SERVICE_HOST|SERVICE_PORT(_[A-Z0-9_]+)?|PORT(_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)?)$`)

// ownPod is what pod templates commonly call the variables that they fill from the downward API.
var ownPod = []string{variablePrefix + "POD_NAME", variablePrefix + "POD_NAMESPACE"}

// NearMissError is a variable that was probably meant to hold writes back, and does not.
type NearMissError struct {
	variable string
	meant    setting
}

func (e *NearMissError) Error() string {
	return fmt.Sprintf("%s is not a setting; did you mean %s? That one holds writes back, so correct the name or unset it", e.variable, e.meant.variable())
}

func (s setting) restrains() bool { return s.Tag.Get("restrains") == "true" }

// strayVariables returns, in order, the names that have a value and are not settings.
func strayVariables(environment map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(environment)), func(variable string) bool {
		name, ours := strings.CutPrefix(variable, variablePrefix)
		// "NAME: value" in an env file is all name.
		isEmpty := strings.TrimSpace(environment[variable]) == "" && len(strings.Fields(variable)) < 2
		return isEmpty || ours && slices.Contains(Names(), name)
	})
}

// nearMiss returns nil unless the variable, which is not a setting, was meant to be one that holds writes back.
func nearMiss(variable string) *NearMissError {
	meant, found := settingMeantBy(variable)
	if !found || !meant.restrains() {
		return nil
	}
	return &NearMissError{variable: shownVariable(variable), meant: meant}
}

// shownVariable quotes a name only if it has white space, which would go unseen.
func shownVariable(variable string) string {
	shown := Shown(variable)
	if strings.ContainsFunc(shown, unicode.IsSpace) {
		return strconv.Quote(shown)
	}
	return shown
}

// settingMeantBy finds the setting that a variable names, or nearly does.
func settingMeantBy(variable string) (meant setting, found bool) {
	// What an env file written for a shell, or saved with a byte order mark, puts before the name.
	variable = strings.TrimPrefix(strings.TrimLeft(variable, "\ufeff \t"), "export ")
	name, ours := withoutPrefix(leadingName.FindString(variable))
	if !ours || serviceLink.MatchString(variable) || slices.Contains(ownPod, variable) {
		return meant, false
	}
	return settingNear(name)
}

// withoutPrefix takes NODEMEND off the start of a name, even if it is misspelt or written as two words.
func withoutPrefix(name string) (rest string, found bool) {
	words := strings.FieldsFunc(strings.ToUpper(name), isNameSeparator)
	for n := 1; n <= min(2, len(words)); n++ {
		if text.IsTypo(strings.Join(words[:n], ""), envPrefix) {
			return strings.Join(words[n:], "_"), true
		}
	}
	return strings.CutPrefix(strings.Join(words, "_"), envPrefix)
}

func isNameSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// settingNear takes a name without its prefix. That is near a setting's if it has a few slips,
// has more words around it, or is at least its first or last half. The closest wins.
func settingNear(name string) (meant setting, found bool) {
	words := strings.FieldsFunc(strings.ToUpper(name), isNameSeparator)
	exact := strings.Join(words, "_")
	if i := slices.IndexFunc(allSettings(), func(s setting) bool { return s.name == exact }); i >= 0 {
		return allSettings()[i], true
	}
	letters, spaced := strings.Join(words, ""), "_"+exact+"_"
	var fewest int
	for _, s := range allSettings() {
		own := strings.ReplaceAll(s.name, "_", "")
		isPart := 2*len(letters) >= len(own) && (strings.HasPrefix(own, letters) || strings.HasSuffix(own, letters))
		isNear := isPart || text.IsTypo(letters, own) || s.hasVariable() && strings.Contains(spaced, "_"+s.name+"_")
		if slips := text.Slips(letters, own); isNear && (!found || slips < fewest) {
			meant, fewest, found = s, slips, true
		}
	}
	return meant, found
}
