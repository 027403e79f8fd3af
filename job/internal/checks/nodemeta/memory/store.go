package memory

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxSpareBytes bounds each spare part of a record, so that only labels, taints and claims can make it large.
const maxSpareBytes = 64 << 10

// sparePart is something that a record can do without.
type sparePart struct {
	// loss says what follows if it is dropped.
	loss string
	// drop returns the snapshot without the part, and the bytes of the part's names and values.
	drop func(Snapshot) (Snapshot, int)
}

// spareParts are in the order in which they are given up.
var spareParts = []sparePart{
	{"the keys that a restore leaves off would not be named", withoutLeftKeys},
	{"its annotations would not be restored", withoutAnnotations},
}

// store saves as much of a record as fits, and reports the rest. What is stored then
// differs from the record, so the next run comes here again.
func (m *Memory) store(node *cluster.Node, r Record) (p check.Plan) {
	losses, err := m.putWithinRoom(node.Name, r)
	if errors.Is(err, ledger.ErrTooLarge) { // the run reports a damaged shard
		// An outdated record would bring back keys that have been removed since.
		bare := r
		bare.dropKeys()
		_ = m.records.Put(node.Name, bare) // if not even that fits, what is stored is no larger

		if essential, _ := withoutAnnotations(r.Snapshot); len(essential.Kept)+len(essential.Claims) > 0 {
			p.Findings = []report.Finding{notRecordedFinding(node, err)}
			return p
		}
	}
	if len(losses) > 0 {
		p.Warnings = []report.Notice{{Code: report.NoticeRecordTooLarge, Message: fmt.Sprintf(
			"the record of %s is %v, so %s; narrow remember.annotations, or remove keys from the node", node.Name, ledger.ErrTooLarge, text.List(losses))}}
	}
	return p
}

func notRecordedFinding(node *cluster.Node, cause error) report.Finding {
	verdict := check.Manual(report.ReasonLedgerFull,
		text.Command("put the labels that need not be restored into remember.ignore, or remove them from the nodes; nodemend export %s prints the node's keys", node.Name))
	verdict.Detail = cause.Error()
	return verdict.On(check.About(node.Ref(), report.CheckNodeMetadata, report.CodeNotRecorded, node.Name, "its labels and taints are not on record, so a rebuild would lose them"))
}

// StoreIntent fails if the record does not fit, since a patch must not be sent without it.
// It never gives up labels or taints that are on record.
func (m *Memory) StoreIntent(name string, r Record) error {
	_, err := m.putWithinRoom(name, r)
	if !errors.Is(err, ledger.ErrTooLarge) {
		return err
	}
	if stored, _ := m.records.Get(name); len(stored.Kept) > 0 {
		return err
	}
	r.dropKeys()
	return m.records.Put(name, r)
}

// putWithinRoom gives up the spare parts that are too large, and then others until the record fits.
func (m *Memory) putWithinRoom(name string, r Record) (losses []string, err error) {
	giveUp := func(part sparePart, aboveBytes int) {
		if smaller, bytes := r.without(part); bytes > aboveBytes {
			r = smaller
			losses = append(losses, part.loss)
		}
	}
	for _, part := range spareParts {
		giveUp(part, maxSpareBytes)
	}
	err = m.records.Put(name, r)
	for _, part := range spareParts {
		if errors.Is(err, ledger.ErrTooLarge) {
			giveUp(part, 0)
			err = m.records.Put(name, r)
		}
	}
	return losses, err
}

// without drops the part from the latest Node and from the former ones. bytes is the most that any had of it.
func (r *Record) without(part sparePart) (smaller Record, bytes int) {
	smaller = *r
	smaller.Snapshot, bytes = part.drop(r.Snapshot)
	smaller.Former = slices.Clone(r.Former)
	for i, former := range r.Former {
		var dropped int
		smaller.Former[i], dropped = part.drop(former)
		bytes = max(bytes, dropped)
	}
	return smaller, bytes
}

// withoutLeftKeys keeps the node's own taints, whose writers could not be found out again.
func withoutLeftKeys(s Snapshot) (Snapshot, int) {
	bytes := s.dropFrom(&s.Left, func(key nodekey.Key) bool { return key.Field != report.FieldTaint })
	if s.LeftOff != nil {
		for key, value := range s.LeftOff.Keys {
			bytes += len(key.Name) + len(value)
		}
		for key, why := range s.LeftOff.Missed {
			bytes += len(key.Name) + len(why)
		}
		s.LeftOff = nil
	}
	return s, bytes
}

func withoutAnnotations(s Snapshot) (Snapshot, int) {
	bytes := s.dropFrom(&s.Kept, func(key nodekey.Key) bool { return key.Field == report.FieldAnnotation })
	return s, bytes
}

// dropFrom removes the chosen keys, and their writers. It copies the maps, which other records share.
func (s *Snapshot) dropFrom(values *nodekey.Values, chosen func(nodekey.Key) bool) (bytes int) {
	all := *values
	*values = maps.Clone(all)
	s.Others = maps.Clone(s.Others)
	for key, value := range all {
		if chosen(key) {
			bytes += len(key.Name) + len(value)
			delete(*values, key)
			delete(s.Others, key)
		}
	}
	return bytes
}
