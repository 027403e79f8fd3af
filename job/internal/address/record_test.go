package address

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func setOf(text string) (set Set) {
	for word := range strings.FieldsSeq(text) {
		set = append(set, netip.MustParseAddr(word))
	}
	return set
}

type watchFunc func(*Record)

func (f watchFunc) SeeNode(_ *cluster.Node, record *Record) { f(record) }

func (watchFunc) HasPodsOn(string) bool { return false }

// run is one run's view of a node and its only pod, whose status is right.
type run struct {
	addresses string
	// container is its id, or empty if the pod is not listed.
	container string
}

// judged returns the last run's verdict: "right", "maybe" or "stale", with the addresses in question.
func judged(t *testing.T, l *ledger.Ledger, reader cluster.AddressReader, created time.Time, runs ...run) string {
	t.Helper()
	var environment *Environment
	for i, r := range runs {
		node := &cluster.Node{Name: "n1", InternalIPs: setOf(r.addresses)}
		reader.ID = r.container
		reader.InEffect = true
		pod := &cluster.Pod{Name: "p", UID: "p", Created: created, HostNetwork: true, AddressReaders: []cluster.AddressReader{reader}}
		pod.IPs = Of(node).Where(func(address netip.Addr) bool { return rankIn(Of(node), address) != rankExtra })
		pod.HostIP = pod.IPs[len(pod.IPs)-1] // with two families, it is of the other one than podIP
		now := start.Add(time.Duration(i+1) * time.Minute)
		tracker := NewTracker(l, now, ledger.Clock{Now: now, Previous: now})
		tracker.Watch(watchFunc(func(record *Record) {
			if r.container != "" {
				record.See([]*cluster.Pod{pod}, false)
			}
			environment = record.Judge(pod, Of(node))
		}))
		if err := tracker.Update(cluster.NodeList{node}); err != nil {
			t.Fatal(err)
		}
	}
	switch {
	case environment == nil:
		return "right"
	case environment.Proven:
		return "stale " + environment.Lost.String()
	}
	return strings.TrimSpace("maybe " + environment.Lost.String())
}

func TestJudge(t *testing.T) {
	t.Parallel()
	podIP, hostIP, list := cluster.AddressReader{PodIP: true}, cluster.AddressReader{HostIP: true}, cluster.AddressReader{AllFamilies: true}
	for name, c := range map[string]struct {
		reader cluster.AddressReader
		runs   []run
		want   string
	}{
		"a first run":                   {podIP, []run{{"10.0.0.2", "c"}}, "right"},
		"a move":                        {podIP, []run{{"10.0.0.1", "c"}, {"10.0.0.2", "c"}}, "stale 10.0.0.1"},
		"a restart in the same minute":  {podIP, []run{{"10.0.0.1", "c"}, {"10.0.0.2", "d"}}, "maybe 10.0.0.1"},
		"a restart a run later":         {podIP, []run{{"10.0.0.1", "c"}, {"10.0.0.2", "c"}, {"10.0.0.2", "d"}}, "right"},
		"a move beside a virtual IP":    {podIP, []run{{"10.0.0.1 10.0.0.9", "c"}, {"10.0.0.2 10.0.0.9", "c"}}, "maybe 10.0.0.1"},
		"the virtual IP goes":           {podIP, []run{{"10.0.0.1 10.0.0.9", "c"}, {"10.0.0.1", "c"}}, "right"},
		"it had come first":             {podIP, []run{{"10.0.0.9 10.0.0.1", "c"}, {"10.0.0.1 10.0.0.9", "c"}, {"10.0.0.1", "c"}}, "maybe 10.0.0.9"},
		"a family that it did not read": {podIP, []run{{"10.0.0.1 fd00::1", "c"}, {"10.0.0.1 fd00::2", "c"}}, "right"},
		"hostIP has its own family":     {hostIP, []run{{"10.0.0.1 fd00::1", "c"}, {"10.0.0.1 fd00::2", "c"}}, "stale fd00::1"},
		"a list has both":               {list, []run{{"10.0.0.1 fd00::1", "c"}, {"10.0.0.1 fd00::2", "c"}}, "stale fd00::1"},
		"a family came as it started":   {list, []run{{"10.0.0.1", "c"}, {"10.0.0.1 fd00::1", "d"}, {"10.0.0.1 fd00::2", "d"}}, "maybe fd00::1"},
		"it was listed late":            {podIP, []run{{"10.0.0.1", ""}, {"10.0.0.2", ""}, {"10.0.0.2", "c"}}, "maybe 10.0.0.1"},
	} {
		if got := judged(t, ledger.Empty("nodemend"), c.reader, start, c.runs...); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestManyMovesChangeNoVerdictAndLeaveTheRecordSmall(t *testing.T) {
	t.Parallel()
	moves := func(container string, last string) (runs []run) {
		for i := range 200 {
			runs = append(runs, run{fmt.Sprint("10.0.0.", i+1), container})
		}
		return append(runs, run{last, "c"})
	}
	for _, c := range []struct {
		runs []run
		want string
	}{
		{moves("c", "10.0.0.1"), "right"},
		{moves("c", "10.0.1.1"), "stale 10.0.0.1"},
		// The address that it took has long left the record, so nothing may be proven.
		{append(moves("", "10.0.1.1"), run{"10.0.0.1", "c"}), "maybe"},
	} {
		l := ledger.Empty("nodemend")
		if got := judged(t, l, cluster.AddressReader{PodIP: true}, start, c.runs...); !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if _, bytes := l.Size(); bytes > 2048 {
			t.Errorf("the record has %d bytes", bytes)
		}
	}
}

func TestAVirtualIPThatRotatesCastsNoDoubt(t *testing.T) {
	t.Parallel()
	for _, container := range []string{"c", ""} { // listed all along, or only at the end
		var runs []run
		for i := range 40 {
			runs = append(runs, run{fmt.Sprint("10.0.0.1 10.0.1.", i), container})
		}
		runs = append(runs, run{"10.0.0.1 10.0.2.1", "c"})
		if got := judged(t, ledger.Empty("nodemend"), cluster.AddressReader{PodIP: true}, start, runs...); got != "right" {
			t.Errorf("container %q: got %q", container, got)
		}
	}
}

func TestAMoveThatTheFirstReleaseRecordedCastsDoubtOnOlderPodsOnly(t *testing.T) {
	t.Parallel()
	for created, want := range map[time.Time]string{start.Add(-time.Hour): "maybe 10.0.0.1", start: "right"} {
		l := ledger.Empty("nodemend")
		stored := Record{Addresses: setOf("10.0.0.2"), Since: start, Replaced: []replaced{{Address: setOf("10.0.0.1")[0]}}}
		if err := ledger.Open[Record](l, Section).Put("n1", stored); err != nil {
			t.Fatal(err)
		}
		if got := judged(t, l, cluster.AddressReader{PodIP: true}, created, run{"10.0.0.2", "c"}); got != want {
			t.Errorf("created at %s: got %q, want %q", created, got, want)
		}
	}
}
