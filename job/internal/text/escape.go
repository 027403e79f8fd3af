package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out control characters, and those that reorder text, as in \u001b. Line feeds
// and tabs stay. JSON spells them the same way, so an escaped JSON document holds the same values.
func Escape(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}

func steers(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Bounded escapes text, and cuts it to at most limit bytes.
func Bounded(text string, limit int) string {
	// The first cut saves escaping megabytes. The second takes back what the escapes added.
	return cut(Escape(cut(text, limit)), limit)
}

// cut keeps the end as well as the start, since a message ends with its remedy.
func cut(text string, limit int) string {
	const mark = " ... "
	if len(text) <= limit {
		return text
	}
	tail := limit / 4
	head := limit - tail - len(mark)
	return strings.ToValidUTF8(text[:head], "") + mark + strings.ToValidUTF8(text[len(text)-tail:], "")
}

// EscapingWriter escapes all that is written to it.
type EscapingWriter struct {
	Out io.Writer
	// unfinished is the start of a character that the next write completes.
	unfinished string
}

func (w *EscapingWriter) Write(p []byte) (int, error) {
	text := w.unfinished + string(p)
	end := wholeCharacters(text)
	w.unfinished = strings.Clone(text[end:])
	if _, err := io.WriteString(w.Out, Escape(text[:end])); err != nil {
		return 0, err
	}
	return len(p), nil
}

// wholeCharacters is the length of text without a last character that lacks bytes.
func wholeCharacters(text string) int {
	for start := len(text) - 1; start >= max(0, len(text)-utf8.UTFMax); start-- {
		if utf8.RuneStart(text[start]) && !utf8.FullRuneInString(text[start:]) {
			return start
		}
	}
	return len(text)
}
