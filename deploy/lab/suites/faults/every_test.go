//go:build e2e

package faults

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

// reference plays a scenario without a fault.
func reference(t *testing.T, s scenario) (requests []request, outcome []string) {
	t.Helper()
	t.Run("no fault", func(t *testing.T) {
		tr := newTrial(t, s)
		tr.setFault(request{}, nil)
		if first := tr.run(); first.Counts.Fixed == 0 || first.Status == report.StatusFailed {
			t.Fatalf("the scenario does not work: %+v", first)
		}
		counts, _ := tr.setFault(request{}, nil)
		for _, kind := range slices.Sorted(maps.Keys(counts)) {
			for nth := range counts[kind] {
				requests = append(requests, request{kind, nth + 1})
			}
		}
		tr.runUntilClean()
		outcome = s.outcome(tr)
		t.Log(strings.Join(outcome, "\n"))
	})
	if t.Failed() {
		t.FailNow()
	}
	return requests, outcome
}

// runWithFault makes one run with the fault, and checks the outcome after later ones.
func (tr *trial) runWithFault(s scenario, target request, fault lab.Fault, want []string, args ...string) (faulted report.Summary, injected bool) {
	tr.Helper()
	tr.setFault(target, fault)
	faulted = tr.run(args...)
	tr.lostEvents = slices.ContainsFunc(faulted.Warnings, func(n report.Notice) bool { return n.Code == report.NoticeEventFailed })
	_, injected = tr.setFault(request{}, nil)
	tr.runUntilClean()
	if diff := cmp.Diff(want, s.outcome(tr)); diff != "" {
		tr.Errorf("outcome (-without the fault +with it):\n%s\nthe faulted run: %+v", diff, faulted)
	}
	return faulted, injected
}

func atEveryRequest(t *testing.T, s scenario) {
	t.Helper()
	requests, want := reference(t, s)
	var trials, hits atomic.Int32
	// The trials are parallel, so they end after this function has returned.
	t.Cleanup(func() {
		t.Logf("%d requests, %d trials, %d faults injected", len(requests), trials.Load(), hits.Load())
		// How many shards are written depends on UIDs, and how many polls on timing, so a few may miss.
		if hits.Load() < trials.Load()*3/4 {
			t.Errorf("only %d of %d faults injected", hits.Load(), trials.Load())
		}
	})
	for _, target := range requests {
		for name, fault := range map[string]func(*trial) lab.Fault{
			"refused":    func(*trial) lab.Fault { return lab.Refuse(http.StatusForbidden) },
			"reply lost": func(*trial) lab.Fault { return lab.LoseReply(nil) },
			// To be killed before a request is to be killed after the one before it.
			"killed": func(tr *trial) lab.Fault { return lab.LoseReply(tr.kill) },
		} {
			t.Run(fmt.Sprintf("%s %d %s", target.kind, target.nth, name), func(t *testing.T) {
				t.Parallel()
				tr := newTrial(t, s)
				trials.Add(1)
				if _, injected := tr.runWithFault(s, target, fault(tr), want); injected {
					hits.Add(1)
				}
			})
		}
	}
}

func TestCoreChecksAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, core)
}
