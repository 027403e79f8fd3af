package text

import (
	"bufio"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader is [Decode] for a file that is too large to hold in memory.
func NewReader(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, 64<<10)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return transform.NewReader(buffered, unicode.BOMOverride(unmarkedDecoder(start))), nil
}
