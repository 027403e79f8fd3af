package address

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// see makes one run at that minute, and returns its tracker.
func see(t *testing.T, l *ledger.Ledger, at int, nodes cluster.NodeList, pods ...*cluster.Pod) *Tracker {
	t.Helper()
	tracker := NewTracker(l, minute(at), ledger.Clock{Now: minute(at), Previous: minute(at)})
	tracker.Watch(watchFunc(func(record *Record) { record.SeeAtMove(pods) }))
	if err := tracker.Update(nodes); err != nil {
		t.Fatal(err)
	}
	return tracker
}

// nodeAt takes the InternalIPs, and after a slash the ExternalIPs.
func nodeAt(addresses string) cluster.NodeList {
	internal, external, _ := strings.Cut(addresses, "/")
	return cluster.NodeList{{Name: "n1", UID: "first", InternalIPs: setOf(internal), ExternalIPs: setOf(external)}}
}

func TestWhatIsAMove(t *testing.T) {
	t.Parallel()
	// Each history is the node's addresses in one run after another.
	for history, want := range map[string]struct{ lost, left string }{
		"::a":                                  {},
		"::a, ::b":                             {"::a", "::a"},
		"::a, ::b, ::b":                        {"::a", ""},
		"::a, ::b, ::c":                        {"::a, ::b", "::b"},
		"::a, ::b, ::a":                        {"::b", "::b"},
		"::a, ::a ::f, ::a":                    {},
		"::a, ::f ::a, ::a":                    {},
		"::a ::f, ::f":                         {},
		"::a ::f, ::b ::e":                     {"::a, ::f", "::a, ::f"},
		"::a ::f, ::b ::f":                     {"::a", "::a"},
		"::a ::f, ::b":                         {"::a", "::a"},
		"::a ::f, ::a ::e":                     {},
		"::a, ::f ::a, ::e ::a":                {},
		"::a, ::f ::a, ::b":                    {"::a", "::a"},
		"::a/::1, ::a/::2":                     {"::1", "::1"},
		"::a/::1, ::b/::2":                     {"::a, ::1", "::a, ::1"},
		"::a/::1, ::a/::2, ::a/::1":            {"::2", "::2"},
		"::a, ::a/::1":                         {},
		"/::1, ::a/::1":                        {},
		"::a/::1 ::2, ::a/::1 ::3":             {},
		"::a/::1, ::a, ::a, ::a/::1":           {},
		"::a/::1, ::a, ::a/::2":                {"::1", "::1"},
		"::a/::1" + strings.Repeat(", ::a", 6): {"::1", "::1"},
		"::a, ::a ::b, ::b":                    {"::a", "::a"},
		"::a, , ::a":                           {},
		"::a, , ::b":                           {"::a", "::a"},
		"1.1.1.1 ::a, 1.1.1.1 ::b":             {"::a", "::a"},
		"1.1.1.1 ::a, 1.1.1.1":                 {},
		"1.1.1.1 ::a, 1.1.1.1, 1.1.1.1, 1.1.1.1 ::a":   {},
		"1.1.1.1 ::a, 1.1.1.1, 1.1.1.1 ::b":            {"::a", "::a"},
		"1.1.1.1 ::a, 2.2.2.2":                         {"1.1.1.1", "1.1.1.1"},
		"1.1.1.1 ::a" + strings.Repeat(", 1.1.1.1", 5): {},
		"1.1.1.1 ::a" + strings.Repeat(", 1.1.1.1", 6): {"::a", "::a"},
		"1.1.1.1 ::a" + strings.Repeat(", 1.1.1.1", 7): {"::a", ""},
		"1.1.1.1, 1.1.1.1 ::a":                         {},
		"1.1.1.1 ::a, ::a 1.1.1.1":                     {},
		"::a, ::b, ::b ::f, ::b":                       {"::a", ""},
		"::a, ::b, ::b ::a, ::b ::a ::f":               {},
	} {
		l := ledger.Empty("test")
		var move Move
		for i, addresses := range strings.Split(history, ",") {
			move, _ = see(t, l, i, nodeAt(addresses)).Move("n1")
		}
		if move.Lost.String() != want.lost || move.Left.String() != want.left {
			t.Errorf("%s: lost %q and just left %q, want %+v", history, move.Lost, move.Left, want)
		}
	}
}

func podOf(owner, uid types.UID, created time.Time) *cluster.Pod {
	return &cluster.Pod{UID: uid, Owner: cluster.Owner{UID: owner}, Created: created}
}

func wantExisted(t *testing.T, tracker *Tracker, want map[*cluster.Pod]bool) {
	t.Helper()
	for pod, existed := range want {
		if tracker.Record("n1").ExistedAtMove(pod) != existed {
			t.Errorf("%s existed at the move: want %v", pod.UID, existed)
		}
	}
}

func TestPodsOfTheMovesOwnSecondAreToldApart(t *testing.T) {
	t.Parallel()
	l := ledger.Empty("test")
	old, sameSecond, duringTheRun := podOf("a", "old", start), podOf("b", "same", minute(1)), podOf("b", "during", minute(1).Add(time.Second))
	replacement, selectedLater, later := podOf("a", "replacement", minute(1)), podOf("c", "selected", minute(1)), podOf("d", "later", minute(2))
	see(t, l, 0, nodeAt("::a"))
	see(t, l, 1, nodeAt("::b"), old, sameSecond, duringTheRun)
	tracker := see(t, l, 2, nodeAt("::b"), replacement, sameSecond, selectedLater, later)
	wantExisted(t, tracker, map[*cluster.Pod]bool{old: true, sameSecond: true, duringTheRun: true, selectedLater: true, replacement: false, later: false})
}

func TestThePodsOfANewNodeDidNotSeeTheMove(t *testing.T) {
	t.Parallel()
	l := ledger.Empty("test")
	see(t, l, 0, nodeAt("::a"))
	see(t, l, 1, cluster.NodeList{})
	again := cluster.NodeList{{Name: "n1", UID: "second", Created: minute(2), InternalIPs: setOf("::b")}}
	survivor, fresh := podOf("a", "survivor", start), podOf("b", "fresh", minute(3))
	sameSecond := podOf("c", "same", minute(2))
	wantExisted(t, see(t, l, 4, again, survivor, fresh, sameSecond), map[*cluster.Pod]bool{survivor: true, fresh: false, sameSecond: false})
}

func TestAnOldShardDoesNotRepeatAMove(t *testing.T) {
	t.Parallel()
	l := ledger.Empty("test")
	counts := ledger.Counts{}
	l.UseCounts(counts)
	see(t, l, 1, nodeAt("::a"))
	old := ledger.Empty("test")
	old.Load(l.ConfigMaps()[0])
	see(t, l, 2, nodeAt("::b"))
	saved := ledger.Empty("test")
	saved.Load(l.ConfigMaps()[0])
	saved.UseCounts(counts)
	old.UseCounts(counts)
	untouched, replacement := podOf("a", "untouched", start), podOf("b", "replacement", minute(3))
	wantExisted(t, see(t, old, 4, nodeAt("::b"), untouched, replacement), map[*cluster.Pod]bool{untouched: true, replacement: false})
}

func TestTheRecordOfAnAbsentNodeGoesInTime(t *testing.T) {
	t.Parallel()
	l := ledger.Empty("test")
	see(t, l, 0, nodeAt("::a"))
	for at, want := range []int{1, 1, 0} {
		see(t, l, 1+at*45, cluster.NodeList{})
		if count, _ := l.Size(); count != want {
			t.Errorf("run %d leaves %d records, want %d", at, count, want)
		}
	}
}
