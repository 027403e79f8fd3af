// Package text holds the pieces that messages are made of, and makes text safe to come in and to go out.
package text

import (
	"path"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/report"
)

// Clip cuts text to at most limit bytes, between characters, and marks the cut.
func Clip(text string, limit int) string {
	const mark = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(mark)], "") + mark
}

// Count reads as in "1 label" or "2 labels".
func Count(n int, noun string) string { return strconv.Itoa(n) + " " + OneOrMany(n, noun, noun+"s") }

// OneOrMany picks the form of a word that goes with n.
func OneOrMany(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List reads as in "a, b and c".
func List(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}

// Object names what a finding is about, as in "Pod default/web".
func Object(f report.Finding) string { return f.Kind + " " + path.Join(f.Namespace, f.Name) }

// Some names at most limit items, as in "a, b and 3 more".
func Some(items []string, limit int) string {
	if len(items) <= limit {
		return List(items)
	}
	return strings.Join(items[:limit], ", ") + " and " + strconv.Itoa(len(items)-limit) + " more"
}
