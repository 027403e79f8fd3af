package document

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func describe(text *strings.Builder, nodes []node) {
	for _, n := range nodes {
		fmt.Fprintf(text, "%d %q line %d %v %v %v (\n", n.kind, n.text, n.line, n.isNull, n.isMerge, n.isBlock)
		describe(text, n.children())
		text.WriteString(")\n")
	}
}

// wantSameInPieces reports whether the text is valid.
func wantSameInPieces(t *testing.T, text string, pieceSize int) bool {
	t.Helper()
	whole, wholeErr := parseYAML([]byte(text), 1, len(text)+1)
	pieces, piecesErr := parseYAML([]byte(text), 1, pieceSize)
	if (wholeErr == nil) != (piecesErr == nil) {
		t.Fatalf("whole: %v\nin pieces of %d: %v\n%.3000q", wholeErr, pieceSize, piecesErr, text)
	}
	if wholeErr != nil && !isSameFault(text, wholeErr, piecesErr) {
		t.Errorf("whole: %v\nin pieces of %d: %v\n%.3000q", wholeErr, pieceSize, piecesErr, strings.ReplaceAll(text, padded("PAD"), "PAD"))
	}
	var want, got strings.Builder
	describe(&want, whole)
	describe(&got, pieces)
	if wholeErr == nil && got.String() != want.String() {
		t.Fatalf("in pieces of %d:\n%.3000q\ngot\n%.1500s\nwant\n%.1500s", pieceSize, text, &got, &want)
	}
	return wholeErr == nil
}

// isSameFault allows for two things. Of two faults, the pieces may meet an alias inside its own value first.
// Between brackets, a line that ends without a comma fails as a later fault does, so either may be named.
func isSameFault(text string, wholeErr, piecesErr error) bool {
	whole, _ := errors.AsType[*Error](wholeErr)
	pieces, _ := errors.AsType[*Error](piecesErr)
	switch {
	case strings.Contains(pieces.Error(), "inside the value"):
		return pieces.Line <= whole.Line
	case len(text) > maxKeyBytes:
		problem, _, _ := strings.Cut(whole.Cause.Error(), ";")
		return strings.HasPrefix(pieces.Cause.Error(), problem) && 1 <= pieces.Line && pieces.Line <= 1+strings.Count(text, "\n")
	default:
		return pieces.Error() == whole.Error()
	}
}

var awkwardTexts = []string{
	"a:\n- b\n-\n- - c\n  - d\n-\n  e: f\n  g:\n- # h -\n  i\nj: k\n",
	"a: |\n  - b\n  c: d\n\ne: >+\n  f\n\n\ng: h\n  - i\n  j\nk: 'l\n- m: n,\n  o'\np: \"q\n r: s, \"\nt: u\n",
	"? a\n: b\n? # c\n  d\n: - e\n  - f\n?\n  g\n: h\ni: j?\nk: l\n? m\n? n\n",
	"a: &x\n  b: &y 1\n  c: *y\nd: &y\n  - *x\n  - &z e: f\n    g: *z\nh:\n  <<: *x\n  i: *y\n---\n- *z\n- *y\n",
	"%YAML 1.1\n---\na: b\nc: d\n...\n%YAML 1.1\n--- e\n--- {f: g}\n---\n---\n# h\n- i\n- j\n",
	"%TAG !e! tag:yaml.org,2002:\n---\na: !e!str b\nc: !e!str d\ne: !e!null f\n",
	"é: ü\u2028a: b\u0085c:\n  - d\u2029  - e\n  - f\ng: !!map\n  h: !!str i\n  j: k\n",
	"%TAG ! tag:yaml.org,2002:\u0085# a\n--- \n- &b !str c\n- !null d\n- *b\n...\n%TAG !e! tag:yaml.org,2002:\n---\n- !e!null f\n- *b\n---\n- g\n- h\n",
	"- a\n- # b\n  # - c\n\n  d\n# e\u0085- f\n- #\n- |\n  # g\n-  # h\n  - i\n  - #\n    j\n",
	"a: &a\n  b: c\n  d: e\n  f: *a\n",
	"a: b\nc: d\ne: ! f\ng: h\n",
	"\ufeffa: b\nc: d\ne: f\n",
	"q: 0\nr: [PAD, a, [PAD, b: c, ? d : e, f: [PAD, g, h], i], {PAD, j, k: l, ? m\n : n, ? #\n o\n : p, \"q\":r, s: {PAD, t: u}}, 'v, w', # x,\n y,]\nz: 1\n",
	"- {\n  a: &l [PAD,\n  b,\n  c\n  d, PAD],\n  e: *l,\n  f:\n   g, h: PAD\n}\n- [i, j]: k\n- [l, PAD]\n",
}

