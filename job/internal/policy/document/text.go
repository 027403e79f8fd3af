package document

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/nodemend/nodemend/job/internal/text"
)

var newline = []byte("\n")

// readText returns the file as UTF-8, with no byte-order mark and with \n
// ending each line.
func readText(file io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(content) > MaxBytes {
		return nil, errorAt(0, "the file is larger than the limit of %d MiB", MaxBytes/mebibyte)
	}
	text, err := text.Decode(content)
	if err != nil {
		return nil, err
	}
	if endsInHalfCharacter(content, text) {
		return nil, errorAt(0, "the file starts as UTF-16 but has an odd number of bytes; save it as UTF-8")
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), newline)
		text = bytes.ReplaceAll(text, []byte("\r"), newline)
	}
	return text, checkUTF8(text)
}

// endsInHalfCharacter reports whether the decoder put U+FFFD in place of a last, odd byte of UTF-16.
func endsInHalfCharacter(content, text []byte) bool {
	replacement := []byte("\ufffd")
	return len(content)%2 != 0 && bytes.HasSuffix(text, replacement) && !bytes.HasSuffix(content, replacement)
}

func checkUTF8(text []byte) error {
	if utf8.Valid(text) && bytes.IndexByte(text, 0) < 0 {
		return nil
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return errorAt(number, "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
		}
	}
	return nil
}
