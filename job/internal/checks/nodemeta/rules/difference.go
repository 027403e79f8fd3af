package rules

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// Edit changes one key. A nil value is an absent key.
type Edit struct {
	Key      nodekey.Key
	From, To *string
	Cause    Cause
	Rule     *policy.Rule
	once     bool
}

// keyDiff is how one key differs from its desired state. It comes in two parts as well as
// whole, since only the policy's part can be held. An edit that would change nothing is nil.
type keyDiff struct {
	// restorePart leads from the node to the restored state, and policyPart from there to the target.
	restorePart, policyPart *Edit
	// whole leads from the node to the target. It is nil if the two parts cancel out.
	whole *Edit
}

// difference leaves out the keys that neither the restore nor a policy changes.
func difference(desired []DesiredKey) []keyDiff {
	var diffs []keyDiff
	for _, d := range desired {
		diff := keyDiff{
			restorePart: editBetween(d.key, d.current, Target{KeyState: d.restored}),
			policyPart:  editBetween(d.key, d.restored, d.target),
			whole:       editBetween(d.key, d.current, d.target),
		}
		if diff.restorePart != nil || diff.policyPart != nil {
			diffs = append(diffs, diff)
		}
	}
	return diffs
}

func editBetween(key nodekey.Key, from KeyState, to Target) *Edit {
	if ptr.Equal(from.Value, to.Value) {
		return nil
	}
	return &Edit{Key: key, From: from.Value, To: to.Value, Cause: to.cause, Rule: to.rule, once: to.once}
}

// Where returns a copy with the edits that keep accepts.
func Where(edits []Edit, keep func(Edit) bool) []Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e Edit) bool { return !keep(e) })
}
