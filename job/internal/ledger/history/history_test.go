package history_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const day = 24 * time.Hour

var (
	start     = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	rack      = nodekey.Label("rack")
	firstSeen = history.Event{Kind: history.FirstSeen}
)

// runs is a ledger with the true time, and the reading of the clock that the last run noted.
type runs struct {
	*testing.T
	ledger        *ledger.Ledger
	now, previous time.Time
}

func newRuns(t *testing.T) *runs {
	return &runs{T: t, ledger: ledger.Empty("nodemend"), now: start, previous: start}
}

// next starts a run a minute later.
func (r *runs) next() *history.Journal { return r.nextReading(r.now.Add(time.Minute)) }

func (r *runs) nextReading(reading time.Time) *history.Journal {
	r.now = r.now.Add(time.Minute)
	j := history.Open(r.ledger, ledger.Clock{Now: reading, Previous: r.previous})
	r.previous = reading
	return j
}

// wait lets time pass, with runs that see nothing.
func (r *runs) wait(d time.Duration) {
	r.now = r.now.Add(d)
	r.previous = r.now
}

func (r *runs) view() *history.Journal {
	return history.Open(r.ledger, ledger.Clock{Now: r.now, Previous: r.previous})
}

func (r *runs) past(node string) history.Past {
	past, _ := r.view().Of(node)
	return past
}

func (r *runs) stored() ledger.Table[json.RawMessage] {
	return ledger.Open[json.RawMessage](r.ledger, history.Section)
}

// record gives the nodes another record, as living ones have.
func (r *runs) record(nodes ...string) {
	for _, node := range nodes {
		if err := ledger.Open[int](r.ledger, "other").Put(node, 1); err != nil {
			r.Fatal(err)
		}
	}
}

func (r *runs) wantKeys(node string, now nodekey.Values, at time.Time, want nodekey.Values) {
	r.Helper()
	if got, err := r.view().KeysAt(node, now, at); err != nil || !maps.Equal(got, want) {
		r.Fatalf("the keys at %s are %v (%v), want %v", at, got, err, want)
	}
}

func (r *runs) wantOutOfReach(node string, at time.Time, words string) {
	r.Helper()
	if _, err := r.view().KeysAt(node, nil, at); !errors.Is(err, history.ErrOutOfReach) || !strings.Contains(err.Error(), words) {
		r.Errorf("the keys at %s: %v, want an error with %q", at, err, words)
	}
}

func change(key nodekey.Key, from, to *string) history.Event {
	return history.Event{Kind: history.Change, Key: key, From: from, To: to}
}

