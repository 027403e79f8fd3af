package text

import (
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns the content as UTF-8, without a byte-order mark. Content that is
// not UTF-16 is left as it is, so the caller can say where it is not valid UTF-8.
// The result may share its memory with the content.
func Decode(content []byte) ([]byte, error) {
	if len(content) >= 2 && isASCII(content[0]) && isASCII(content[1]) {
		return content, nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarkedDecoder(content)), content)
	return text, err
}

// isASCII leaves out zero, which is half of a character in UTF-16.
func isASCII(b byte) bool { return 0 < b && b < utf8.RuneSelf }

// unmarkedDecoder knows UTF-16 without a byte-order mark by the zero half of an ASCII
// first character. It stays only because a release accepted such policy files.
func unmarkedDecoder(content []byte) transform.Transformer {
	switch {
	case len(content) < 2:
		return transform.Nop
	case content[0] != 0 && content[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case content[0] == 0 && content[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	default:
		return transform.Nop
	}
}
