package memory

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// Save stores a node's record, and puts how it differs from the last into the history. Both are in
// one shard, so neither is saved without the other. patched says that nodemend made the difference.
func (m *Memory) Save(node *cluster.Node, r Record, patched bool) check.Plan {
	before, _ := m.records.Get(node.Name)
	// An annotation may be new to the record, and hold an address that the node lost earlier.
	moves, _ := ledger.Open[address.Record](m.ledger, address.Section).Get(node.Name)
	r.noteAddresses(moves.Lost(node))
	p := m.store(node, r)
	after, _ := m.records.Get(node.Name)
	by := func(key nodekey.Key) nodekey.Writer {
		switch {
		case patched:
			return nodekey.Self
		case !has(after.Kept, key):
			return "" // a removal leaves no trace
		case key.Field == report.FieldTaint:
			return after.writerOf(key)
		}
		return node.WriterOf(key)
	}
	if events := eventsBetween(&before.Snapshot, &after.Snapshot, by); len(events) > 0 {
		m.journal.Add(node.Name, events...)
	}
	return p
}

func eventsBetween(before, after *Snapshot, by func(nodekey.Key) nodekey.Writer) (events []history.Event) {
	if !after.Complete {
		return nil
	}
	sameNode := before.UID == after.UID
	if !before.Complete {
		events = append(events, history.Event{Kind: history.FirstSeen})
	}
	if before.UID != "" && !sameNode {
		events = append(events, history.Event{Kind: history.Rebuild})
	}

	keys := slices.Collect(maps.Keys(before.Kept))
	if before.Complete { // otherwise a key that is new to the record may be old on the node
		keys = slices.AppendSeq(keys, maps.Keys(after.Kept))
	}
	slices.SortFunc(keys, nodekey.Compare)
	for _, key := range slices.Compact(keys) {
		from, to := lookup(before.Kept, key), lookup(after.Kept, key)
		// A key that starts or stops being remembered has not changed on the node.
		onlyReclassed := sameNode && (from == nil && before.leaves(key, *to) || to == nil && after.leaves(key, *from))
		if !ptr.Equal(from, to) && !onlyReclassed {
			events = append(events, history.Event{Kind: history.Change, Key: key, From: from, To: to, By: by(key)})
		}
	}
	return events
}

// leaves reports whether the Node had the key, not to be restored, and as far as is known with that value.
func (s *Snapshot) leaves(key nodekey.Key, value string) bool {
	return holdsValue(s.Left, key, value) || has(s.Left, key) && !hasValue(key)
}

// noteLeftOff puts the keys that a restore leaves off into the history.
func (m *Memory) noteLeftOff(node string, left []LeftKey) {
	var events []history.Event
	for _, l := range left {
		event := history.Event{Kind: history.NotRestored, Key: l.key, By: l.by, Detail: l.why}
		if hasValue(l.key) {
			event.From = &l.value
		}
		events = append(events, event)
	}
	m.journal.Add(node, events...)
}