// padded makes brackets long enough to be cut.
func padded(text string) string {
	return strings.ReplaceAll(text, "PAD", strings.Repeat("p", maxKeyBytes))
}

func TestPiecesGiveTheTreeOfTheWhole(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	marks := []string{"\n", " ", "  ", "- ", ": ", "? ", ",", "[", "]", "{", "}", "#", "'", `"`, "|", "&x ", "*x", "---\n", "\t", ""}
	valid := 0
	for _, text := range awkwardTexts {
		for size := 1; size < 30; size += 3 {
			wantSameInPieces(t, padded(text), size)
		}
		for range 60 {
			at := random.IntN(len(text))
			changed := strings.ToValidUTF8(text[:at]+marks[random.IntN(len(marks))]+text[at+random.IntN(2):], "")
			if wantSameInPieces(t, padded(changed), 1+random.IntN(20)) {
				valid++
			}
		}
	}
	if valid < 150 {
		t.Errorf("only %d changed texts were valid", valid)
	}
}

func FuzzPieces(f *testing.F) {
	for _, text := range awkwardTexts {
		f.Add(text, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if clean, err := readText(strings.NewReader(text)); err == nil {
			wantSameInPieces(t, padded(string(clean)), 1+int(size))
		}
	})
}

func TestEachUsualLayoutIsCutNearItsEnd(t *testing.T) {
	t.Parallel()
	for _, layout := range [][2]string{
		{"rules:\n", "- a: b\n  c: [d]\n"}, {"rules: &r\n", "  -\n    a: b # c?d\n"}, {"a:\n", "  b: c\n"}, {"", "---\n{a: b}\n"},
		{"%TAG !e! e\n---\n", "- # a\n  b\n"}, {"- nodes: [", "a,"}, {"{a: [\n", "{b: 'c,d'}, # e\n"}, {"a: {", "b,"}, {"- a: {", "b: c, "},
	} {
		p := newPiece("", []byte(layout[0]+strings.Repeat(layout[1], 3000)), lineNumber{1, 1}, nil)
		stream, err := p.parse(false)
		if err != nil || stream == nil {
			t.Fatalf("%q was not parsed: %v", layout, err)
		}
		if at := p.findCut(stream); len(at) == 0 || at[len(at)-1].offset < len(p.text)-2*len(layout[1]) {
			t.Errorf("%q is cut at %+v", layout, at)
		}
	}
}

func TestASyntaxErrorInALaterPieceHasItsLine(t *testing.T) {
	t.Parallel()
	rules := bytes.Repeat([]byte("  - a: &b c\n    d: [*b]\n"), 4000)
	for fault, want := range map[string]string{
		"\t- e\n":       "line 8002: the line is indented with a tab",
		"  - e: *f\n":   "line 8002: invalid YAML: unknown anchor 'f'",
		"  - e: f: g\n": "line 8002: invalid YAML: mapping values are not allowed",
		"  - e: !f g\n": "line 8002: YAML reads a value that starts with !",
	} {
		_, err := Read(strings.NewReader(fmt.Sprintf("rules:\n%s%s%[1]s", rules, fault)))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReleaseLeavesWhatAnAliasStandsFor(t *testing.T) {
	t.Parallel()
	documents, err := Read(strings.NewReader("&a {list: [[x], [y]]}\n---\n*a\n"))
	if err != nil || len(documents) != 2 {
		t.Fatalf("got %d documents: %v", len(documents), err)
	}
	for _, root := range documents {
		fields, _ := root.Mapping()
		got := ""
		for _, item := range fields.Get("list").All() {
			text, _ := item.Items()[0].Text()
			item.Release()
			got += text
		}
		if got != "xy" {
			t.Errorf("the document on line %d has the items %q", root.Line(), got)
		}
	}
}

func TestAMissingCommaInALaterPieceHasItsLine(t *testing.T) {
	t.Parallel()
	rules := strings.Repeat("  {a: b, c: [d]},\n", 4000)
	_, err := Read(strings.NewReader("name: p\nrules: [\n" + rules + "  {e: f}\n" + rules + "]\n"))
	if want := "line 4003: invalid YAML: did not find expected ','"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
