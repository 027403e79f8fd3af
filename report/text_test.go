package report_test

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/report"
)

func text(t *testing.T, s report.Summary, colour bool) string {
	t.Helper()
	var b strings.Builder
	if err := s.WriteText(&b, colour); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

const busyText = `Node a
  fixed     Node a: metadata-drift
            3 keys differ
            + label gpu: (absent) -> ""
            ~ annotation rack: "r1" -> "<r2>"
            - taint old:NoSchedule: "x" -> (absent)
  manual    Pod net/etcd: stale-pod-ip (static-pod)
            has an old address
            since 2026-05-04T07:30:00Z
            hint: restart it on the node

Node b
  manual    Pod net/one: stale-pod-ip (no-owner)
            has an old address
            hint: see [1] below

Namespace net
  manual    Pod net/two: stale-pod-ip (no-owner)
            has an old address
            hint: see [1] below

Cluster
  failed    Route pods: no-route (Forbidden)
            is missing

Hints
  [1] recreate it

check gated is waiting
warning (no-match): no node matches
error (api-error): first
    second

failed: 5 found, 1 fixed, 3 manual, 1 failed (cluster lab, 2 nodes, 1 pod, 1.25s)
`

func TestText(t *testing.T) {
	cut := bare(report.StatusPending)
	cut.DryRun, cut.Omitted, cut.Counts = true, 2, report.Counts{Found: 2, Planned: 2}
	colours := regexp.MustCompile("\x1b\\[[0-9]+m")

	tests := []struct {
		name    string
		summary report.Summary
		want    string
	}{
		{"clean", bare(report.StatusClean), "clean: 0 found (0 nodes, 0 pods, 1.25s)\n"},
		{"omitted", cut, "2 more findings not shown\n\npending: 2 found, 2 planned (dry run, 0 nodes, 0 pods, 1.25s)\n"},
		{"some of everything", busy(), busyText},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, text(t, test.summary, false)); diff != "" {
				t.Error(diff)
			}
			coloured := text(t, test.summary, true)
			if coloured == test.want || colours.ReplaceAllString(coloured, "") != test.want {
				t.Errorf("want the same text with colours, got %q", coloured)
			}
		})
	}
}

func TestTextSpellsOutControlCharacters(t *testing.T) {
	const raw = "\x1b[2J\r\nforged\u009b\u202e\x7f"
	notices := []report.Notice{{Code: raw, Message: raw}}
	finding := report.Finding{
		Check: raw, Code: raw, Outcome: raw, Reason: raw, Kind: raw, Namespace: raw, Name: raw, Node: raw,
		Message: raw, Hint: raw, Changes: []report.Change{{Field: raw, Key: raw, From: new(raw), To: new(raw)}},
	}
	nodeless, loner := finding, finding
	nodeless.Node, loner.Hint = "", raw+"!"
	s := bare(raw, finding, nodeless, loner)
	s.Cluster, s.Warnings, s.Errors = raw, notices, notices
	s.Checks = map[report.CheckName]report.CheckResult{raw: {State: report.StateFailed}}

	got := text(t, s, false)
	if strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) || strings.Contains(got, "\nforged") {
		t.Errorf("a control character got through: %q", got)
	}
	if !strings.Contains(got, `Node \x1b[2J\r\nforged\u009b\u202e\x7f`) {
		t.Errorf("the characters are not spelled out: %s", got)
	}
}

func TestTextReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := busy().WriteText(writer, false); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
