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

// maxPrefixSlips is how far the start of a name may be from NODEMEND.
const maxPrefixSlips = 2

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
	return &NearMissError{variable: shownVariable(variable, meant.variable()), meant: meant}
}

// shownVariable quotes a name only if it has white space, which would go unseen.
func shownVariable(variable, meant string) string {
	shown := shownName(variable, meant, plainVariable)
	if strings.ContainsFunc(shown, unicode.IsSpace) {
		return strconv.Quote(shown)
	}
	return shown
}

// settingMeantBy finds the setting that a variable names, or nearly does.
func settingMeantBy(variable string) (meant setting, found bool) {
	// What an env file written for a shell, or saved with a byte order mark, puts before the name.
	variable = strings.TrimPrefix(strings.TrimLeft(variable, "\ufeff \t"), "export ")
	name, ours := withoutPrefix(nameOnly.FindString(variable))
	if !ours || serviceLink.MatchString(variable) || slices.Contains(ownPod, variable) {
		return meant, false
	}
	for rest, doubled := withoutPrefix(name); doubled; rest, doubled = withoutPrefix(name) {
		name = rest
	}
	return settingNear(name)
}

// withoutPrefix takes NODEMEND, however it is spelt, off the start of a name.
func withoutPrefix(name string) (rest string, found bool) {
	name = strings.TrimLeft(name, "_.-")
	// Each slip loses at most one letter of NODEMEND. This spares other programs' variables the counting.
	start := strings.ToUpper(name[:min(len(name), len(envPrefix)+maxPrefixSlips)])
	shared := 0
	for _, letter := range envPrefix {
		if strings.ContainsRune(start, letter) {
			shared++
		}
	}
	if shared < len(envPrefix)-maxPrefixSlips {
		return "", false
	}
	fewest := maxPrefixSlips
	for end := len(envPrefix) - maxPrefixSlips; end <= min(len(name), len(envPrefix)+maxPrefixSlips); end++ {
		slips := text.Slips(name[:end], envPrefix)
		endsWord := end == len(name) || isNameSeparator(rune(name[end]))
		// Only the right spelling is known to end without a separator.
		if slips == 0 || endsWord && slips <= fewest {
			rest, fewest, found = name[end:], slips, true
		}
	}
	return rest, found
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
