package checktest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

// Want checks the status and the findings, each written "name code outcome [reason]".
func (r Result) Want(status report.Status, findings ...string) Result {
	r.t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, strings.TrimSpace(fmt.Sprint(f.Name, " ", f.Code, " ", f.Outcome, " ", f.Reason)))
		if f.Outcome == report.OutcomeManual && f.Hint == "" {
			r.t.Errorf("manual finding without a hint: %+v", f)
		}
	}
	if diff := cmp.Diff(findings, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" || r.Status != status {
		r.t.Fatalf("status %s, want %s; findings (-want +got):\n%s\n%s", r.Status, status, diff, r.Stdout)
	}
	return r
}

// WantExit checks the exit code.
func (r Result) WantExit(code int) Result {
	r.t.Helper()
	if r.Exit != code {
		r.t.Fatalf("exit code %d, want %d\n%s", r.Exit, code, r.Stdout)
	}
	return r
}

// WantNotice checks that a warning or an error has this code and holds each of the words.
func (r Result) WantNotice(code report.NoticeCode, words ...string) Result {
	r.t.Helper()
	for _, notice := range slices.Concat(r.Errors, r.Warnings) {
		if notice.Code == code && ContainsAll(notice.Message, words...) {
			return r
		}
	}
	r.t.Fatalf("no %s notice with %q in %s", code, words, r.Stdout)
	return r
}

// ContainsAll reports whether text holds each of the words.
func ContainsAll(text string, words ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// WantText ends the test unless text holds each of the words.
func (s *Scene) WantText(text string, words ...string) {
	s.Helper()
	if !ContainsAll(text, words...) {
		s.Fatalf("want %q in:\n%s", words, text)
	}
}

// WantEqual ends the test unless got equals want. Nil equals empty.
func WantEqual[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// WantOnlyLeaseWrites fails if the requests changed anything but the Lease.
func (s *Scene) WantOnlyLeaseWrites(requests lab.Requests) {
	s.Helper()
	if writes := requests.Writes(); len(writes) == 0 || len(writes.On("leases")) != len(writes) {
		s.Fatalf("want writes to the Lease alone, got %v", writes)
	}
}

// WantNode checks a node's labels, and its taints in order.
func (s *Scene) WantNode(name string, labels Labels, taints ...string) {
	s.Helper()
	node := s.Node(name)
	var got []string
	for _, taint := range node.Spec.Taints {
		got = append(got, taint.ToString())
	}
	WantEqual(s, "labels of "+name, node.Labels, labels)
	WantEqual(s, "taints of "+name, got, taints)
}

// WantIncidents checks the summary's incidents, each written as in "n1 moved open".
func (r Result) WantIncidents(incidents ...string) Result {
	r.t.Helper()
	var got []string
	for _, one := range r.Incidents {
		got = append(got, one.Node+" "+string(one.Kind)+" "+string(one.State))
	}
	WantEqual(r.t, "incidents", got, incidents)
	return r
}
