package text

import (
	"slices"
	"strings"
)

// lettersPerSlip is the length up to which a name may have one slip. Each such length more allows another.
const lettersPerSlip = 5

// IsTypo reports whether typed is the name with no more than a few slips. It is stricter than [Nearest],
// for callers that act on the answer: "nodeip" and "mode" are not "nodes". Case and separators do not count.
func IsTypo(typed, name string) bool {
	typed, name = fold(typed), fold(name)
	allowed := min((len(name)+lettersPerSlip-1)/lettersPerSlip, maxEdits)
	return Slips(typed, name) <= allowed || slices.Equal(sortedBytes(typed), sortedBytes(name))
}

// Slips counts the letters that were added, dropped or changed, and the neighbours that were swapped.
func Slips(typed, name string) int {
	a, b := strings.ToLower(typed), strings.ToLower(name)
	// slips[i][j] is the count for a[:i] and b[:j].
	slips := make([][]int, len(a)+1)
	for i := range slips {
		slips[i] = make([]int, len(b)+1)
		for j := range slips[i] {
			switch {
			case i == 0 || j == 0:
				slips[i][j] = i + j
			case a[i-1] == b[j-1]:
				slips[i][j] = slips[i-1][j-1]
			default:
				slips[i][j] = 1 + min(slips[i-1][j], slips[i][j-1], slips[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					slips[i][j] = min(slips[i][j], 1+slips[i-2][j-2])
				}
			}
		}
	}
	return slips[len(a)][len(b)]
}
