package document

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

var (
	newline = []byte("\n")
	utf8BOM = []byte("\ufeff")
)

// readText returns the file as UTF-8, with no byte-order mark and with \n
// ending each line.
func readText(file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, errorAt(0, "the file is larger than the limit of %d MiB", MaxBytes/mebibyte)
	}
	if order, isUTF16 := utf16Order(text); isUTF16 {
		if len(text)%2 != 0 {
			return nil, errorAt(0, "the file starts as UTF-16 but has an odd number of bytes; save it as UTF-8")
		}
		if text, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(text); err != nil {
			return nil, errorAt(0, "the file is not valid UTF-16: %w", err)
		}
	}
	text = bytes.TrimPrefix(text, utf8BOM)
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), newline)
		text = bytes.ReplaceAll(text, []byte("\r"), newline)
	}
	return text, checkUTF8(text)
}

// utf16Order goes by the byte-order mark or, without one, by the zero half of an
// ASCII first character.
func utf16Order(raw []byte) (order unicode.Endianness, isUTF16 bool) {
	switch {
	case len(raw) < 2:
		return order, false
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0:
		return unicode.LittleEndian, true
	case raw[0] == 0xfe && raw[1] == 0xff, raw[0] == 0 && raw[1] != 0:
		return unicode.BigEndian, true
	default:
		return order, false
	}
}

func checkUTF8(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return errorAt(number, "this is not UTF-8 or UTF-16 text; save the file as UTF-8")
		}
	}
	return nil
}
