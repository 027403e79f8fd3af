package memory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// Request is a restore that a person asks for.
type Request struct {
	// Node gets its record back whatever its identity, unless From or At says what else it gets.
	Node string
	// From is an earlier name of the node.
	From string
	// At is when the node had the keys to put back.
	At config.Moment
}

// asked is a request, as the planning of its node needs it.
type asked struct {
	force bool
	// borrowed is what is on record under the earlier name.
	borrowed []Snapshot
	// earlier are the keys from the history.
	earlier nodekey.Values
}

func (m *Memory) readRequest() (err error) {
	request := m.request
	if request.Node == "" {
		return nil
	}
	node := m.nodes.Find(request.Node)
	stored, err := m.recordOf(request.Node)
	switch {
	case node != nil && request.From != "" && m.ledger.Readable(node.Name):
		m.asked.borrowed, err = m.keysUnderOldName(node, request.From) // no run need have seen the new name
	case err != nil:
	case node == nil:
		err = check.BadInput(errors.New(text.Command("node %s has a record, but is not registered; restore it once its kubelet has joined, "+
			"or if it has joined under another name, run nodemend restore NEW --from %[1]s", request.Node)))
	case request.At.IsSet():
		err = m.readHistory(node.Name, stored.Kept, request.At.From(m.now))
	default:
		m.asked.force = true
	}
	return err
}

func (m *Memory) readHistory(node string, kept nodekey.Values, at time.Time) (err error) {
	m.asked.earlier, err = m.journal.KeysAt(node, kept, at)
	if err != nil {
		return check.BadInput(err)
	}
	var left []LeftKey
	for _, key := range m.journal.TooLongAt(node, at) {
		left = append(left, LeftKey{key: key, why: "its value was too long for the history"})
	}
	if len(left) > 0 {
		m.RequestWarnings = []report.Notice{NotRestoredWarning(node, left)}
	}
	return nil
}

func (m *Memory) keysUnderOldName(node *cluster.Node, oldName string) ([]Snapshot, error) {
	old, err := m.recordOf(oldName)
	if err != nil {
		return nil, err
	}
	other := m.nodes.Find(oldName)
	if other == nil || other != node && !reports(other) {
		return old.snapshots(), nil
	}
	// Two machines may have swapped their names.
	uuid := machineUUID(node.SystemUUID)
	ours := slices.DeleteFunc(refreshRecord(old, other, rules.KeysOf(&cluster.Node{}), m.clock).Former, func(s Snapshot) bool { return machineUUID(s.SystemUUID) != uuid })
	if other == node || uuid == "" || len(ours) == 0 {
		return nil, check.BadInput(errors.New(text.Command("--from: node %s is registered and reporting, so its keys are its own; "+
			"if its machine is now %s, first delete the old Node: kubectl delete node %[1]s", oldName, node.Name)))
	}
	return ours, nil
}

// FinishMove drops the record under the old name, once the node has its keys.
func (m *Memory) FinishMove(node string) {
	if from := m.request.From; node == m.request.Node && from != "" && m.nodes.Find(from) == nil {
		m.records.Delete(from)
	}
}

// NothingToRestore says why a request changes nothing.
func (m *Memory) NothingToRestore(in *Input, d *NextRecords) report.Notice {
	name := in.Node.Name
	var why string
	switch {
	case m.request.At.IsSet():
		why = "it has every remembered key that it had at " + m.request.At.From(m.now).UTC().Format(time.RFC3339) + ", except any that a rule decides or a warning names"
	case d.Renamed:
		why = text.Command("its keys are on record under its old name; run nodemend restore %s --from %s", name, in.kin.oldName)
	case d.Unpatched.LeftOff != nil:
		why = "these keys were left off: " + describeLeft(d.Unpatched.LeftOff.explain(in.filter)) + "; " + howToBringBack(name)
	case len(in.Record.Former) > 0 || len(in.asked.borrowed) > 0:
		why = "it has every key on record that is to be restored, or the record is older than keepFor"
	case in.filter.Disabled:
		why = "remember.enabled is false, so nothing is recorded"
	default:
		why = text.Command("no earlier Node of that name awaits a restore; for a key that was removed, run nodemend restore %s --at TIME, "+
			"and for a machine that had another name, add --from OLD", name)
	}
	return report.Notice{Code: report.NoticeNothingToRestore, Message: fmt.Sprintf("nothing is restored to node %s: %s", name, why)}
}

func (l *leftOff) explain(filter keyFilter) (left []LeftKey) {
	for _, key := range slices.SortedFunc(maps.Keys(l.Keys), nodekey.Compare) {
		why := filter.fateOf(key, l.writerOf(key)).whyLeftOff
		if why == "" {
			why = notRememberedThen
		}
		left = append(left, LeftKey{key: key, why: why})
	}
	return left
}

// IsAsked reports whether a person has asked for a restore of the node.
func (m *Memory) IsAsked(node string) bool { return node == m.request.Node }

// AsksForHistory reports whether the node is to get keys from its history.
func (in *Input) AsksForHistory() bool { return len(in.asked.earlier) > 0 }
