package address

import (
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

// Section holds a [Record] for each node.
const Section ledger.Section = "addresses"

// keepAbsentFor lets a Node be deleted and register again under a new address, and still show as moved.
const keepAbsentFor = time.Hour

// Tracker keeps the ledger's records up to date for one pass.
type Tracker struct {
	ledger *ledger.Ledger
	table  ledger.Table[Record]
	now    time.Time
	// clock times the records of absent nodes.
	clock ledger.Clock
	// previous holds the last run's addresses of the nodes that have changed since.
	previous   map[string]Set
	moves      map[string]Move
	departures []Departure
	newRanges  []NewRange

	watcher Watcher
}

// Watcher adds what it knows of pods to the records, in the same step in which they learn of their nodes.
type Watcher interface {
	// SeeNode is called for each node that has an address.
	SeeNode(*cluster.Node, *Record)
	// HasPodsOn keeps the record of a Node that is gone, since pods can outlast it.
	HasPodsOn(node string) bool
}

// NewTracker takes a time that the API server has lately written into an object, and the clock by which records expire.
func NewTracker(l *ledger.Ledger, now time.Time, clock ledger.Clock) *Tracker {
	return &Tracker{
		ledger: l, table: ledger.Open[Record](l, Section), now: now, clock: clock,
		previous: map[string]Set{}, moves: map[string]Move{},
	}
}

// Watch must come before the nodes are listed.
func (t *Tracker) Watch(watcher Watcher) { t.watcher = watcher }

// Update brings the records up to the list of all nodes, once in a pass.
// It returns the first error of a record that could not be stored.
func (t *Tracker) Update(nodes cluster.NodeList) error {
	t.ledger.UseNodes(func(name string) bool { return nodes.Find(name) != nil })
	err := t.updatePresent(nodes)
	t.updateAbsent(nodes)
	return err
}

func (t *Tracker) updatePresent(nodes cluster.NodeList) (firstErr error) {
	var stored, unstored []string
	for _, node := range nodes {
		record, _ := t.table.Get(node.Name)
		if !t.ledger.Readable(node.Name) {
			unstored = append(unstored, node.Name) // it may move before the shard is repaired
			continue
		}
		outdated := t.table.Outdated(node.Name)
		previous, held := record.Addresses, record.held()
		record.advance(node, t.now, t.clock.Now, outdated)
		moved := len(held) > 0 && !slices.Equal(held, record.held())
		if moved || len(record.left) > 0 {
			t.previous[node.Name] = previous.With(record.left.Without(record.PastExternal.ofRank(rankOwn)))
		}
		if t.watcher != nil && len(Of(node)) > 0 {
			t.watcher.SeeNode(node, &record)
		}
		t.noteNews(node, &record, held)
		if !record.changed {
			continue
		}

		err := t.table.Put(node.Name, record)
		if firstErr == nil {
			firstErr = err
		}
		switch {
		case !moved && !outdated:
		case err != nil:
			unstored = append(unstored, node.Name)
		default:
			stored = append(stored, node.Name)
		}
	}
	// Nodes share shards, so this waits until each has been asked about.
	for _, name := range stored {
		t.table.CountChange(name)
	}
	for _, name := range unstored {
		t.table.CountLostChange(name)
	}
	return firstErr
}

// noteNews takes the addresses that the node had in the last run.
func (t *Tracker) noteNews(node *cluster.Node, record *Record, held Set) {
	if record.Move != nil {
		move := Move{Lost: record.Lost(node), At: record.Move.At, Left: record.left, Rebooted: record.mayHaveRebooted}
		if move.IsNew() {
			move.From = held.With(move.Left)
		}
		t.moves[node.Name] = move
	}
	if record.departure != nil {
		t.departures = append(t.departures, *record.departure)
	}
	if len(record.previousRanges) > 0 {
		t.newRanges = append(t.newRanges, NewRange{Node: node, Previous: record.previousRanges})
	}
}

func (t *Tracker) updateAbsent(nodes cluster.NodeList) {
	for _, name := range t.table.NamesWhere(func(name string) bool { return nodes.Find(name) == nil }) {
		record, _ := t.table.Get(name)
		if record.depart() && t.table.Put(name, record) == nil {
			t.departures = append(t.departures, Departure{Node: name, Lost: record.takenAway()})
		}
		if t.watcher != nil && t.watcher.HasPodsOn(name) {
			continue
		}
		switch {
		case record.GoneAt.IsZero():
			// The pods go with their Node, and are most of the record.
			record.GoneAt = t.clock.Stamp()
			if t.watcher != nil {
				record.Pods = nil
				record.Containers = nil
			}
			_ = t.table.Put(name, record) // if it does not fit, the next run tries again
		case t.clock.Passed(keepAbsentFor, record.GoneAt):
			t.table.Expire(name)
		}
	}
}

// Move tells of a node that has ever moved. It follows [Tracker.Update].
func (t *Tracker) Move(node string) (move Move, moved bool) {
	move, moved = t.moves[node]
	return move, moved
}

// Departures follows [Tracker.Update].
func (t *Tracker) Departures() []Departure { return t.departures }

// NewRanges follows [Tracker.Update].
func (t *Tracker) NewRanges() []NewRange { return t.newRanges }

// Record returns a copy of a node's record, which is empty if there is none.
func (t *Tracker) Record(node string) *Record {
	record, _ := t.table.Get(node)
	return &record
}

// Previous returns the addresses that the node had in the last run, with those that were only missing then and are lost now.
func (t *Tracker) Previous(node *cluster.Node) Set {
	if previous, changed := t.previous[node.Name]; changed {
		return previous
	}
	return Of(node)
}
