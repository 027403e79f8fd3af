package text_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/text"
)

func TestDecode(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ name, content, want string }{
		{"empty", "", ""},
		{"one byte", "a", "a"},
		{"only a mark", "\xff\xfe", ""},
		{"UTF-8", "aø\r\n", "aø\r\n"},
		{"UTF-8 with a mark", "\ufeffaø", "aø"},
		{"UTF-16 little-endian", "\xff\xfea\x00\xf8\x00", "aø"},
		{"UTF-16 big-endian", "\xfe\xff\x00a\x00\xf8", "aø"},
		{"UTF-16 cut short", "\xff\xfea\x00b", "a\ufffd"},
		{"Latin-1 is left for the caller to refuse", "a\xf8", "a\xf8"},
		{"so it is after a mark", "\ufeffa\xf8", "a\xf8"},
	} {
		got, err := text.Decode([]byte(tt.content))
		if err != nil || string(got) != tt.want {
			t.Errorf("%s: got %q and %v, want %q", tt.name, got, err, tt.want)
		}
	}
}

func TestUTF16WithoutAMarkIsRefused(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"a\x00\xf8\x00", "\x00a\x00\xf8"} {
		if got, err := text.Decode([]byte(content)); err == nil || !strings.Contains(err.Error(), "UTF-16 without a byte-order mark") {
			t.Errorf("%q: got %q and %v", content, got, err)
		}
	}
}
