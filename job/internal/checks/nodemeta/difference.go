package nodemeta

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// edit changes one key. A nil value is an absent key.
type edit struct {
	key      nodekey.Key
	from, to *string
	cause    cause
	rule     *policy.Rule
	once     bool
}

// keyDiff is how one key differs from its desired state. It comes in two parts as well as
// whole, since only the policy's part can be held. An edit that would change nothing is nil.
type keyDiff struct {
	// restorePart leads from the node to the restored state, and policyPart from there to the target.
	restorePart, policyPart *edit
	// whole leads from the node to the target. It is nil if the two parts cancel out.
	whole *edit
}

// difference leaves out the keys that neither the restore nor a policy changes.
func difference(desired []desiredKey) []keyDiff {
	var diffs []keyDiff
	for _, d := range desired {
		diff := keyDiff{
			restorePart: editBetween(d.key, d.current, target{keyState: d.restored}),
			policyPart:  editBetween(d.key, d.restored, d.target),
			whole:       editBetween(d.key, d.current, d.target),
		}
		if diff.restorePart != nil || diff.policyPart != nil {
			diffs = append(diffs, diff)
		}
	}
	return diffs
}

func editBetween(key nodekey.Key, from keyState, to target) *edit {
	if ptr.Equal(from.value, to.value) {
		return nil
	}
	return &edit{key: key, from: from.value, to: to.value, cause: to.cause, rule: to.rule, once: to.once}
}

func where(edits []edit, keep func(edit) bool) []edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !keep(e) })
}
