package rules

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// KeyState is a key's value, nil if it is absent, and the claim on it, if any.
type KeyState struct {
	Value *string
	Claim *Claim
}

// Cause is why a key changes.
type Cause int

// The causes of a change.
const (
	// CauseRestored is the zero value, since a key that no policy touches can change in no other way.
	CauseRestored Cause = iota
	CauseDeclared
	CauseReleased
	CauseExcluded
	// CausePendingTaint is the removal of the pending taint.
	CausePendingTaint
)

// Target is what a key should become, and why.
type Target struct {
	KeyState
	cause Cause
	// rule declares or excludes the key.
	rule *policy.Rule
	// once is set if this applies a "once" rule, which then leaves the key alone.
	once bool
}

// DesiredKey follows one key through the three layers: the node, the restore, and the policies.
type DesiredKey struct {
	key      nodekey.Key
	current  KeyState
	restored KeyState
	target   Target
	// conflicting are the candidates, if they disagree. The target is then the restored state.
	conflicting []Candidate
}

// Conflict is a key on which rules of one rank disagree.
type Conflict struct {
	Key        nodekey.Key
	Candidates []Candidate
}

// DesiredState returns each key that anything could change, sorted, with what it should become.
func DesiredState(in Input, restore Restore, rules Matched) []DesiredKey {
	keys := relevantKeys(in, restore, rules)
	desired := make([]DesiredKey, 0, len(keys))
	for _, key := range keys {
		d := DesiredKey{key: key, current: currentState(in, key)}
		d.restored = restore.fillIn(key, d.current)
		if candidates := rules.ByKey[key]; agree(candidates) {
			d.target = policyTarget(in, key, d.current, d.restored, rules)
		} else {
			d.target = Target{KeyState: d.restored}
			d.conflicting = candidates
		}
		desired = append(desired, d)
	}
	return desired
}

func relevantKeys(in Input, restore Restore, rules Matched) []nodekey.Key {
	keys := make([]nodekey.Key, 0, len(rules.ByKey)+len(in.Owned.Claims)+len(restore.Keys))
	keys = slices.AppendSeq(keys, maps.Keys(rules.ByKey))
	keys = slices.AppendSeq(keys, maps.Keys(in.Owned.Claims))
	keys = slices.AppendSeq(keys, maps.Keys(restore.Keys))
	if len(rules.exclusive) > 0 {
		in.Live.Each(func(key nodekey.Key, _ string) { keys = append(keys, key) })
	}
	slices.SortFunc(keys, nodekey.Compare)
	return slices.Compact(keys)
}

func currentState(in Input, key nodekey.Key) KeyState {
	current := KeyState{Value: in.Live.Lookup(key), Claim: in.Owned.Claims[key]}
	if current.Claim != nil && in.Policies.KeepsLive(current.Claim.Policy, key) {
		current.Claim = nil // what it wrote and what it replaced may both be stale
	}
	// The next cordon may be someone's drain, and a removed key that is back has a newer value to keep.
	if key == nodekey.Cordon || current.Claim.isRemoval() {
		return DropStaleClaim(current)
	}
	return current
}

// policyTarget is what the policies make of a key on which their rules do not conflict.
func policyTarget(in Input, key nodekey.Key, current, restored KeyState, rules Matched) Target {
	candidates := rules.ByKey[key]
	if len(candidates) > 0 && candidates[0].Value != nil {
		onceApplied := slices.Contains(in.Owned.Once, key)
		return enforce(key, restored, candidates, onceApplied, in.Policies)
	}
	// "unschedulable: false" beats a recorded cordon, but ends only one that nodemend made.
	if len(candidates) > 0 && current.Value == nil {
		return Target{cause: CauseDeclared, rule: candidates[0].Rule}
	}

	released := Release(restored, in.Policies)
	unowned := released.Value != nil && released.Claim == nil
	if rule := rules.excluding(key, in.Others); rule != nil && unowned {
		return Target{KeyState: exclude(key, *released.Value, restored.Claim, rule), cause: CauseExcluded, rule: rule}
	}
	if !ptr.Equal(restored.Value, released.Value) {
		return Target{KeyState: released, cause: CauseReleased}
	}
	return Target{KeyState: released}
}

// ConflictsIn returns the keys on which rules disagree.
func ConflictsIn(desired []DesiredKey) []Conflict {
	var conflicts []Conflict
	for _, d := range desired {
		if len(d.conflicting) > 0 {
			conflicts = append(conflicts, Conflict{Key: d.key, Candidates: d.conflicting})
		}
	}
	return conflicts
}
