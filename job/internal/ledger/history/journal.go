package history

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

// Section holds one record for each node name.
const Section ledger.Section = "history"

// The bounds of the history.
const (
	KeepFor = 30 * 24 * time.Hour
	// MaxValueBytes is the longest value that is kept whole.
	MaxValueBytes = 512
	// MaxNodeBytes is one node's part of MaxShardBytes.
	MaxNodeBytes  = 16 << 10
	MaxShardBytes = 80 << 10
	// roomAfterCut spares a full shard from being cut again for each event.
	roomAfterCut = 2 << 10
)

// Journal is one pass's access to the history. It is safe for concurrent use. A nil Journal keeps nothing.
type Journal struct {
	// table is not typed, because a record that does not decode would damage the shard, and so stop restores.
	table ledger.Table[json.RawMessage]
	clock ledger.Clock

	mu sync.Mutex
	// added are the nodes that this pass has noted events of.
	added map[string]bool
	swept [ledger.Shards]bool
}

// Open makes no request, and decodes nothing.
func Open(l *ledger.Ledger, clock ledger.Clock) *Journal {
	return &Journal{table: ledger.Open[json.RawMessage](l, Section), clock: clock, added: map[string]bool{}}
}

// Add notes events of this moment. It never fails: history gives way to other records.
func (j *Journal) Add(node string, events ...Event) {
	if j == nil || len(events) == 0 {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	r, found := j.load(node)
	if !found && events[0].Kind != FirstSeen {
		r.Since = j.unchangedSince(node)
	}
	j.added[node] = true
	r.correctTimes(j.clock.Stamp())
	r.expire(j.clock)
	for _, event := range events {
		r.add(j.clock, event)
	}
	j.store(node, r)

	shard := ledger.ShardOf(node)
	j.sweep(shard)
	if j.table.BytesIn(shard) > MaxShardBytes {
		j.makeRoom(shard, node)
	}
}

// AddAt is [Journal.Add] for an event that came after the pass began. The journal's clock moves on to that time.
func (j *Journal) AddAt(at time.Time, node string, event Event) {
	if j == nil {
		return
	}
	j.mu.Lock()
	if at.After(j.clock.Now) {
		j.clock.Now = at
	}
	j.mu.Unlock()
	j.Add(node, event)
}

// unchangedSince is where the history of a known node starts if it has none: no record changes between two runs.
func (j *Journal) unchangedSince(node string) seconds {
	stamp, previous := secondsOf(j.clock.Stamp()), secondsOf(j.clock.Previous)
	switch {
	case j.added[node]: // this pass's events have given way already
		return stamp
	case stamp-previous > usualGap:
		return stamp - 1
	}
	return min(previous, stamp-1)
}

// load takes a record that does not decode for an absent one.
func (j *Journal) load(node string) (r record, found bool) {
	text := j.table.Encoded(node)
	if text == "" || json.Unmarshal([]byte(text), &r) != nil || r.Since == 0 && len(r.Entries) == 0 {
		return record{}, false
	}
	return r, true
}

// store never leaves the old record in place, which would seem whole although it lacks events.
func (j *Journal) store(node string, r record) {
	text, err := json.Marshal(r)
	if err == nil && len(text) > MaxNodeBytes {
		r.cutTo(MaxNodeBytes)
		text = cluster.JSON(r)
	}
	if err == nil && j.table.Put(node, text) == nil {
		return
	}
	if j.table.Put(node, cluster.JSON(record{Since: r.latest(), Cut: true})) != nil {
		j.table.Delete(node)
	}
}

// sweep drops what has expired from a shard that is about to be written anyway.
// A node that is still on record keeps the time since which nothing has happened to it.
func (j *Journal) sweep(shard int) {
	if j.swept[shard] {
		return
	}
	j.swept[shard] = true
	for node := range j.table.SizesIn(shard) {
		r, found := j.load(node)
		expired := r.expire(j.clock)
		switch {
		case !found, len(r.Entries) == 0 && !r.Cut && !j.IsOnRecord(node):
			j.table.Expire(node)
		case expired:
			j.store(node, r)
		}
	}
}

// makeRoom first drops the nodes that the ledger has otherwise forgotten, since there is no end to them.
// Then the longest histories lose their oldest events, so that a busy node never costs a quieter one anything.
func (j *Journal) makeRoom(shard int, current string) {
	excess := j.table.BytesIn(shard) - (MaxShardBytes - roomAfterCut)
	sizes := j.table.SizesIn(shard)
	for _, node := range j.forgotten(sizes) {
		if excess > 0 && node != current {
			j.table.Delete(node)
			excess -= sizes[node]
			delete(sizes, node)
		}
	}
	for excess > 0 && len(sizes) > 0 {
		longest := slices.MaxFunc(slices.Collect(maps.Keys(sizes)), func(a, b string) int {
			return cmp.Or(cmp.Compare(sizes[a], sizes[b]), cmp.Compare(a, b))
		})
		r, _ := j.load(longest)
		if len(r.Entries) == 0 {
			j.table.Delete(longest)
			excess -= sizes[longest]
			delete(sizes, longest)
			continue
		}
		before := len(cluster.JSON(r))
		r.cutTo(before - 1)
		j.store(longest, r)
		saved := before - len(cluster.JSON(r))
		excess -= saved
		sizes[longest] -= saved
	}
}

// forgotten returns those of the nodes that have no other record, the longest quiet first.
func (j *Journal) forgotten(nodes map[string]int) []string {
	latest := map[string]seconds{}
	for node := range nodes {
		if !j.IsOnRecord(node) {
			r, _ := j.load(node)
			latest[node] = r.latest()
		}
	}
	return slices.SortedFunc(maps.Keys(latest), func(a, b string) int {
		return cmp.Or(cmp.Compare(latest[a], latest[b]), cmp.Compare(a, b))
	})
}
