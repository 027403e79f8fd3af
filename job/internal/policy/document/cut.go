package document

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// maxKeyBytes is how far the library looks for the ":" that makes a key of what it has read: 1,024 characters.
const maxKeyBytes = 4 * 1024

// keyMark matches a "?" with nothing after it but space and comments, which may start the key that follows.
var keyMark = regexp.MustCompile(`\?[\s\x{85}\x{2028}\x{2029}]*(?:$|#)`)

// lineBreaks are the characters that end a line for the library.
const lineBreaks = "\n\u0085\u2028\u2029"

var (
	// directives matches the lines such as "%TAG" before the "---" of a document.
	directives = regexp.MustCompile(`^(%(?s:.*?)[` + lineBreaks + `])---`)
	// dashLine matches a line up to a list item, or one with a dash whose item is on a later line.
	dashLine = regexp.MustCompile(`^ *-(?:[ \t]+(?:#.*)?)?$`)
)

// cut is where one piece ends and the next starts: the path to the start of an entry, from the list of documents inwards.
//
// The pieces give the same tree as the whole file would, because:
//   - The library itself has found the entry, in text that it read from a known state.
//   - Only what stands before the entry is kept. The entry may be cut short, so it is parsed again.
//   - Between entries, the library's state is the open collections, with the column of each that has no
//     brackets, the document's directives and the anchors. The next piece's header restores these.
//   - Where that would not be enough, as after the "?" of a key, there is no cut.
type cut []step

// step is an entry of a collection.
type step struct {
	// entry is the index of its first child.
	entry int
	// offset, line and column are those of its start in the piece: its key, its dash or its "---".
	offset, line, column int
	isMapping, isFlow    bool
	// directives are those of a document.
	directives string
}

// findCut returns a late cut, or none.
func (p *piece) findCut(stream *yaml.Node) cut {
	last := len(stream.Content) - 1
	if last < 0 {
		return nil
	}
	document := stream.Content[last]
	outer := step{entry: last, offset: p.offsetOf(document), line: document.Line}
	if match := directives.FindSubmatch(p.text[outer.offset:]); match != nil {
		outer.directives = string(match[1])
	}
	inner := p.cutInside(rootOf(document))
	if len(inner) == 0 && (last == 0 || outer.offset <= p.headerBytes) {
		return nil
	}
	return append(cut{outer}, inner...)
}

func (p *piece) cutInside(collection *yaml.Node) cut {
	if len(collection.Content) == 0 || collection.Style&yaml.FlowStyle != 0 && !p.isLongAndInBrackets(collection) {
		return nil
	}
	// The last entry may be one that the closers made.
	size := entrySize(collection)
	for entry := len(collection.Content) - size; entry >= max(0, len(collection.Content)-2*size); entry -= size {
		start, found := p.startOf(collection, entry)
		if !found || start.offset >= len(p.text) {
			continue
		}
		inner := p.cutInside(collection.Content[entry+size-1])
		if len(inner) > 0 || entry > 0 {
			return append(cut{start}, inner...)
		}
	}
	return nil
}

// isLongAndInBrackets leaves out what could yet turn out to be a key, and the mapping in "[a: b]".
func (p *piece) isLongAndInBrackets(collection *yaml.Node) bool {
	start := p.offsetOf(collection)
	return start+maxKeyBytes < len(p.text) && start < p.offsetOf(collection.Content[0])
}

// startOf reports false for an entry whose start is in doubt.
func (p *piece) startOf(collection *yaml.Node, entry int) (step, bool) {
	first := collection.Content[entry]
	start := step{
		entry: entry, line: first.Line, column: first.Column - 1,
		isMapping: collection.Kind == yaml.MappingNode, isFlow: collection.Style&yaml.FlowStyle != 0,
	}
	previous := p.offsetOf(cmp.Or(lastWritten(collection.Content[:entry]), collection))
	start.offset = p.offsetOf(first)
	switch {
	case start.isMapping:
		return start, !isBlank(first) && !keyMark.Match(p.text[previous:start.offset])
	case start.isFlow:
		return start, true
	}
	return p.backToDash(start)
}

// backToDash moves the start of a list item to its dash, which must be the first thing on its line.
// Only space and comments can stand between the two.
func (p *piece) backToDash(start step) (step, bool) {
	for before := p.text[:start.offset]; len(before) > 0; start.line-- {
		upToBreak := bytes.TrimRightFunc(before, func(r rune) bool { return !strings.ContainsRune(lineBreaks, r) })
		line := before[len(upToBreak):]
		if written := bytes.TrimLeft(line, " \t"); len(written) > 0 && written[0] != '#' {
			start.column = len(line) - len(written)
			start.offset = len(upToBreak) + start.column
			return start, dashLine.Match(line)
		}
		_, size := utf8.DecodeLastRune(upToBreak)
		before = upToBreak[:len(upToBreak)-size]
	}
	return start, false
}

func countLineBreaks(text string) (count int) {
	for _, lineBreak := range lineBreaks {
		count += strings.Count(text, string(lineBreak))
	}
	return count
}

// lastWritten returns the last of the nodes and their children that is not a blank, which the library places anywhere near.
func lastWritten(nodes []*yaml.Node) *yaml.Node {
	for _, n := range slices.Backward(nodes) {
		if !isBlank(n) {
			return cmp.Or(lastWritten(n.Content), n)
		}
	}
	return nil
}

func isBlank(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0 }

// opener returns the text that opens the collections of the cut, up to the column of its entry.
func (c cut) opener() string {
	if len(c) == 1 {
		return "" // a document starts there
	}
	var text strings.Builder
	text.WriteString(c[0].directives + "---")
	for i, s := range c[1:] {
		isLast := i == len(c)-2
		switch {
		case !s.isFlow:
			text.WriteString("\n" + strings.Repeat(" ", s.column))
		case s.isMapping:
			text.WriteString(" {\n ")
		default:
			text.WriteString(" [\n ")
		}
		switch {
		case isLast:
		case s.isMapping:
			text.WriteString("key:")
		case !s.isFlow:
			text.WriteString("-")
		}
	}
	return text.String()
}
