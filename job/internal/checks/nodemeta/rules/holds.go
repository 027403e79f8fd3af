package rules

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

var shardDamaged = check.Deferred(report.ReasonWaiting, "the ledger shard that holds this node's record cannot be used")

// Holds are the reasons why an edit of one node may have to wait. The zero value holds no policy's edit.
type Holds struct {
	// RecordUnreadable means that the node's record is in a damaged shard.
	RecordUnreadable bool
	// Brake is the verdict on all edits of the policy, or nil if they may go ahead.
	Brake *check.Verdict
	// MissingPolicies are those that this run lacks and another has loaded lately.
	MissingPolicies []string

	// History knows which keys of the node are flapping.
	History *check.RecentFixes
	Node    *cluster.Node
}

// HeldEdit is an edit that is reported and not made.
type HeldEdit struct {
	Edit
	Verdict *check.Verdict
}

// Split separates the edits to make now from those that must wait.
// Where a policy's edit is held, the key is still restored.
func (h Holds) Split(desired []DesiredKey) (edits []Edit, held []HeldEdit) {
	for _, diff := range difference(desired) {
		allowed := diff.whole
		if verdict := h.onPolicyEdit(diff.policyPart); verdict != nil {
			held = append(held, HeldEdit{Edit: *diff.policyPart, Verdict: verdict})
			allowed = diff.restorePart
		}
		if allowed != nil {
			edits = append(edits, *allowed)
		}
	}
	return edits, held
}

// onPolicyEdit returns why the edit must wait, or nil.
func (h Holds) onPolicyEdit(e *Edit) *check.Verdict {
	switch {
	case e == nil:
		return nil
	case h.RecordUnreadable && (e.From != nil || e.once):
		// Without the record, only adding a key is safe: it loses nothing.
		return &shardDamaged
	case h.Brake != nil:
		return h.Brake
	}
	verdict := h.flapping(*e)
	if verdict == nil {
		return nil
	}
	if others := h.otherWriters(e.Key); len(others) > 0 {
		verdict.Detail = "it was last written by " + text.List(others)
	}
	return verdict
}

func (h Holds) otherWriters(key nodekey.Key) (names []string) {
	for _, name := range h.Node.WritersOf(key) {
		if name != nodekey.Self {
			names = append(names, string(name))
		}
	}
	return names
}

// SplitPendingTaint is [Holds.Split] for the removal of the pending taint. That taint
// stays while the node lacks something that may be meant to keep pods away.
// restoreWaits says why a restore cannot be made yet, or is nil.
func (h Holds) SplitPendingTaint(node *cluster.Node, heldKeys []HeldEdit, restoreWaits *check.Verdict) (edits []Edit, held []HeldEdit) {
	for _, taint := range node.Taints {
		if taint.Key != nodekey.PendingName {
			continue
		}
		removal := Edit{Key: nodekey.Taint(taint.Key, taint.Effect), From: &taint.Value, Cause: CausePendingTaint}
		if verdict := h.onPendingTaint(removal, heldKeys, restoreWaits); verdict != nil {
			held = append(held, HeldEdit{Edit: removal, Verdict: verdict})
		} else {
			edits = append(edits, removal)
		}
	}
	return edits, held
}

func (h Holds) onPendingTaint(removal Edit, heldKeys []HeldEdit, restoreWaits *check.Verdict) *check.Verdict {
	if verdict := h.flapping(removal); verdict != nil {
		return verdict
	}
	isBrakedTaintOrCordon := func(e HeldEdit) bool {
		return e.Verdict == h.Brake && e.harm() >= closes && (e.Key.Field == report.FieldTaint || e.Key == nodekey.Cordon)
	}
	switch {
	case h.RecordUnreadable:
		return &shardDamaged
	case restoreWaits != nil:
		return restoreWaits
	case slices.ContainsFunc(heldKeys, isBrakedTaintOrCordon):
		return h.Brake
	case len(h.MissingPolicies) > 0:
		return new(check.Deferred(report.ReasonWaiting, "it stays until a run with policy "+strings.Join(h.MissingPolicies, ", ")+" has seen the node"))
	}
	return nil
}

func (h Holds) flapping(e Edit) *check.Verdict {
	if h.History == nil {
		return nil
	}
	verdict, isFlapping := h.History.Flapping(FlapKeys(h.Node.UID, e))
	if !isFlapping {
		return nil
	}
	return &verdict
}

// FlapKeys includes each value, since flapping repeats one, and edits of the policy do not.
func FlapKeys(uid types.UID, edits ...Edit) check.FlapKeys {
	keys := check.FlapKeys{Object: string(uid)}
	for _, e := range edits {
		key := string(e.Key.Field) + ":" + e.Key.ID()
		if e.To != nil {
			hash := fnv.New32a()
			_, _ = hash.Write([]byte(*e.To))
			key += fmt.Sprintf("=%x", hash.Sum32())
		}
		keys.Keys = append(keys.Keys, key)
	}
	return keys
}
