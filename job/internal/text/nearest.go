package text

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// lettersPerSlip is the length up to which a typo may have one slip. Each such length more allows another.
	lettersPerSlip = 5
	maxSlips       = 3
	// minAffix is the shortest start or end of a name that hints at the whole.
	minAffix = 4
)

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

func fold(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }

// Slips counts the letters that were added, dropped or changed. The right letters
// in the wrong order are one slip. Case and word separators do not count.
func Slips(typed, name string) int {
	typed, name = fold(typed), fold(name)
	if typed != name && slices.Equal(sortedBytes(typed), sortedBytes(name)) {
		return 1
	}
	return levenshtein.ComputeDistance(typed, name)
}

func sortedBytes(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }

// IsTypo reports whether typed is the name with no more than a few slips. It is stricter than
// [Nearest], for callers that act on the answer: "nodeip" and "mode" are not "nodes".
func IsTypo(typed, name string) bool {
	allowed := (len(fold(name)) + lettersPerSlip - 1) / lettersPerSlip
	return Slips(typed, name) <= min(allowed, maxSlips)
}

// Nearest returns the known name closest to typed, if it is plausibly meant: it is a few slips
// away, or one starts or ends with the other. The earlier name wins a tie.
func Nearest[S ~string](typed string, known []S) (best S, found bool) {
	var fewest int
	for _, name := range known {
		slips := Slips(typed, string(name))
		if resembles(fold(typed), fold(string(name)), slips) && (!found || slips < fewest) {
			best, fewest, found = name, slips, true
		}
	}
	return best, found
}

func resembles(short, long string, slips int) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	allowed := min(max(len(long)/3, 2), len(long)/2, maxSlips)
	isAffix := len(short) >= minAffix && (strings.HasPrefix(long, short) || strings.HasSuffix(long, short))
	return slips <= allowed || isAffix
}
