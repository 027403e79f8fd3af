package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// bareWord starts with a letter, so no YAML reader takes it for a number or a date.
	bareWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._/-]*$`)
	// keywords are not strings to YAML 1.1, which kubectl and many editors read.
	keywords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

// Scalar spells UTF-8 text on one line, so that every YAML reader takes it for
// that very string.
func Scalar(text string) string {
	if bareWord.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	if strings.Contains(text, `"`) && !strings.ContainsFunc(text, needsEscape) {
		return "'" + strings.ReplaceAll(text, "'", "''") + "'" // keeps JSON legible
	}
	return strconv.Quote(text) // each of Go's escapes is one of YAML's
}

// Block is like [Scalar], but lays out several lines as a literal block, each
// after the indent, if their whitespace is sure to survive that.
func Block(text, indent string) string {
	body, endsLine := strings.CutSuffix(text, "\n")
	lines := strings.Split(body, "\n")
	if len(lines) < 2 || strings.TrimSpace(body) != body || slices.ContainsFunc(lines, isFragile) {
		return Scalar(text)
	}
	var block strings.Builder
	block.WriteString("|")
	if !endsLine {
		block.WriteString("-")
	}
	for _, line := range lines {
		block.WriteString("\n")
		if line != "" {
			block.WriteString(indent + line)
		}
	}
	return block.String()
}

// isFragile includes a trailing space, which editors strip.
func isFragile(line string) bool {
	return strings.HasSuffix(line, " ") || strings.ContainsFunc(line, needsEscape)
}

func needsEscape(r rune) bool { return !strconv.IsPrint(r) }
