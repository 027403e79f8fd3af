package sink

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/phrase"
	"github.com/nodemend/nodemend/report"
)

const maxLineBytes = 300

func describe(f report.Finding) string {
	object := phrase.Object(f)
	if f.Node != "" && f.Node != f.Name {
		object += " on " + f.Node
	}
	return object + ": " + f.Message
}

// oneLine keeps a message from passing for several, and bounds it.
func oneLine(text string) string {
	return phrase.Clip(strings.Join(strings.Fields(text), " "), maxLineBytes)
}

// listed joins the first lines, and counts the rest.
func listed(lines []string, most int) string {
	var shown []string
	for _, line := range lines[:min(most, len(lines))] {
		shown = append(shown, oneLine(line))
	}
	if len(lines) > most {
		shown = append(shown, fmt.Sprintf("and %d more; see nodemend status", len(lines)-most))
	}
	return strings.Join(shown, "\n")
}
