package file

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// converter turns YAML into JSON in the form of [itemShape]. The YAML library would need
// a minute for a large cluster, so this does the simple lines that are nearly all of kubectl's output.
//
// Invariants:
//   - It decides only what can be read in one way. Any other member or entry goes to the library by itself.
//   - If that fails, or the layout is unexpected, the library gets the whole text, and has the last word.
type converter struct {
	lines []line
	out   []byte
}

type line struct {
	// column is where content starts. It moves past the dash once an entry has been opened.
	column  int
	content []byte
	raw     []byte
}

// toJSON returns text that is valid until the next call.
func (c *converter) toJSON(text []byte) (converted []byte, valid bool) {
	c.lines, c.out = c.lines[:0], c.out[:0]
	for raw := range bytes.Lines(text) {
		column := indentOf(raw)
		content := bytes.TrimSuffix(raw[column:], []byte("\n"))
		if len(content) == 0 {
			column = math.MaxInt // it belongs to whatever stands before it
		}
		c.lines = append(c.lines, line{column: column, content: content, raw: raw})
	}
	if len(c.lines) > 0 && c.block(c.lines, itemShape) {
		return c.out, true
	}
	converted, err := yaml.YAMLToJSON(text)
	return converted, err == nil
}

// block converts a mapping or a sequence.
func (c *converter) block(lines []line, keep *shape) bool {
	column, isSequence := lines[0].column, isEntry(lines[0].content)
	convert, brackets := (*converter).member, "{}"
	if isSequence {
		convert, brackets = (*converter).entry, "[]"
	}
	c.out = append(c.out, brackets[0])
	for len(lines) > 0 {
		if lines[0].column != column || len(lines[0].content) == 0 || isEntry(lines[0].content) != isSequence {
			return false
		}
		// The entries of a member's sequence may stand in the member's own column.
		end := 1
		for end < len(lines) && (lines[end].column > column || !isSequence && lines[end].column == column && isEntry(lines[end].content)) {
			end++
		}
		if !convert(c, lines[:end], keep) {
			return false
		}
		lines = lines[end:]
	}
	c.out = append(c.out, brackets[1])
	return true
}

func (c *converter) member(lines []line, parent *shape) bool {
	name, value, isSimple := cutMember(lines[0].content)
	if !isSimple {
		return lines[0].content[0] != '?' && c.byLibrary(lines, '{')
	}
	keep := parent.of(string(name))
	if keep == dropped {
		return true
	}
	start := len(c.out)
	c.out = append(appendString(separated(c.out), name), ':')
	switch {
	case len(value) == 0 && len(lines) > 1:
		return c.block(lines[1:], keep)
	case len(lines) == 1 && c.scalar(value):
		return true
	}
	c.out = c.out[:start]
	return c.byLibrary(lines, '{')
}

func (c *converter) entry(lines []line, keep *shape) bool {
	value := bytes.TrimPrefix(lines[0].content, []byte("- "))
	start := len(c.out)
	c.out = separated(c.out)
	if _, _, isMapping := cutMember(value); isMapping {
		lines[0].column += len("- ")
		lines[0].content = value
		return c.block(lines, keep)
	}
	if len(lines) == 1 && c.scalar(value) {
		return true
	}
	c.out = c.out[:start]
	return c.byLibrary(lines, '[')
}

// byLibrary converts one member or entry, which the library puts between brackets.
func (c *converter) byLibrary(lines []line, bracket byte) bool {
	text := slices.Concat(bytes.Repeat([]byte(" "), lines[0].column), lines[0].content, []byte("\n"))
	for _, l := range lines[1:] {
		text = append(text, l.raw...)
	}
	converted, err := yaml.YAMLToJSON(text)
	// Flow style has its own brackets, and is not a member.
	if err != nil || converted[0] != bracket || lines[0].content[0] == bracket || len(converted) == len("{}") {
		return false
	}
	c.out = append(separated(c.out), converted[1:len(converted)-1]...)
	return true
}

// scalar converts a value if it is simple.
func (c *converter) scalar(value []byte) bool {
	switch {
	case slices.Contains(sameInJSON, string(value)), isInteger(value), isSimplyQuoted(value):
		c.out = append(c.out, value...)
	case isPlainString(value):
		c.out = appendString(c.out, value)
	default:
		return false
	}
	return true
}

var (
	sameInJSON = []string{"true", "false", "null", "{}", "[]"}
	keywords   = []string{"true", "false", "null", "y", "n", "yes", "no", "on", "off"}
)

func cutMember(content []byte) (name, value []byte, isSimple bool) {
	name, value, found := bytes.Cut(content, []byte(": "))
	if !found {
		name, found = bytes.CutSuffix(content, []byte(":"))
	}
	return name, value, found && isPlainString(name)
}

func isInteger(value []byte) bool {
	const alwaysFits = 18
	return len(value) > 0 && len(value) <= alwaysFits && (value[0] != '0' || len(value) == 1) &&
		!slices.ContainsFunc(value, func(b byte) bool { return !isDigit(b) })
}

func isSimplyQuoted(value []byte) bool {
	last := len(value) - 1
	return last > 0 && value[0] == '"' && value[last] == '"' &&
		!slices.ContainsFunc(value[1:last], func(b byte) bool { return !isPrintable(b) || b == '"' || b == '\\' })
}

// isPlainString reports whether unquoted text is certainly a string, and all of it.
func isPlainString(text []byte) bool {
	for i, b := range text {
		endsWord := i == len(text)-1 || text[i+1] == ' '
		if !isPrintable(b) || (b == ':' || b == ' ') && endsWord || b == '#' && i > 0 && text[i-1] == ' ' {
			return false
		}
	}
	switch {
	case len(text) == 0:
		return false
	case isDigit(text[0]): // an address or a UID, which no number looks like
		return bytes.Count(text, []byte(".")) > 1 || bytes.Count(text, []byte("-")) > 3
	case 'a' <= text[0] && text[0] <= 'z', 'A' <= text[0] && text[0] <= 'Z':
		return len(text) > len("false") || !slices.ContainsFunc(keywords, func(word string) bool {
			return len(word) == len(text) && strings.EqualFold(word, string(text))
		})
	}
	return text[0] == '/' || string(text) == "." || len(text) > 2 && string(text[:2]) == "--" && text[2] != '-'
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isPrintable(b byte) bool { return ' ' <= b && b <= '~' }

// appendString quotes printable ASCII.
func appendString(out, text []byte) []byte {
	out = append(out, '"')
	for _, b := range text {
		if b == '"' || b == '\\' {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return append(out, '"')
}
