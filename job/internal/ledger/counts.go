package ledger

import (
	"maps"
	"strconv"
	"sync"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// Someone may delete a shard, or put back an old copy of it. For most records that only loses
// what they held. Some would mislead: an old list of addresses says that a node never had one. So such
// changes are counted twice, in the shard and in the Lease's notes. A shard whose count is lower
// than that of the notes has lost a change.
//
// The notes take a count only once its shard is saved. A change that was never saved is not
// lost: nothing has acted on it, and the next run makes it again.

// countSection has one record in a shard: its counts, by section.
const countSection Section = "counts"

// Counts are the notes' side, by section and shard.
type Counts map[string]int

// countNames holds, for each shard, a name that belongs in it.
var countNames = sync.OnceValue(func() (names [shardCount]string) {
	for n, missing := 0, shardCount; missing > 0; n++ {
		name := strconv.Itoa(n)
		if i := shardIndex(name); names[i] == "" {
			names[i] = name
			missing--
		}
	}
	return names
})

// UseCounts gives the ledger the notes' counts, which [Ledger.NoteSavedCounts] keeps up to date from then on.
func (l *Ledger) UseCounts(noted Counts) {
	l.noted = noted
	for i, name := range countNames() {
		l.shards[i].counts, _ = Open[map[Section]int](l, countSection).Get(name)
	}
	l.NoteSavedCounts() // the notes are behind after a run that was killed
}

// NoteSavedCounts brings the notes up to the shards that have no unsaved change.
func (l *Ledger) NoteSavedCounts() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, s := range l.shards {
		if s.changed {
			continue
		}
		for section, count := range s.counts {
			key := countKey(section, i)
			l.noted[key] = max(l.noted[key], count)
		}
	}
}

func countKey(section Section, shard int) string { return string(section) + "/" + strconv.Itoa(shard) }

// Outdated reports whether the shard of that name lacks a counted change to this section.
func (t Table[T]) Outdated(name string) bool {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	i := shardIndex(name)
	return t.ledger.shards[i].counts[t.section] < t.ledger.noted[countKey(t.section, i)]
}

// CountLostChange makes the shard of that name outdated, after a change that it could not take.
func (t Table[T]) CountLostChange(name string) {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	i := shardIndex(name)
	t.ledger.noted[countKey(t.section, i)] = t.nextCount(i)
}

func (t Table[T]) nextCount(shard int) int {
	return 1 + max(t.ledger.shards[shard].counts[t.section], t.ledger.noted[countKey(t.section, shard)])
}

// CountChange notes a change that must not be lost unnoticed. The shard is then no longer
// outdated, so the caller must first have dealt with every record in it that was.
func (t Table[T]) CountChange(name string) {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	i := shardIndex(name)
	s := t.ledger.shards[i]
	counts := map[Section]int{}
	maps.Copy(counts, s.counts)
	counts[t.section] = t.nextCount(i)
	if _, err := t.ledger.set(countSection, countNames()[i], string(cluster.JSON(counts))); err != nil {
		// A shard that cannot take the count is outdated, which is the safe side.
		t.ledger.noted[countKey(t.section, i)] = counts[t.section]
		return
	}
	s.counts = counts
	s.changed = true
}
