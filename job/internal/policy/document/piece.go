package document

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// piece is a stretch of a YAML file, made into a file that the library can parse by itself.
type piece struct {
	// text is a header that opens the collections which the stretch starts in, and then the stretch.
	text        []byte
	headerBytes int
	// hasAnchors is set if the header starts with a document that declares the earlier pieces' anchors.
	hasAnchors bool
	start      lineNumber
	// lineShift turns a line of text into a line of the file.
	lineShift int
	// mayHaveBareTag spares most pieces the search for each value's offset.
	mayHaveBareTag bool
	// found is the last result of offsetOf, from which the next search goes on.
	found position
}

// lineNumber counts in two ways, which differ after a rare line break such as U+2028.
// A value has the library's line, and a syntax error the one that an editor shows.
type lineNumber struct{ byLibrary, byNewlines int }

// position counts lines and columns from 0.
type position struct{ line, column, offset int }

// newPiece is for a stretch that starts on that line of the file. opener is from [cut.opener].
func newPiece(opener string, stretch []byte, start lineNumber, anchors map[string]node) *piece {
	declared := declareAnchors(stretch, anchors)
	header := declared + opener
	p := &piece{
		text: stretch, headerBytes: len(header), hasAnchors: declared != "",
		start: start, lineShift: start.byLibrary - 1 - countLineBreaks(header), mayHaveBareTag: bytes.Contains(stretch, bareTag),
	}
	if header != "" {
		p.text = slices.Concat([]byte(header), stretch)
	}
	return p
}

// declareAnchors returns a document with each known anchor that the stretch may refer to. The library
// keeps anchors from one document to the next. Their values do not matter, since [builder] goes by name.
func declareAnchors(stretch []byte, anchors map[string]node) string {
	if len(anchors) == 0 {
		return ""
	}
	var items strings.Builder
	declared := map[string]bool{}
	for afterStar := range bytes.SplitSeq(stretch, []byte("*")) {
		name := afterStar[:len(afterStar)-len(bytes.TrimLeftFunc(afterStar, isAnchorCharacter))]
		if _, known := anchors[string(name)]; known && !declared[string(name)] {
			declared[string(name)] = true
			items.WriteString("&" + string(name) + " a,")
		}
	}
	return "[" + items.String() + "]\n...\n"
}

func isAnchorCharacter(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || r == '-' || r == '_'
}

// closers holds, for what the library misses at the end of a piece, the text that supplies it.
var closers = map[string]string{
	"did not find expected ',' or ']'":   "\n]",
	"did not find expected ',' or '}'":   "\n}",
	"did not find expected node content": "\n~",
	"found unexpected end of stream":     `" #'`, // ends a string in either kind of quotes
}

// parse returns a node whose children are the piece's documents. It closes the brackets and quotes that are
// open at the end, unless that is the end of the file. It returns nil if only a longer piece can tell more.
func (p *piece) parse(endsFile bool) (*yaml.Node, error) {
	closing := ""
	for range MaxDepth + len(closers) {
		text := bytes.NewReader(p.text)
		documents, err := decodeYAML(io.MultiReader(text, strings.NewReader(closing)))
		switch {
		case err == nil && p.hasAnchors:
			return &yaml.Node{Content: documents[1:]}, nil
		case err == nil:
			return &yaml.Node{Content: documents}, nil
		case endsFile, text.Len() > 0:
			return nil, p.explainSyntaxError(err, len(p.text)-text.Len())
		}
		closer, known := closers[parserMessage.FindStringSubmatch(err.Error())[2]]
		if !known {
			break
		}
		closing += closer
	}
	return nil, nil
}

func decodeYAML(reader io.Reader) (documents []*yaml.Node, err error) {
	decoder := yaml.NewDecoder(reader)
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		}
		documents = append(documents, &document)
	}
}

func (p *piece) lineOf(n *yaml.Node) int { return n.Line + p.lineShift }

// offsetOf returns where a node starts in the text, or the text's length for a node of the closers.
func (p *piece) offsetOf(n *yaml.Node) int {
	line, column := n.Line-1, n.Column-1
	at := p.found
	if line < at.line || line == at.line && column < at.column {
		at = position{}
	}
	for at.offset < len(p.text) && (at.line < line || at.line == line && at.column < column) {
		character, size := utf8.DecodeRune(p.text[at.offset:])
		at.offset += size
		switch {
		case character == '\n', character == '\u0085', character == '\u2028', character == '\u2029':
			at.line++
			at.column = 0
		case character != '\ufeff' || at.offset > size: // the library skips one at the very start
			at.column++
		}
	}
	p.found = at
	return at.offset
}
