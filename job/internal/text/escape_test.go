package text_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const steering = "\x00\x07\x1b\r\x7f\u0085\u009b\u061c\u200f\u2028\u202e\u2066"

func TestEscape(t *testing.T) {
	t.Parallel()
	const ordinary = "é 節 👩\u200d💻 a\\b\n\tc"
	for written, want := range map[string]string{
		ordinary:       ordinary,
		"\x1b[31mred":  `\u001b[31mred`,
		"a\rb\u202ec":  `a\u000db\u202ec`,
		"8-bit \x9b2J": "8-bit \ufffd2J",
	} {
		if got := text.Escape(written); got != want {
			t.Errorf("Escape(%q) = %q, want %q", written, got, want)
		}
	}
}

func randomText(random *rand.Rand) string {
	alphabet := []rune(steering + "ab\\\"\né節😀")
	text := make([]rune, random.IntN(80))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func TestTextIsBoundedAndCannotSteer(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		written, limit := randomText(random), 20+random.IntN(200)
		got := text.Bounded(written, limit)
		if len(got) > limit || !utf8.ValidString(got) || strings.ContainsAny(got, steering) || text.Bounded(got, limit) != got {
			t.Fatalf("Bounded(%q, %d) = %q", written, limit, got)
		}
	}
}

func TestJSONKeepsItsValuesHoweverItIsWritten(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		written := randomText(random)
		document, _ := json.Marshal(written)
		var out strings.Builder
		w := text.EscapingWriter{Out: &out}
		for piece := range slices.Chunk(document, 1+random.IntN(5)) {
			if n, err := w.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		var got string
		if err := json.Unmarshal([]byte(out.String()), &got); err != nil || got != written || strings.ContainsAny(out.String(), steering) {
			t.Fatalf("%q was written as %q: %v", written, &out, err)
		}
	}
}

func TestEveryTextOfASummaryIsMendedInACopy(t *testing.T) {
	t.Parallel()
	bad := "cause\x1b" + strings.Repeat("x", 100_000) + "\x1bremedy"
	summary := report.Summary{
		Cluster: "a\x1b",
		Findings: []report.Finding{{Name: "good"}, {
			Reason: report.Reason(bad), Kind: bad, Namespace: bad, Name: bad, Node: bad, Workload: bad, Message: bad, Hint: bad,
			Changes: []report.Change{{Key: bad, From: new(bad), To: new(bad)}},
		}},
		Warnings: []report.Notice{{Message: bad}},
		Errors:   []report.Notice{{Message: bad}},
	}
	before := string(summary.Line(0))
	line := string(text.SafeSummary(summary).Line(0))
	if len(line) > 11*text.FindingBytes+2*text.NoticeBytes+1000 || strings.Contains(strings.ReplaceAll(line, `\\u001b`, ""), `\u001b`) {
		t.Errorf("an escape is left, or the line has %d bytes", len(line))
	}
	if strings.Count(line, "cause") != 13 || strings.Count(line, "remedy") != 13 {
		t.Error("a text has lost its start or its end")
	}
	if string(summary.Line(0)) != before {
		t.Error("the argument was changed")
	}
}