func inOneShard(count int) (nodes []string) {
	for i := 0; len(nodes) < count; i++ {
		if node := fmt.Sprint("node-", i); ledger.ShardOf(node) == 0 {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func TestKeysAtGivesTheKeysOfThatTimeOrFails(t *testing.T) {
	t.Parallel()
	answered, refused := 0, 0
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRuns(t)
		r.record("n1")
		keys := nodekey.Values{}
		then := map[time.Time]nodekey.Values{}
		r.next().Add("n1", firstSeen)
		for range 80 {
			r.wait(time.Duration(random.IntN(2)*random.IntN(int(seed%3)*40+1)) * time.Hour)
			j := r.next()
			for range random.IntN(4) {
				key := nodekey.Label(fmt.Sprint("k", random.IntN(5)))
				var from, to *string
				if value, has := keys[key]; has {
					from = &value
				}
				delete(keys, key)
				if random.IntN(3) > 0 {
					to = new(strings.Repeat("v", random.IntN(int(seed%2)*400+3)))
					keys[key] = *to
				}
				j.Add("n1", change(key, from, to), history.Event{Kind: history.NotRestored, Key: key, From: new("never")})
			}
			then[r.now] = maps.Clone(keys)
		}
		cut := r.past("n1").MissingUntil
		for at, want := range then {
			got, err := r.view().KeysAt("n1", keys, at.Add(time.Duration(random.IntN(60))*time.Second))
			switch {
			case err == nil && maps.Equal(got, want):
				answered++
			case err != nil && (at.Before(cut) || r.now.Sub(at) > history.KeepFor):
				refused++
			default:
				t.Fatalf("seed %d: the keys at %s are %v (%v), want %v", seed, at, got, err, want)
			}
		}
	}
	if answered < 200 || refused < 100 {
		t.Errorf("%d times were answered and %d refused, which is too few to show anything", answered, refused)
	}
}

func TestKeysAtNamesTheEarliestTimeThatWorks(t *testing.T) {
	t.Parallel()
	r := newRuns(t)
	r.next().Add("seen", firstSeen)
	r.wantOutOfReach("seen", start, "2026-03-01T12:01:00Z")
	r.wantKeys("seen", nodekey.Values{rack: "r1"}, r.now, nodekey.Values{rack: "r1"})
	r.wantOutOfReach("seen", r.now.Add(time.Hour), "in the future")
	r.wantOutOfReach("older", r.now, "no history")

	r.next().Add("older", change(rack, new("r1"), nil))
	r.wantOutOfReach("older", start, "2026-03-01T12:01:00Z")
	r.wantKeys("older", nil, start.Add(time.Minute), nodekey.Values{rack: "r1"})

	r.next().Add("seen", firstSeen) // as after forget
	r.wantOutOfReach("seen", start.Add(time.Minute), "2026-03-01T12:03:00Z")
}

func TestNoSingleWrongReadingDeletesOrDisordersHistory(t *testing.T) {
	t.Parallel()
	for _, wrong := range []time.Time{time.Unix(90, 0), start.Add(-40 * day), start.Add(40 * day), start.Add(2 * time.Hour)} {
		for wrongRun := range 5 {
			for _, later := range []int{0, 1, 3} {
				r := newRuns(t)
				r.record("n1")
				r.next().Add("n1", firstSeen)
				count := wrongRun + 1 + later
				for i := range count {
					reading := r.now.Add(time.Minute)
					if i == wrongRun {
						reading = wrong
					}
					r.nextReading(reading).Add("n1", change(rack, new(fmt.Sprint(i)), new(fmt.Sprint(i+1))))
				}
				r.wait(29 * day)
				r.next().Add("n1", history.Event{Kind: history.Rebuild})

				entries := r.past("n1").Entries
				if len(entries) != count+2 || !slices.IsSortedFunc(entries, func(a, b history.Entry) int { return a.At.Compare(b.At) }) {
					t.Fatalf("run %d read %s: %+v", wrongRun, wrong, entries)
				}
				for i, entry := range entries[:count+1] {
					// A reading that is hours ahead can only be told from a right one until those hours have passed.
					if off := entry.At.Sub(start.Add(time.Duration(i+1) * time.Minute)).Abs(); off > time.Minute && wrong.Sub(start).Abs() > day {
						t.Fatalf("run %d read %s: entry %d is off by %s", wrongRun, wrong, i, off)
					}
				}
				r.wantKeys("n1", nodekey.Values{rack: "last"}, start.Add(time.Minute), nodekey.Values{rack: "0"})
			}
		}
	}
}

func TestHistoryExpiresOnlyBesideAnotherEvent(t *testing.T) {
	t.Parallel()
	nodes := inOneShard(3)
	living, departed, busy := nodes[0], nodes[1], nodes[2]
	r := newRuns(t)
	r.record(living, busy)
	for _, node := range nodes {
		r.next().Add(node, firstSeen, change(rack, nil, new("r1")))
	}
	r.wait(29 * day)
	r.next().Add(busy, change(rack, new("r1"), nil))
	if got := r.past(departed).Entries; len(got) != 2 {
		t.Errorf("after 29 days a departed node has %v", got)
	}

	r.wait(2 * day)
	before := r.stored().BytesIn(0)
	if got := r.past(living); len(got.Entries) > 0 || !got.MissingUntil.IsZero() || r.stored().BytesIn(0) != before {
		t.Errorf("after 31 days a node has %+v, and reading left %d of %d bytes", got, r.stored().BytesIn(0), before)
	}
	r.next().Add(busy, change(rack, nil, new("r2")))
	if got := r.view().Nodes(); len(got) != 2 || slices.Contains(got, departed) {
		t.Errorf("%v have a history", got)
	}
	r.wantKeys(living, nodekey.Values{rack: "r1"}, r.now.Add(-time.Hour), nodekey.Values{rack: "r1"})
	r.wantOutOfReach(living, start, "2026-03-01T12:01:00Z")
}

func TestBusyNodesAndChurnCostAQuietNodeNothing(t *testing.T) {
	t.Parallel()
	nodes := inOneShard(1000)
	quiet, busy, churned := nodes[0], nodes[1:8], nodes[8:]
	r := newRuns(t)
	r.record(nodes[:8]...)
	r.next().Add(quiet, firstSeen, change(rack, new("r1"), nil))
	long := strings.Repeat("x", 400)
	for range 25 {
		j := r.next()
		for _, node := range busy {
			j.Add(node, change(rack, &long, &long))
			if size := r.stored().SizesIn(0)[node]; size > history.MaxNodeBytes+len(node)+5 || r.stored().BytesIn(0) > history.MaxShardBytes {
				t.Fatalf("%s has %d bytes of %d", node, size, r.stored().BytesIn(0))
			}
		}
	}
	j := r.next()
	for _, node := range churned {
		j.Add(node, firstSeen)
	}
	if got := r.stored().BytesIn(0); got > history.MaxShardBytes {
		t.Errorf("the shard has %d bytes", got)
	}
	if got := r.past(quiet); len(got.Entries) != 2 || got.Cut {
		t.Errorf("the quiet node has %+v", got)
	}
	for _, node := range busy {
		past := r.past(node)
		if !past.Cut || len(past.Entries) < 10 || !past.Entries[len(past.Entries)-1].At.Equal(r.now.Add(-time.Minute)) {
			t.Errorf("%s has %d entries, cut %t", node, len(past.Entries), past.Cut)
		}
		r.wantOutOfReach(node, start.Add(2*time.Minute), "lack of room; the earliest time that works is "+past.MissingUntil.Format(time.RFC3339))
	}
}

func TestAValueThatWasCutIsNeverGivenBack(t *testing.T) {
	t.Parallel()
	r := newRuns(t)
	note, fits := nodekey.Annotation("note"), nodekey.Annotation("fits")
	longest := strings.Repeat("é", history.MaxValueBytes/2)
	r.next().Add("n1", firstSeen)
	then := r.now
	r.next().Add("n1", change(note, new(strings.Repeat("é", 100_000)), new("short")), change(fits, &longest, nil))
	r.wantKeys("n1", nodekey.Values{note: "short"}, then, nodekey.Values{fits: longest})
	if got := r.view().TooLongAt("n1", then); !slices.Equal(got, []nodekey.Key{note}) || r.past("n1").Cut {
		t.Errorf("too long: %v", got)
	}
}

func TestARecordThatDoesNotDecodeIsNotKnownAndDamagesNothing(t *testing.T) {
	t.Parallel()
	for _, text := range []string{`"text"`, `{}`, `{"e":[{"t":1,"k":"nonsense"}]}`} {
		r := newRuns(t)
		if err := r.stored().Put("n1", json.RawMessage(text)); err != nil {
			t.Fatal(err)
		}
		r.wantOutOfReach("n1", r.now, "no history")
		r.next().Add("n1", change(rack, nil, new("r1")))
		if past := r.past("n1"); len(past.Entries) != 1 || past.MissingUntil.IsZero() || r.ledger.Damage() != nil {
			t.Errorf("after %s: %+v, %v", text, past, r.ledger.Damage())
		}
	}
}

// Later versions must read this form, and the benchmark writes it.
func TestTheStoredForm(t *testing.T) {
	t.Parallel()
	r := newRuns(t)
	r.next().Add("n1", firstSeen)
	r.next().Add("n1", history.Event{Kind: history.Change, Key: rack, From: new(""), To: new("r1"), By: "kubectl-label"})
	const want = `{"e":[{"t":1772366460,"is":"first-seen"},{"t":1772366520,"k":"label:rack","a":"","b":"r1","by":"kubectl-label"}]}`
	if got, _ := r.stored().Get("n1"); string(got) != want {
		t.Errorf("stored %s", got)
	}
}

func TestANilJournalKeepsNothing(t *testing.T) {
	t.Parallel()
	var j *history.Journal
	j.Add("n1", firstSeen)
	if _, err := j.KeysAt("n1", nil, start); !errors.Is(err, history.ErrOutOfReach) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkFirstSightOf5000Nodes(b *testing.B) {
	for b.Loop() {
		j := history.Open(ledger.Empty("nodemend"), ledger.Clock{Now: start})
		for i := range 5000 {
			j.Add(fmt.Sprint("worker-", i), firstSeen)
		}
	}
}
