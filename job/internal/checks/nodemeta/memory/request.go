package memory

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// Request is a restore that a person asks for.
type Request struct {
	// Nodes get their records back, unless From or At says what else they get. Only one that is
	// named in full gets it whatever its identity. Node stands for a list of one name.
	Nodes glob.List
	Node  string
	// From is an earlier name of Node.
	From string
	// At is when the nodes had the keys to put back.
	At   config.Moment
	Keys KeyChoice
}

func (r Request) patterns() glob.List {
	if r.Node != "" {
		return glob.List{glob.Pattern(r.Node)}
	}
	return r.Nodes
}

// KeyChoice is the names of the keys that a person wants back. An empty one has every key.
type KeyChoice glob.List

func (c KeyChoice) has(key nodekey.Key) bool { return len(c) == 0 || glob.List(c).Match(key.Name) }

// split returns a snapshot with only the chosen keys, and one with only the others.
func (c KeyChoice) split(s Snapshot) (chosen, rest Snapshot) {
	if len(c) == 0 {
		return s, Snapshot{}
	}
	return s.only(c.has), s.only(func(key nodekey.Key) bool { return !c.has(key) })
}

// only returns the snapshot with some of its keys. What earlier restores left off stays if any of it is wanted.
func (s *Snapshot) only(wanted func(nodekey.Key) bool) Snapshot {
	part := *s
	part.Kept, part.Left = maps.Clone(s.Kept), maps.Clone(s.Left)
	unwanted := func(key nodekey.Key, _ string) bool { return !wanted(key) }
	maps.DeleteFunc(part.Kept, unwanted)
	maps.DeleteFunc(part.Left, unwanted)
	if s.LeftOff != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(s.LeftOff.Keys)), wanted) {
		part.LeftOff = nil
	}
	return part
}

// asked is what a run is to do for one node, beyond the usual.
type asked struct {
	// onlyRecord leaves every restore to another run.
	onlyRecord bool
	// force asks for the record, and byName vouches for the machine.
	force, byName bool
	keys          KeyChoice
	// borrowed is what is on record under the earlier name, or in a backup.
	borrowed []Snapshot
	// earlier are the values, from the history or a backup, that beat the node's own.
	earlier    nodekey.Values
	fromBackup bool
}

// readRequest fails if a name, or all that a glob matches, cannot be served. Other matches get a warning.
func (m *Memory) readRequest() error {
	for _, pattern := range m.request.patterns() {
		names := m.namesFor(pattern)
		if len(names) == 0 {
			return check.BadInput(fmt.Errorf("%q matches no node", pattern))
		}
		var errs []error
		for _, name := range names {
			a, err := m.readRequestFor(name)
			if err != nil {
				errs = append(errs, err)
				continue
			}
			m.asked[name] = a
		}
		if len(errs) == len(names) {
			return errs[0]
		}
		for _, err := range errs {
			m.RequestWarnings = append(m.RequestWarnings, report.Notice{Code: report.NoticeNothingToRestore, Message: err.Error()})
		}
	}
	return nil
}

func (m *Memory) namesFor(pattern glob.Pattern) (names []string) {
	if pattern.IsLiteral() {
		return []string{string(pattern)}
	}
	for _, node := range m.nodes {
		if pattern.Match(node.Name) {
			names = append(names, node.Name)
		}
	}
	return names
}

func (m *Memory) readRequestFor(name string) (a asked, err error) {
	request := m.request
	a.keys = request.Keys
	node := m.nodes.Find(name)
	stored, err := m.recordOf(name)
	switch {
	case node != nil && request.From != "" && m.ledger.Readable(name):
		a.borrowed, err = m.keysUnderOldName(node) // no run need have seen the new name
	case err != nil:
	case node == nil:
		err = check.BadInput(errors.New(text.Command("node %s has a record, but is not registered; restore it once its kubelet has joined, "+
			"or if it has joined under another name, run nodemend restore NEW --from %[1]s", name)))
	case request.At.IsSet():
		a.earlier, err = m.readHistory(node, stored, request.At.From(m.now))
	default:
		a.force = true
		a.byName = slices.Contains(request.patterns(), glob.Pattern(name))
	}
	return a, err
}

