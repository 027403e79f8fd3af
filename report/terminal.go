package report

import (
	"strconv"
	"strings"
	"unicode"
)

// style is the parameter of an ANSI "select graphic rendition" sequence.
type style string

const (
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	magenta style = "35"
	cyan    style = "36"
)

var outcomeStyles = map[Outcome]style{
	OutcomeFixed:    green,
	OutcomePlanned:  cyan,
	OutcomeDeferred: yellow,
	OutcomeManual:   magenta,
	OutcomeFailed:   red,
}

var statusStyles = map[Status]style{
	StatusClean:     green,
	StatusRepaired:  green,
	StatusPending:   yellow,
	StatusSkipped:   yellow,
	StatusAttention: magenta,
	StatusFailed:    red,
}

// printable spells out the characters that would steer a terminal or reorder its text.
// Names, values and messages come from whoever can write to the cluster.
func printable[S ~string](text S) string {
	var b strings.Builder
	for _, r := range string(text) {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}
