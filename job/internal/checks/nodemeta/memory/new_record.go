package memory

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// NextRecords is what a node's record becomes.
type NextRecords struct {
	// Unpatched is the record to store if the edits are not made, and Patched if they are.
	Unpatched, Patched Record
	// Restores is set if the edits bring a key back.
	Restores bool
	// Left are the keys that the restore leaves off. Only the first decision on a restore has them.
	Left []LeftKey
	// Renamed is set if the node lacks keys that it had under its old name, to be restored or not.
	Renamed bool
	// Applied are the restored keys whose writer may use server-side apply.
	Applied []nodekey.Key
}

// RecordsAfter returns the records that go with these edits. outcome is the state that they reach.
func (in *Input) RecordsAfter(edits []rules.Edit, outcome []rules.DesiredKey, former FormerNodes, waiting WaitingRestores) NextRecords {
	next := NextRecords{
		Restores: slices.ContainsFunc(edits, func(e rules.Edit) bool { return e.Cause == rules.CauseRestored }),
		Left:     slices.DeleteFunc(stillLacking(former.Restorable.left, in.Node, edits), in.Record.LeftOff.hasNamed),
		Renamed:  len(waiting.Renamed) > 0 || len(stillLacking(former.Renamed.left, in.Node, edits)) > 0,
	}
	next.Unpatched, next.Patched = newRecords(in, outcome, edits, former.Restorable, next.Left, former.stillWaiting(waiting))
	for _, e := range edits {
		if e.Cause == rules.CauseRestored && next.Patched.Claims[e.Key] == nil && next.Patched.writerOf(e.Key).MayApply() {
			next.Applied = append(next.Applied, e.Key)
		}
	}
	if !next.Renamed {
		next.Unpatched.settleEarlierName(former.Renamed.snapshots)
		next.Patched.settleEarlierName(former.Renamed.snapshots)
	}
	next.Patched.settleEarlierName(in.asked.borrowed)
	if !next.Restores {
		next.Unpatched.settleEarlierName(in.asked.borrowed)
	}
	return next
}

// newRecords returns the node's record without the patch and with it. restore is what the patch
// restores, left what that leaves off, and waiting the former Nodes that it does not restore from.
//
// Invariants:
//   - The unpatched record claims no value that the patch has yet to write.
//   - A key of a former Node leaves the record only once the node has it, or it has been named.
func newRecords(in *Input, outcome []rules.DesiredKey, edits []rules.Edit, restore RestoreSet, left []LeftKey, waiting []Snapshot) (unpatched, patched Record) {
	unpatched = in.Record
	unpatched.Cloned = in.kin.cloned
	unpatched.SeenRenamed = in.Record.SeenRenamed || in.kin.oldName != ""
	unpatched.Ownership = rules.OwnershipWithoutPatch(in.Record.Ownership, outcome)
	unpatched.recordKeys(in, in.live, nil)
	unpatched.LeftOff = newLeftOff(in, restore.snapshots, left, in.live)
	unpatched.Former = waiting
	if len(edits) == 0 {
		return unpatched, unpatched
	}

	after := rules.KeysAfter(in.Node, edits)
	patched = unpatched
	patched.Ownership = rules.OwnershipWithPatch(in.Record.Ownership, outcome)
	patched.recordKeys(in, after, patched.Claims)
	patched.LeftOff = newLeftOff(in, restore.snapshots, left, after)

	unpatched.Former = newestFirst(slices.Concat(restore.unfinished(in), waiting))
	return unpatched, patched
}

const addedInDrain = "it was added while the node was cordoned, as a drain does"

// recordKeys sorts the values by their fate. A rebuild usually starts with a drain,
// so a taint that appears under a cordon is left off, unless a rule set it.
func (s *Snapshot) recordKeys(in *Input, values rules.Keys, claims map[nodekey.Key]*rules.Claim) {
	s.dropKeys()
	if in.filter.Disabled {
		return
	}
	s.Complete = true
	// These stay on the stack for a node with few such keys.
	kept, left := nodekey.Values{}, nodekey.Values{}
	by := map[nodekey.Key]nodekey.Writer{}
	draining := in.Node.Unschedulable && !in.filter.Cordon && in.stored.UID == in.Node.UID
	values.Each(func(key nodekey.Key, value string) {
		isTaint := key.Field == report.FieldTaint
		name := in.writerOf(key, value)
		f := in.fateOnNode(key, value, name)
		byDrain := draining && isTaint && claims[key] == nil && !in.Record.knows(key) && !in.filter.includes(key) && name != nodekey.OnRequest
		switch {
		case f.restored() && !byDrain:
			kept[key] = value
			by[key] = name
		case !f.rewritten && key.Field == report.FieldAnnotation:
			left[key] = ""
			by[key] = name
		case !f.rewritten:
			left[key] = value
			by[key] = name
		case isTaint && !followsCondition(key):
			s.OtherTaints = append(s.OtherTaints, key)
		}
	})
	s.Kept = copyUnlessSame(kept, in.Record.Kept)
	s.Left = copyUnlessSame(left, in.Record.Left)
	slices.SortFunc(s.OtherTaints, nodekey.Compare)
	s.writers = newWriters(by)
	s.noteAddresses(in.Record.Addresses, in.Node.InternalIPs, in.Node.ExternalIPs)
}

// copyUnlessSame returns the recorded map if it has those values, as it does in most runs.
func copyUnlessSame(values, recorded nodekey.Values) nodekey.Values {
	if maps.Equal(values, recorded) {
		return recorded
	}
	copied := make(nodekey.Values, len(values))
	maps.Copy(copied, values)
	return copied
}
