package nodemeta

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// keysAtStake are the keys that anything could change.
func (s *situation) keysAtStake(past *legacy, wanted *wishes) []nodekey.Key {
	keys := slices.Collect(maps.Keys(wanted.byKey))
	keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(s.record.Claims)), maps.Keys(past.keys))
	if len(wanted.exclusive) > 0 {
		keys = slices.AppendSeq(keys, maps.Keys(s.live))
	}
	slices.SortFunc(keys, nodekey.Compare)
	return slices.Compact(keys)
}

func (s *situation) resolve(past *legacy, wanted *wishes) (d decision) {
	d.unpatched, d.patched = s.record, s.record
	d.unpatched.ownership, d.patched.ownership = s.record.clone(), s.record.clone()
	for _, key := range s.keysAtStake(past, wanted) {
		current := state{lookup(s.live, key), s.record.Claims[key]}
		if key == nodekey.Cordon {
			current = dropIfOvertaken(current) // the next cordon may be someone's drain
		}
		base := step{state: past.restoreOnto(key, current)}

		next := base
		if rivals := wanted.byKey[key]; len(rivals) > 0 && !agree(rivals) {
			d.conflicts = append(d.conflicts, conflict{key, rivals})
		} else {
			next = s.underPolicies(key, base.state, current, wanted)
		}
		if !ptr.Equal(base.value, next.value) {
			e := edit{key: key, from: base.value, to: next.value, cause: next.cause, rule: next.rule, once: next.once}
			if e.held = s.withhold(e); e.held != nil {
				d.withheld, next = append(d.withheld, e), base
			}
		}

		if d.patched.setClaim(key, next.claim); next.once {
			d.patched.markOnce(key)
		}
		if !ptr.Equal(current.value, next.value) {
			d.edits = append(d.edits, edit{key: key, from: current.value, to: next.value, cause: next.cause, rule: next.rule})
			next = step{state: current}
		}
		if d.unpatched.setClaim(key, next.claim); next.once {
			d.unpatched.markOnce(key)
		}
	}
	return d
}

// underPolicies is what becomes of a key on which the rules do not conflict.
// base is the key after the restore, and current as it is on the node.
func (s *situation) underPolicies(key nodekey.Key, base, current state, wanted *wishes) step {
	rivals := wanted.byKey[key]
	if len(rivals) > 0 && rivals[0].value != nil {
		return enforce(key, base, rivals, slices.Contains(s.record.Once, key), s.policies)
	}
	next := step{state: release(base, s.policies)}
	if !ptr.Equal(base.value, next.value) {
		next.cause = released
	}
	// "unschedulable: false" beats a recorded cordon, but ends only one that nodemend made.
	if len(rivals) > 0 && current.value == nil {
		return step{cause: declared, rule: rivals[0].Rule}
	}
	if rule := wanted.excluding(key); rule != nil && next.value != nil && next.claim == nil && !s.filter.belongsToOthers(key) {
		return step{cause: excluded, rule: rule}
	}
	return next
}
