package nodemeta

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
)

// decision is what should happen to one node. Its lists are sorted by key, with the pending taint last.
type decision struct {
	// edits make up the patch.
	edits     []rules.Edit
	held      []rules.HeldEdit
	conflicts []rules.Conflict
	waiting   memory.WaitingRestores
	memory.NextRecords
}

// decide plans one node in three steps. Each returns data, and changes neither its
// arguments nor the ledger.
//
// Invariants:
//   - One patch is enough: once the edits are made, deciding again gives none.
//   - A key changes only if it is restored, a rule declares or excludes it, or a loaded policy
//     gives it up. The pending taint is the one exception.
//   - A restore only adds keys. A value on the node beats the record, and a rule beats both.
//     Only a value that a person asks for from the history beats the node's.
//   - Each key of a restored Node is restored, named as left off, or sure to be written again.
//   - The brake stops every edit of a policy, and any other hold or a conflict that of one key. None stops a restore.
//   - The unpatched record is true whether or not the patch is sent, so it may be stored first.
func decide(in memory.Input, holds rules.Holds) decision {
	// 1. The desired state: the node, the restore over it, and the rules over that.
	former := memory.ClassifyFormerNodes(&in)
	node := in.ForRules()
	matched := rules.Match(node, former.Restorable.Restore, holds)
	desired := rules.DesiredState(node, former.Restorable.Restore, matched)

	// 2. The difference from that state, and the part of it that must wait.
	edits, held := holds.Split(desired)
	waiting := memory.WaitingRestores{
		AwaitingProviderID: wouldRestore(node, former.AwaitingProviderID.Restore, matched, holds, edits),
		IdentityChanged:    wouldRestore(node, former.IdentityChanged.Restore, matched, holds, edits),
		Renamed:            wouldRestore(node, former.Renamed.Restore, matched, holds, edits),
		Overdue:            wouldRestore(node, former.Overdue.Restore, matched, holds, edits),
	}
	taintEdits, taintHeld := holds.SplitPendingTaint(in.Node, held, waiting.Reason(&in))

	// 3. The new record.
	return decision{
		edits:       slices.Concat(edits, taintEdits),
		held:        slices.Concat(held, taintHeld),
		conflicts:   rules.ConflictsIn(desired),
		waiting:     waiting,
		NextRecords: in.RecordsAfter(edits, rules.WithoutHeld(desired, held), former, waiting),
	}
}

// wouldRestore lists what a restore that is not allowed yet would add to the edits.
func wouldRestore(in rules.Input, restore rules.Restore, matched rules.Matched, holds rules.Holds, edits []rules.Edit) []rules.Edit {
	if len(restore.Keys) == 0 {
		return nil
	}
	after := rules.KeysAfter(in.Node, edits)
	return rules.Where(rules.PreviewEdits(in, restore, matched, holds), func(e rules.Edit) bool {
		return e.Cause == rules.CauseRestored && !after.Has(e.Key)
	})
}

// isQuiet reports whether there is nothing to patch and nothing to report.
func (d *decision) isQuiet() bool {
	waiting := len(d.waiting.AwaitingProviderID) + len(d.waiting.IdentityChanged)
	return !d.Renamed && !d.Patched.LacksPeoplesKeys() && len(d.edits)+len(d.held)+len(d.conflicts)+len(d.Left)+waiting == 0
}