func (m *Memory) readHistory(node *cluster.Node, stored Record, at time.Time) (nodekey.Values, error) {
	earlier, err := m.journal.KeysAt(node.Name, stored.Kept, at)
	if err != nil {
		return nil, check.BadInput(err)
	}
	// The history does not know of a machine that has come since the last run.
	if m.isNewMachine(node, &stored) {
		return nil, check.BadInput(fmt.Errorf("%w: another machine may have had the name of node %s then", history.ErrOutOfReach, node.Name))
	}
	maps.DeleteFunc(earlier, func(key nodekey.Key, _ string) bool { return !m.request.Keys.has(key) })
	var left []LeftKey
	for _, key := range m.journal.TooLongAt(node.Name, at) {
		if m.request.Keys.has(key) {
			left = append(left, LeftKey{key: key, why: "its value was too long for the history"})
		}
	}
	if len(left) > 0 {
		m.RequestWarnings = append(m.RequestWarnings, NotRestoredWarning(node.Name, left))
	}
	return earlier, nil
}

// isNewMachine reports whether the record is of an earlier Node, which nothing shows to be the same machine.
func (m *Memory) isNewMachine(node *cluster.Node, stored *Record) bool {
	return stored.UID != "" && !m.remember.ByName && !sameMachine(stored.Snapshot, machineOf(node, false))
}

// keysUnderOldName returns the Nodes of one machine: the node's own, or else the last that had the name.
func (m *Memory) keysUnderOldName(node *cluster.Node) ([]Snapshot, error) {
	oldName := m.request.From
	old, err := m.recordOf(oldName)
	if err != nil {
		return nil, err
	}
	other := m.nodes.Find(oldName)
	ours := old.ofMachine(machineOf(node, false))
	switch {
	case other != nil && reports(other):
		// Two machines may have swapped their names.
		ours = slices.DeleteFunc(ours, func(s Snapshot) bool { return s.UID == other.UID })
	case len(ours) == 0:
		ours = old.ofMachine(old.Snapshot)
	}
	if other == node || len(ours) == 0 {
		return nil, check.BadInput(errors.New(text.Command("--from: node %s is registered and reporting, so its keys are its own; "+
			"if its machine is now %s, first delete the old Node: kubectl delete node %[1]s", oldName, node.Name)))
	}
	for i := range ours {
		ours[i], _ = m.request.Keys.split(ours[i])
	}
	return ours, nil
}

// FinishMove takes the keys that the node has got out of the record under its old name. Other machines' stay.
func (m *Memory) FinishMove(node string) {
	from, moved := m.request.From, m.asked[node].borrowed
	if from == "" || len(moved) == 0 || m.nodes.Find(from) != nil {
		return
	}
	r, _ := m.records.Get(from)
	all := r.snapshots()
	for i, s := range all {
		if slices.ContainsFunc(moved, func(other Snapshot) bool { return other.UID == s.UID }) {
			all[i] = s.only(func(key nodekey.Key) bool { return !m.request.Keys.has(key) })
		}
	}
	r.Snapshot = all[0]
	r.Former = slices.DeleteFunc(all[1:], func(s Snapshot) bool { return s.isEmpty() })
	if r.isEmpty() && len(r.Former) == 0 {
		m.records.Delete(from)
		return
	}
	_ = m.records.Put(from, r) // it is no larger than what is stored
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
	case d.Unpatched.LeftOff != nil && len(d.Unpatched.LeftOff.Keys) > 0:
		why = "these keys were left off: " + describeLeft(d.Unpatched.LeftOff.explain(in.filter)) + "; " + howToBringBack(name)
	case len(in.Record.Former) > 0 || len(in.asked.borrowed) > 0:
		why = "it has every key on record that is to be restored, or the record is older than keepFor"
	case in.filter.Disabled:
		why = "remember.enabled is false, so nothing is recorded"
	default:
		why = text.Command("no earlier Node of that name awaits a restore; for a key that was removed, run nodemend restore %s --at TIME, "+
			"and for a machine that had another name, add --from OLD", name)
	}
	if len(in.asked.keys) > 0 {
		why += "; only the keys that --key matches were considered"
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

// IsNamed reports whether a person has asked for a restore of the node by its full name.
func (m *Memory) IsNamed(node string) bool {
	return slices.Contains(m.request.patterns(), glob.Pattern(node))
}

// AsksForHistory reports whether the node is to get keys from its history.
func (in *Input) AsksForHistory() bool { return len(in.asked.earlier) > 0 }

// AsksForBackup reports whether the node is to get keys that a backup has of this very Node.
func (in *Input) AsksForBackup() bool { return in.asked.fromBackup }

// OnlyRecord makes the input one from which nothing is restored or enforced, and nothing that waits is used up.
func (in *Input) OnlyRecord() {
	in.asked = asked{onlyRecord: true}
	in.policies = nil
}
