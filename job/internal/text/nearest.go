package text

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	// charactersPerEdit allows longer names more slips.
	charactersPerEdit = 3
	// minEdits lets a swap of two letters through, which counts as two edits.
	minEdits = 2
	maxEdits = 3
	// minAffix is the shortest start or end of a name that hints at the whole.
	minAffix = 4
)

var withoutSeparators = strings.NewReplacer("-", "", "_", "", " ", "")

// Nearest returns the known name closest to typed, if it is plausibly meant: it is
// a few edits away, or failing that one starts or ends with the other. Letter
// case and word separators do not count, and the earlier name wins a tie.
func Nearest[S ~string](typed string, known []S) (S, bool) {
	var best S
	bestEdits, found := 0, false
	typed = fold(typed)
	for _, name := range known {
		candidate := fold(string(name))
		edits := levenshtein.ComputeDistance(typed, candidate)
		if (isSlip(typed, candidate, edits) || isAffix(typed, candidate)) && (!found || edits < bestEdits) {
			best, bestEdits, found = name, edits, true
		}
	}
	return best, found
}

func fold(name string) string { return withoutSeparators.Replace(strings.ToLower(name)) }

func isSlip(typed, candidate string, edits int) bool {
	longer := max(len(typed), len(candidate))
	if edits > min(max(longer/charactersPerEdit, minEdits), maxEdits) {
		return false
	}
	// Two edits turn one short word into any other, unless they are a swap.
	return 2*edits <= longer || slices.Equal(sortedBytes(typed), sortedBytes(candidate))
}

func sortedBytes(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }

func isAffix(short, long string) bool {
	if len(short) > len(long) {
		short, long = long, short
	}
	return len(short) >= minAffix && (strings.HasPrefix(long, short) || strings.HasSuffix(long, short))
}
