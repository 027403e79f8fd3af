package document

import "bytes"

const (
	// pieceBytes is how much of a file the library gets at a time, since its tree takes up to 170 times the text's size.
	pieceBytes = 32 * 1024
	// maxGrowthEntries bounds the entries by which a piece without a cut grows at a time.
	maxGrowthEntries = 50_000
)

// parseYAML hands the library one piece of the text at a time. See [cut] for why the result is the same.
func parseYAML(text []byte, firstLine, pieceSize int) ([]node, error) {
	tree := newBuilder()
	line := lineNumber{firstLine, firstLine}
	opener, end := "", 0
	for {
		end = extend(text, end, pieceSize)
		p := newPiece(opener, text[:end], line, tree.anchors)
		stream, err := p.parse(end == len(text))
		if err != nil {
			return nil, err
		}
		if end == len(text) {
			if err := tree.add(p, stream, nil); err != nil {
				return nil, err
			}
			return tree.roots.nodes, tree.tagErr
		}
		var at cut
		if stream != nil {
			at = p.findCut(stream)
		}
		if len(at) == 0 {
			continue
		}
		if err := tree.add(p, stream, at); err != nil {
			return nil, err
		}
		next := at[len(at)-1]
		taken := next.offset - p.headerBytes
		line = lineNumber{byLibrary: next.line + p.lineShift, byNewlines: line.byNewlines + bytes.Count(text[:taken], newline)}
		text = text[taken:]
		end -= taken
		opener = at.opener()
	}
}

// extend returns a later end for a piece: after a line or, in a long line, after a comma.
// It doubles a long piece, so that a long value is parsed only a few times.
func extend(text []byte, end, pieceSize int) int {
	growth := min(max(end, pieceSize), len(text)-end)
	for growth > pieceSize && countEntries(text[end:end+growth]) > maxGrowthEntries {
		growth /= 2
	}
	end += growth
	if i := bytes.IndexByte(text[end:min(end+pieceSize, len(text))], '\n'); i >= 0 {
		return end + i + 1
	}
	if i := bytes.IndexAny(text[end:], ",\n"); i >= 0 {
		return end + i + 1
	}
	return len(text)
}
