package file

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	jsoniter "github.com/json-iterator/go"
)

// maxLineBytes is far above the 1.5 MiB that etcd stores of one object.
const maxLineBytes = 16 << 20

var errBadYAML = errors.New("what starts here is not valid YAML, or the file is truncated" + remedy)

// splitter cuts YAML into documents, and takes each entry of a top-level items out of its document.
type splitter struct {
	reader    *reader
	converter converter
	// rest is the document without its items.
	rest, item piece

	hadItems, inItems, hadVersion bool
	// dashColumn is where the items' dashes stand, once the first has been seen.
	dashColumn int
}

// piece is some lines, with the number of the first.
type piece struct {
	text  []byte
	first int
}

func (p *piece) add(line []byte, number int) {
	p.first = cmp.Or(p.first, number)
	p.text = append(append(p.text, line...), '\n')
}

// take empties the piece. What it returns is valid until the next add.
func (p *piece) take() piece {
	taken := *p
	*p = piece{text: p.text[:0]}
	return taken
}

func (r *reader) readYAML(stream io.Reader) error {
	s := &splitter{reader: r}
	lines := bufio.NewScanner(stream)
	lines.Buffer(make([]byte, bufferBytes), maxLineBytes)
	for number := 1; lines.Scan(); number++ {
		if err := s.addLine(lines.Bytes(), number); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return errForeign
	case err != nil:
		return err
	}
	return s.endDocument()
}

func (s *splitter) addLine(line []byte, number int) error {
	line = bytes.TrimPrefix(line, []byte("\uFEFF")) // of files that were joined
	column := indentOf(line)
	content := line[column:]
	hasContent := len(content) > 0 && content[0] != '#'

	switch {
	case !s.inItems:
	case isEntry(content) && (s.item.first == 0 || column == s.dashColumn):
		s.dashColumn = column
		err := s.endItem()
		s.item.add(line, number)
		return err
	case !hasContent && s.item.first == 0:
		return nil
	case !hasContent, column > 0 && s.item.first != 0:
		s.item.add(line, number)
		return nil
	default:
		s.inItems = false
		if err := s.endItem(); err != nil {
			return err
		}
	}

	switch {
	case startsWithWord(line, "---"), startsWithWord(line, "..."):
		err := s.endDocument()
		if after := bytes.TrimSpace(line[3:]); len(after) > 0 && after[0] != '#' {
			s.rest.add(after, number)
		}
		return err
	case !hasContent && s.rest.first == 0:
		return nil
	case string(line) == "items:":
		s.hadItems, s.inItems = true, true
	case startsWithWord(line, "apiVersion:"):
		// Two outputs of kubectl that were appended to one file have nothing between them.
		if s.hadVersion {
			if err := s.endDocument(); err != nil {
				return err
			}
		}
		s.hadVersion = true
	}
	s.rest.add(line, number)
	return nil
}

func (s *splitter) endItem() error {
	item := s.item.take()
	if item.first == 0 {
		return nil
	}
	list, valid := s.converter.toJSON(item.text)
	if !valid || list[0] != '[' {
		return atLine(item.first, errBadYAML)
	}
	return atLine(item.first, s.reader.addItem(list[1:len(list)-1]))
}

func (s *splitter) endDocument() error {
	if s.inItems && !s.hasKind() {
		return errTruncated // which says more than what is wrong with half an item
	}
	if err := s.endItem(); err != nil {
		return err
	}
	rest, hadItems := s.rest.take(), s.hadItems
	s.hadItems, s.inItems, s.hadVersion = false, false, false
	if rest.first == 0 {
		return nil
	}
	text, valid := s.converter.toJSON(rest.text)
	switch {
	case !valid:
		return atLine(rest.first, errBadYAML)
	case text[0] != '{':
		return atLine(rest.first, errForeign)
	}
	err := s.reader.readJSONDocument(jsoniter.ParseBytes(jsoniter.ConfigDefault, text), hadItems)
	if err != nil && rest.first > 1 {
		return fmt.Errorf("the document at line %d: %w", rest.first, err)
	}
	return err
}

func (s *splitter) hasKind() bool {
	text, valid := s.converter.toJSON(s.rest.text)
	return valid && jsoniter.Get(text, "kind").ToString() != ""
}

func indentOf(line []byte) (column int) {
	for column < len(line) && line[column] == ' ' {
		column++
	}
	return column
}

func isEntry(content []byte) bool { return startsWithWord(content, "-") }

func startsWithWord(text []byte, word string) bool {
	return len(text) >= len(word) && string(text[:len(word)]) == word && (len(text) == len(word) || text[len(word)] == ' ')
}
