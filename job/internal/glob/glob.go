// Package glob matches names against patterns with the wildcards * and ?.
//
// Unlike [path.Match], a wildcard also matches a slash, since the names are
// node names and label keys, not paths.
package glob

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Pattern is a name in which * stands for any run of characters and ? for one.
type Pattern string

// Parse checks a pattern. It refuses the syntax of richer globs and of regular
// expressions, which would otherwise match nothing and go unnoticed.
func Parse(text string) (Pattern, error) {
	if text == "" {
		return "", errors.New("the pattern is empty; * matches every name")
	}
	for _, r := range text {
		switch {
		case r == ',' || unicode.IsSpace(r):
			return "", fmt.Errorf("pattern %.320q holds %q, which no name does; give each name as an item of its own", text, r)
		case strings.ContainsRune(`[]{}()|\^$+!`, r):
			return "", fmt.Errorf("pattern %.320q holds %q, but the only wildcards are * and ?", text, r)
		}
	}
	return Pattern(text), nil
}

// IsLiteral reports whether the pattern has no wildcard, and so matches one name.
func (p Pattern) IsLiteral() bool { return !strings.ContainsAny(string(p), "*?") }

// Match reports whether the pattern covers the whole name.
func (p Pattern) Match(name string) bool {
	// Only the latest star ever has to take more of the name, so there is no
	// recursion and no exponential case.
	at, nameAt := 0, 0
	afterStar, starEnd := -1, 0
	for nameAt < len(name) {
		switch {
		case at < len(p) && p[at] == '*':
			at++
			afterStar, starEnd = at, nameAt
		case at < len(p) && p[at] == '?':
			at++
			nameAt += runeLen(name[nameAt:])
		case at < len(p) && p[at] == name[nameAt]:
			at++
			nameAt++
		case afterStar >= 0:
			starEnd += runeLen(name[starEnd:])
			at, nameAt = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.TrimLeft(string(p[at:]), "*") == ""
}

func runeLen(text string) int {
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// List is a set of alternatives.
type List []Pattern

// Match reports whether any pattern matches the name. An empty list matches none.
func (l List) Match(name string) bool {
	return slices.ContainsFunc(l, func(p Pattern) bool { return p.Match(name) })
}
