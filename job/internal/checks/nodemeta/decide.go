package nodemeta

import (
	"slices"
)

// decision is what should happen to one node. Its lists are sorted by key, with the pending taint last.
type decision struct {
	// edits make up the patch.
	edits     []edit
	held      []heldEdit
	conflicts []conflict
	waiting   waitingRestores
	// renamed is set if the node lacks keys that it had under its old name, to be restored or not.
	renamed bool
	// left are the keys that the restore leaves off. Only the first decision on a restore has them.
	left []leftKey
	// unpatched is the record to store if the edits are not made, and patched if they are.
	unpatched, patched record
}

// decide plans one node in four steps. Each returns data, and changes neither its
// arguments nor the ledger.
//
// Invariants:
//   - One patch is enough: once the edits are made, deciding again gives none.
//   - A key changes only if it is restored, a rule declares or excludes it, or a loaded policy
//     gives it up. The pending taint is the one exception.
//   - A restore only adds keys. A value on the node beats the record, and a rule beats both.
//     Only a value that a person asks for from the history beats the node's.
//   - Each key of a restored Node is restored, named as left off, or sure to be written again.
//   - A hold or a conflict stops a policy's edit of one key. It stops no restore, and no other key.
//   - The unpatched record is true whether or not the patch is sent, so it may be stored first.
func decide(in nodeInput, holds holds) decision {
	// 1. The desired state: the node, the restore over it, and the rules over that.
	former := classifyFormerNodes(&in)
	rules := matchRules(in, former.restorable, holds)
	desired := desiredState(in, former.restorable, rules)

	// 2. The difference between the node and that state.
	diffs := difference(desired)

	// 3. Holds: the part of the difference that must wait.
	edits, held := holds.split(diffs)
	waiting := waitingRestores{
		awaitingProviderID: wouldRestore(in, former.awaitingProviderID, rules, holds, edits),
		identityChanged:    wouldRestore(in, former.identityChanged, rules, holds, edits),
		renamed:            wouldRestore(in, former.renamed, rules, holds, edits),
		overdue:            wouldRestore(in, former.overdue, rules, holds, edits),
	}
	taintEdits, taintHeld := holds.splitPendingTaint(in.node, held, waiting.reason(&in))

	// 4. The new record.
	left := stillLacking(former.restorable.left, in.node, edits)
	outcome := withoutHeld(desired, held)
	unpatched, patched := newRecords(&in, outcome, edits, former.restorable, left, former.stillWaiting(waiting))
	renamed := len(waiting.renamed) > 0 || len(stillLacking(former.renamed.left, in.node, edits)) > 0
	if !renamed {
		unpatched.settleEarlierName(former.renamed.snapshots)
		patched.settleEarlierName(former.renamed.snapshots)
	}
	patched.settleEarlierName(in.asked.borrowed)
	if !restoresKeys(edits) {
		unpatched.settleEarlierName(in.asked.borrowed)
	}

	return decision{
		edits:     slices.Concat(edits, taintEdits),
		held:      slices.Concat(held, taintHeld),
		conflicts: conflictsIn(desired),
		waiting:   waiting,
		renamed:   renamed,
		left:      left,
		unpatched: unpatched,
		patched:   patched,
	}
}

func restoresKeys(edits []edit) bool {
	return slices.ContainsFunc(edits, func(e edit) bool { return e.cause == causeRestored })
}

// previewEdits runs the first three steps, to learn what a restore and some rules would change.
func previewEdits(in nodeInput, restore restoreSet, rules matchedRules, holds holds) []edit {
	edits, _ := holds.split(difference(desiredState(in, restore, rules)))
	return edits
}

// wouldRestore lists what a restore that is not allowed yet would add to the edits.
func wouldRestore(in nodeInput, restore restoreSet, rules matchedRules, holds holds, edits []edit) []edit {
	if len(restore.keys) == 0 {
		return nil
	}
	after := keysAfter(in.node, edits)
	return where(previewEdits(in, restore, rules, holds), func(e edit) bool {
		return e.cause == causeRestored && !after.has(e.key)
	})
}

// isQuiet reports whether there is nothing to patch and nothing to report.
func (d *decision) isQuiet() bool {
	waiting := len(d.waiting.awaitingProviderID) + len(d.waiting.identityChanged)
	return !d.renamed && len(d.edits)+len(d.held)+len(d.conflicts)+len(d.left)+waiting == 0
}
