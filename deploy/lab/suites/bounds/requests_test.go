//go:build e2e

package bounds_test

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

// addEach adds the objects of each index, in order within one index.
func addEach(t *testing.T, cluster *lab.Cluster, count int, objects func(i int) []lab.Object) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return cluster.Add(t.Context(), objects(i)...) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestWaitingForReplacementsHasOneRate(t *testing.T) {
	t.Parallel()
	const owners = 600
	cluster := labtest.Borrow(t)
	addEach(t, cluster, 2, func(i int) []lab.Object {
		return []lab.Object{lab.Node{Name: fmt.Sprint("n", i), Internal: []string{fmt.Sprint("10.0.1.", i+1)}}}
	})
	addEach(t, cluster, owners, func(i int) (pods []lab.Object) {
		owner := lab.DaemonSet(fmt.Sprint("agent-", i))
		for n := range 2 {
			pods = append(pods, lab.Pod{Name: fmt.Sprint(owner.Name, "-", n), Node: fmt.Sprint("n", n), IPs: []string{fmt.Sprint("10.0.0.", n+1)}, Owner: owner})
		}
		return pods
	})

	// No kubelet runs. The first run evicts one pod of each owner, and the second only waits.
	evictions := 0
	for _, timeout := range []string{"35s", "10s"} {
		mark, err := cluster.Mark()
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		r := runUnderCap(t, cluster, "--checks=pod-ip", "--max-fixes=5000", "--timeout="+timeout)
		seconds := int(time.Since(start).Seconds()) + 1
		requests, err := cluster.RequestsSince(t.Context(), mark)
		if err != nil {
			t.Fatal(err)
		}
		if r.Status != report.StatusPending {
			t.Fatalf("want pending, got %s with %v", r.Status, r.Errors)
		}
		evictions += r.Counts.Fixed

		// The figures are those of docs/pods.md.
		reads, lists := len(requests.On("daemonsets")), 0
		for _, request := range requests.On("pods") {
			if request.Verb == lab.List {
				lists++
			}
		}
		t.Logf("%d s: %d evictions, %d reads of owners, %d lists of pods, %d requests in all", seconds, r.Counts.Fixed, reads, lists, len(requests))
		if most := owners + 30 + 5*seconds + r.Counts.Fixed; reads > most {
			t.Errorf("read owners %d times in %d s, want at most %d", reads, seconds, most)
		}
		if most := 20 + 20*seconds; lists > most {
			t.Errorf("listed pods %d times in %d s, want at most %d", lists, seconds, most)
		}
	}
	if evictions == 0 || evictions > owners {
		t.Errorf("evicted %d pods, want some, and at most one of each of %d owners", evictions, owners)
	}
}
