package nodemeta

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

var (
	shardDamaged      = check.Deferred(report.ReasonWaiting, "the ledger shard that holds this node's record cannot be used")
	stillInitializing = check.Deferred(report.ReasonNodeInitializing, "the cloud provider has yet to say which machine it is")
	maybeTooOld       = check.Deferred(report.ReasonWaiting, "its record seems older than keepFor, which the next run's reading of the clock must confirm")
)

func identityChanged(node string) check.Verdict {
	verdict := check.Manual(report.ReasonIdentityChanged, text.Command(
		"if it is the same machine, run nodemend restore %s, or set identity: name under remember in the policy; if not, run nodemend forget %[1]s", node))
	verdict.Detail = "neither its providerID nor its systemUUID shows it to be the same machine"
	return verdict
}

func renamed(node, oldName string) check.Verdict {
	verdict := check.Manual(report.ReasonRenamed, text.Command(
		"to move the keys, run nodemend restore %s --from %s; to do without them, delete the Node %[2]s if it is still there, and run nodemend forget %[2]s", node, oldName))
	verdict.Detail = "the same machine was registered as " + oldName
	return verdict
}

// reason returns why a restore waits, or nil if none does.
func (w waitingRestores) reason(in *nodeInput) *check.Verdict {
	switch {
	case len(w.awaitingProviderID) > 0:
		return &stillInitializing
	case len(w.identityChanged) > 0:
		return new(identityChanged(in.node.Name))
	case len(w.renamed) > 0:
		return new(renamed(in.node.Name, in.kin.oldName))
	case len(w.overdue) > 0:
		return &maybeTooOld
	}
	return nil
}

// holds are the reasons why an edit of one node may have to wait. The zero value holds no policy's edit.
type holds struct {
	// recordUnreadable means that the node's record is in a damaged shard.
	recordUnreadable bool
	// brake is the verdict on disruptive edits, or nil if they may go ahead.
	brake *check.Verdict
	// missingPolicies are those that this run lacks and another has loaded lately.
	missingPolicies []string

	// history knows which keys of the node are flapping.
	history *check.RecentFixes
	node    *cluster.Node
}

// heldEdit is an edit that is reported and not made.
type heldEdit struct {
	edit
	verdict *check.Verdict
}

// split separates the edits to make now from those that must wait.
// Where a policy's edit is held, the key is still restored.
func (h holds) split(diffs []keyDiff) (edits []edit, held []heldEdit) {
	for _, diff := range diffs {
		allowed := diff.whole
		if verdict := h.onPolicyEdit(diff.policyPart); verdict != nil {
			held = append(held, heldEdit{edit: *diff.policyPart, verdict: verdict})
			allowed = diff.restorePart
		}
		if allowed != nil {
			edits = append(edits, *allowed)
		}
	}
	return edits, held
}

// onPolicyEdit returns why the edit must wait, or nil.
func (h holds) onPolicyEdit(e *edit) *check.Verdict {
	switch {
	case e == nil:
		return nil
	case h.recordUnreadable && (e.from != nil || e.once):
		// Without the record, only adding a key is safe: it loses nothing.
		return &shardDamaged
	case h.brake != nil && e.disruptive():
		return h.brake
	}
	verdict := h.flapping(*e)
	if verdict == nil {
		return nil
	}
	if others := h.otherWriters(e.key); len(others) > 0 {
		verdict.Detail = "it was last written by " + text.List(others)
	}
	return verdict
}

func (h holds) otherWriters(key nodekey.Key) (names []string) {
	for _, name := range h.node.WritersOf(key) {
		if name != nodekey.Self {
			names = append(names, string(name))
		}
	}
	return names
}

// splitPendingTaint is [holds.split] for the removal of the pending taint. That taint
// stays while the node lacks something that may be meant to keep pods away.
// restoreWaits says why a restore cannot be made yet, or is nil.
func (h holds) splitPendingTaint(node *cluster.Node, heldKeys []heldEdit, restoreWaits *check.Verdict) (edits []edit, held []heldEdit) {
	for _, taint := range node.Taints {
		if taint.Key != nodekey.PendingName {
			continue
		}
		removal := edit{key: nodekey.Taint(taint.Key, taint.Effect), from: &taint.Value, cause: causePendingTaint}
		if verdict := h.onPendingTaint(removal, heldKeys, restoreWaits); verdict != nil {
			held = append(held, heldEdit{edit: removal, verdict: verdict})
		} else {
			edits = append(edits, removal)
		}
	}
	return edits, held
}

func (h holds) onPendingTaint(removal edit, heldKeys []heldEdit, restoreWaits *check.Verdict) *check.Verdict {
	if verdict := h.flapping(removal); verdict != nil {
		return verdict
	}
	isBrakedTaintOrCordon := func(e heldEdit) bool {
		return e.verdict == h.brake && e.to != nil && e.key.Field != report.FieldLabel
	}
	switch {
	case h.recordUnreadable:
		return &shardDamaged
	case restoreWaits != nil:
		return restoreWaits
	case slices.ContainsFunc(heldKeys, isBrakedTaintOrCordon):
		return h.brake
	case len(h.missingPolicies) > 0:
		return new(check.Deferred(report.ReasonWaiting, "it stays until a run with policy "+strings.Join(h.missingPolicies, ", ")+" has seen the node"))
	}
	return nil
}

func (h holds) flapping(e edit) *check.Verdict {
	if h.history == nil {
		return nil
	}
	verdict, isFlapping := h.history.Flapping(flapKeys(h.node.UID, e))
	if !isFlapping {
		return nil
	}
	return &verdict
}

// flapKeys includes each value, since flapping repeats one, and edits of the policy do not.
func flapKeys(uid types.UID, edits ...edit) check.FlapKeys {
	keys := check.FlapKeys{Object: string(uid)}
	for _, e := range edits {
		key := string(e.key.Field) + ":" + e.key.ID()
		if e.to != nil {
			hash := fnv.New32a()
			_, _ = hash.Write([]byte(*e.to))
			key += fmt.Sprintf("=%x", hash.Sum32())
		}
		keys.Keys = append(keys.Keys, key)
	}
	return keys
}
