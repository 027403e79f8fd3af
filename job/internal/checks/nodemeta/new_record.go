package nodemeta

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// withoutHeld returns the state that the patch will reach: a key whose edit is held stays as restored.
func withoutHeld(desired []desiredKey, held []heldEdit) []desiredKey {
	if len(held) == 0 {
		return desired
	}
	isHeld := map[nodekey.Key]bool{}
	for _, e := range held {
		isHeld[e.key] = true
	}
	outcome := slices.Clone(desired)
	for i, d := range outcome {
		if isHeld[d.key] {
			outcome[i].target = target{keyState: d.restored}
		}
	}
	return outcome
}

// newRecords returns the node's record without the patch and with it. restore is what the patch
// restores, left what that leaves off, and waiting the former Nodes that it does not restore from.
//
// Invariants:
//   - The unpatched record claims no value that the patch has yet to write.
//   - A key of a former Node leaves the record only once the node has it, or it has been named.
func newRecords(in *nodeInput, outcome []desiredKey, edits []edit, restore restoreSet, left []leftKey, waiting []nodeSnapshot) (unpatched, patched record) {
	unpatched = in.record
	unpatched.Cloned = in.kin.cloned
	unpatched.ownership = ownershipWithoutPatch(in.record.ownership, outcome)
	unpatched.recordKeys(in, in.live, nil)
	unpatched.LeftOff = newLeftOff(in, restore.snapshots, left, in.live)
	unpatched.Former = waiting
	if len(edits) == 0 {
		return unpatched, unpatched
	}

	after := keysAfter(in.node, edits)
	patched = unpatched
	patched.ownership = ownershipWithPatch(in.record.ownership, outcome)
	patched.recordKeys(in, after, patched.Claims)
	patched.LeftOff = newLeftOff(in, restore.snapshots, left, after)

	unpatched.Former = newestFirst(slices.Concat(restore.unfinished(in), waiting))
	return unpatched, patched
}

func ownershipWithPatch(before ownership, outcome []desiredKey) ownership {
	after := before.clone()
	for _, d := range outcome {
		after.setTarget(d.key, d.target)
	}
	return after
}

func ownershipWithoutPatch(before ownership, outcome []desiredKey) ownership {
	alters := func(d desiredKey) bool {
		recorded := before.Claims[d.key]
		return d.target.claim != recorded || d.current.claim != recorded || d.target.once
	}
	if !slices.ContainsFunc(outcome, alters) {
		return before
	}
	after := before.clone()
	for _, d := range outcome {
		if ptr.Equal(d.current.value, d.target.value) {
			after.setTarget(d.key, d.target) // it needs no write, so it is true already
		} else {
			after.setClaim(d.key, d.current.claim)
		}
	}
	return after
}

func (o *ownership) setTarget(key nodekey.Key, t target) {
	o.setClaim(key, t.claim)
	if t.once {
		o.markOnce(key)
	}
}

const addedInDrain = "it was added while the node was cordoned, as a drain does"

// recordKeys sorts the values by their fate. A rebuild usually starts with a drain,
// so a taint that appears under a cordon is left off, unless a rule set it.
func (s *nodeSnapshot) recordKeys(in *nodeInput, values nodeKeys, claims map[nodekey.Key]*claim) {
	s.dropKeys()
	if in.filter.Disabled {
		return
	}
	s.Complete = true
	// These stay on the stack for a node with few such keys.
	kept, left := nodekey.Values{}, nodekey.Values{}
	by := map[nodekey.Key]nodekey.Writer{}
	draining := in.node.Unschedulable && !in.filter.Cordon && in.stored.UID == in.node.UID
	values.each(func(key nodekey.Key, value string) {
		isTaint := key.Field == report.FieldTaint
		name := in.writerOf(key, value)
		f := in.filter.fateAsRecorded(&in.record.nodeSnapshot, key, name)
		byDrain := draining && isTaint && claims[key] == nil && !in.record.knows(key) && !in.filter.includes(key) && name != nodekey.OnRequest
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
	s.Kept = copyUnlessSame(kept, in.record.Kept)
	s.Left = copyUnlessSame(left, in.record.Left)
	slices.SortFunc(s.OtherTaints, nodekey.Compare)
	s.writers = newWriters(by)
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
