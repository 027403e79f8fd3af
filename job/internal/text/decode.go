package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var errNotText = errors.New("this is not text, or it is UTF-16 without a byte-order mark; save the file as UTF-8")

// NewReader gives a file as UTF-8, without a byte-order mark. A file that has no mark of
// UTF-16 is left as it is, so the caller can say where it is not valid UTF-8.
func NewReader(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if bytes.IndexByte(start, 0) >= 0 {
		return nil, errNotText
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}

// Decode is [NewReader] for content that is in memory.
func Decode(content []byte) ([]byte, error) {
	decoded, err := NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(decoded)
}
