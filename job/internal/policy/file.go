package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/job/internal/text"
)

var newline = []byte("\n")

// fileReader reads YAML and JSON as people save them, into values that know their line and
// keep every scalar's text as it was typed. All the files that it reads share [maxBytes].
type fileReader struct{ bytesRead int }

func (f *fileReader) readPath(path string) ([]fileValue, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return f.read(file, 0)
}

// readEmbedded reads a string that is itself a file. The lines of a block count
// from the top of the outer file, and those of any other string from its own start.
func (f *fileReader) readEmbedded(value fileValue) ([]fileValue, error) {
	content, err := value.OptionalText()
	if err != nil {
		return nil, err
	}
	linesBefore := 0
	if value.IsBlock() {
		linesBefore = value.Line()
	}
	documents, err := f.read(strings.NewReader(content), linesBefore)
	if located, ok := errors.AsType[*Error](err); ok {
		located.Line += linesBefore
	}
	return documents, err
}

// read returns the documents of a file, without the empty ones. It adds linesBefore to the line of each value.
func (f *fileReader) read(file io.Reader, linesBefore int) (documents []fileValue, err error) {
	content, err := f.readText(file)
	if err != nil {
		return nil, err
	}
	if countValues(content) > maxValues {
		return nil, fmt.Errorf("the file has more than the limit of %d fields, values and list items", maxValues)
	}
	roots, err := parseTrees(content)
	if err != nil {
		return nil, err
	}
	trees := treeChecker{linesBefore: linesBefore, bareTags: findBareTags(content)}
	for _, root := range roots {
		if err := trees.prepare(root, nil); err != nil {
			return nil, err
		}
		if document := newValue("the document", root); !document.IsNull() {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// readText returns the file as UTF-8, with no byte-order mark and with \n ending each line.
func (f *fileReader) readText(file io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(file, int64(maxBytes-f.bytesRead+1)))
	if err != nil {
		return nil, err
	}
	f.bytesRead += len(raw)
	if f.bytesRead > maxBytes {
		return nil, errTooLarge
	}
	content, err := text.Decode(raw)
	if err != nil {
		return nil, err
	}
	if endsInHalfCharacter(raw, content) {
		return nil, errors.New("the file starts as UTF-16 but has an odd number of bytes; save it as UTF-8")
	}
	content = bytes.ReplaceAll(content, []byte("\r\n"), newline)
	content = bytes.ReplaceAll(content, []byte("\r"), newline)
	return content, checkUTF8(content)
}

// endsInHalfCharacter reports whether the decoder put U+FFFD in place of a last, odd byte of UTF-16.
func endsInHalfCharacter(raw, decoded []byte) bool {
	replacement := []byte("\ufffd")
	return len(raw)%2 != 0 && bytes.HasSuffix(decoded, replacement) && !bytes.HasSuffix(raw, replacement)
}

func checkUTF8(content []byte) error {
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return errorAt(number, "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
		}
	}
	return nil
}

// parseTrees goes by content, since a pipe has no file extension. JSON has its own
// parser because the YAML one refuses some of its escapes and whitespace.
func parseTrees(content []byte) ([]*yaml.Node, error) {
	if !startsLikeJSON(content) {
		return parseYAML(content)
	}
	roots, jsonErr := parseJSON(content)
	if jsonErr == nil {
		return roots, nil
	}
	if roots, _, err := decodeYAML(content); err == nil {
		return roots, nil
	}
	return nil, jsonErr
}

// startsLikeJSON tells JSON from YAML's flow style, whose keys are rarely quoted.
func startsLikeJSON(content []byte) bool {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(content), []byte("{"))
	return isObject && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}
