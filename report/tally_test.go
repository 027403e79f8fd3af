package report_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/report"
)

func TestTallyRecounts(t *testing.T) {
	s := bare(report.StatusPending)
	for i, outcome := range leastUrgentFirst {
		s.Findings = append(s.Findings, slices.Repeat([]report.Finding{stalePod("a", "p", outcome, "", "")}, i+1)...)
	}
	s.Counts.Fixed = 99
	s.Checks = map[report.CheckName]report.CheckResult{report.CheckNodeMetadata: {State: report.StateFailed, Found: 99}}

	want := s
	want.Findings, want.Incidents = nil, []report.Incident{}
	want.Counts = report.Counts{Found: 15, Fixed: 1, Planned: 2, Deferred: 3, Manual: 4, Failed: 5}
	want.Checks = map[report.CheckName]report.CheckResult{
		report.CheckPodIP:        {State: report.StateRan, Found: 15},
		report.CheckNodeMetadata: {State: report.StateFailed},
	}
	want.Warnings, want.Errors = []report.Notice{}, []report.Notice{}

	s.Tally()
	s.Findings = nil
	if diff := cmp.Diff(want, s); diff != "" {
		t.Error(diff)
	}
}

func TestTallyIgnoresTheOrderOfFindings(t *testing.T) {
	want := busy()
	for _, to := range []*string{nil, new(""), new("x")} {
		twin := stalePod("a", "twin", report.OutcomeFixed, "", "")
		twin.Changes = []report.Change{{Field: report.FieldLabel, Key: "k", To: to}}
		want.Findings = append(want.Findings, twin)
	}
	want.Tally()
	for seed := range uint64(20) {
		got := bare(want.Status, slices.Clone(want.Findings)...)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(got.Findings), func(i, j int) {
			got.Findings[i], got.Findings[j] = got.Findings[j], got.Findings[i]
		})
		got.Tally()
		if diff := cmp.Diff(want.Findings, got.Findings); diff != "" {
			t.Fatalf("seed %d:\n%s", seed, diff)
		}
	}
}
