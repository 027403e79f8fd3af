package document

import "bytes"

const mebibyte = 1 << 20

// The limits of one file. They bound the time and memory that reading it takes.
const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 16 * mebibyte
	// MaxEntries bounds the fields and list items, counted by their punctuation.
	MaxEntries = 1_000_000
	// MaxDepth bounds how deep values nest, through aliases and merge keys too.
	MaxDepth = 64
	// maxAliasValues bounds the keys and values that all aliases stand for.
	maxAliasValues = 1_000_000
	// maxAliasBytes bounds the text that all aliases stand for.
	maxAliasBytes = 64 * mebibyte
)

var entryMarks = [][]byte{
	[]byte(","), []byte("["), []byte("{"), []byte(": "), []byte(":\t"), []byte(":\n"),
	[]byte("- "), []byte("-\t"), []byte("-\n"), []byte("? "), []byte("?\n"),
}

// countEntries errs on the high side, since punctuation in strings and comments counts too.
func countEntries(text []byte) (entries int) {
	for _, mark := range entryMarks {
		entries += bytes.Count(text, mark)
	}
	return entries
}

// checkEntries runs before the parser, so that 16 MiB of one-letter items are refused at once.
func checkEntries(text []byte) error {
	if countEntries(text) > MaxEntries {
		return errorAt(0, "the file has more than the limit of %d fields and list items", MaxEntries)
	}
	return nil
}

func tooDeep(line int) error {
	return errorAt(line, "values are nested deeper than the limit of %d levels", MaxDepth)
}

// expandedSize is the size of what aliases stand for.
type expandedSize struct{ values, bytes int }

// add counts one more alias, which has that many parents.
func (s *expandedSize) add(alias *node, parents int) error {
	depth := s.measure(alias)
	line := int(alias.line)
	switch {
	case parents+depth > MaxDepth:
		return tooDeep(line)
	case s.values > maxAliasValues:
		return errorAt(line, "aliases expand to more than the limit of %d values", maxAliasValues)
	case s.bytes > maxAliasBytes:
		return errorAt(line, "aliases expand to more than the limit of %d MiB", maxAliasBytes/mebibyte)
	default:
		return nil
	}
}

// measure ends soon, because the aliases inside the node have been counted against the limit.
func (s *expandedSize) measure(n *node) (depth int) {
	s.values++
	s.bytes += len(n.text)
	if n.content != nil {
		n.content.isAliased = true
	}
	children := n.children()
	for i := range children {
		depth = max(depth, s.measure(&children[i]))
	}
	return depth + 1
}
