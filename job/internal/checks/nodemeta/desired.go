package nodemeta

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// keyState is a key's value, nil if it is absent, and the claim on it, if any.
type keyState struct {
	value *string
	claim *claim
}

// cause is why a key changes.
type cause int

const (
	// causeRestored is the zero value, since a key that no policy touches can change in no other way.
	causeRestored cause = iota
	causeDeclared
	causeReleased
	causeExcluded
	// causePendingTaint is the removal of the pending taint.
	causePendingTaint
)

// target is what a key should become, and why.
type target struct {
	keyState
	cause cause
	// rule declares or excludes the key.
	rule *policy.Rule
	// once is set if this applies a "once" rule, which then leaves the key alone.
	once bool
}

// desiredKey follows one key through the three layers: the node, the restore, and the policies.
type desiredKey struct {
	key      nodekey.Key
	current  keyState
	restored keyState
	target   target
	// conflicting are the candidates, if they disagree. The target is then the restored state.
	conflicting []candidate
}

// conflict is a key on which rules of one rank disagree.
type conflict struct {
	key        nodekey.Key
	candidates []candidate
}

// desiredState returns each key that anything could change, sorted, with what it should become.
func desiredState(in nodeInput, restore restoreSet, rules matchedRules) []desiredKey {
	keys := relevantKeys(in, restore, rules)
	desired := make([]desiredKey, 0, len(keys))
	for _, key := range keys {
		d := desiredKey{key: key, current: currentState(in, key)}
		d.restored = restore.fillIn(key, d.current)
		if candidates := rules.byKey[key]; agree(candidates) {
			d.target = policyTarget(in, key, d.current, d.restored, rules)
		} else {
			d.target = target{keyState: d.restored}
			d.conflicting = candidates
		}
		desired = append(desired, d)
	}
	return desired
}

func relevantKeys(in nodeInput, restore restoreSet, rules matchedRules) []nodekey.Key {
	keys := make([]nodekey.Key, 0, len(rules.byKey)+len(in.record.Claims)+len(restore.keys))
	keys = slices.AppendSeq(keys, maps.Keys(rules.byKey))
	keys = slices.AppendSeq(keys, maps.Keys(in.record.Claims))
	keys = slices.AppendSeq(keys, maps.Keys(restore.keys))
	if len(rules.exclusive) > 0 {
		in.live.each(func(key nodekey.Key, _ string) { keys = append(keys, key) })
	}
	slices.SortFunc(keys, nodekey.Compare)
	return slices.Compact(keys)
}

func currentState(in nodeInput, key nodekey.Key) keyState {
	current := keyState{value: in.live.lookup(key), claim: in.record.Claims[key].compact()}
	if current.claim != nil && in.policies.KeepsLive(current.claim.Policy, key) {
		current.claim = nil // an earlier release wrote it, and the value that it replaced may be stale too
	}
	if key == nodekey.Cordon {
		return dropStaleClaim(current) // the next cordon may be someone's drain
	}
	return current
}

// policyTarget is what the policies make of a key on which their rules do not conflict.
func policyTarget(in nodeInput, key nodekey.Key, current, restored keyState, rules matchedRules) target {
	candidates := rules.byKey[key]
	if len(candidates) > 0 && candidates[0].value != nil {
		onceApplied := slices.Contains(in.record.Once, key)
		return enforce(key, restored, candidates, onceApplied, in.policies)
	}
	// "unschedulable: false" beats a recorded cordon, but ends only one that nodemend made.
	if len(candidates) > 0 && current.value == nil {
		return target{cause: causeDeclared, rule: candidates[0].Rule}
	}

	released := release(restored, in.policies)
	unowned := released.value != nil && released.claim == nil
	if rule := rules.excluding(key); rule != nil && unowned && !in.filter.belongsToOthers(key) {
		return target{cause: causeExcluded, rule: rule}
	}
	if !ptr.Equal(restored.value, released.value) {
		return target{keyState: released, cause: causeReleased}
	}
	return target{keyState: released}
}

func conflictsIn(desired []desiredKey) []conflict {
	var conflicts []conflict
	for _, d := range desired {
		if len(d.conflicting) > 0 {
			conflicts = append(conflicts, conflict{key: d.key, candidates: d.conflicting})
		}
	}
	return conflicts
}
