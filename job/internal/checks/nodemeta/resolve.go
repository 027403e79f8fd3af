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

// resolve decides each key in three layers: the node, the restore over it, and the policies over that.
func (s *situation) resolve(past *legacy, wanted *wishes) (d decision) {
	d.unpatched, d.patched = s.record, s.record
	d.unpatched.ownership, d.patched.ownership = s.record.clone(), s.record.clone()
	for _, key := range s.keysAtStake(past, wanted) {
		current := s.stateOf(key)
		next := s.rule(&d, key, current, past.restoreOnto(key, current), wanted)
		d.patched.note(key, next)
		if ptr.Equal(current.value, next.value) {
			d.unpatched.note(key, next) // it needs no write, so it holds with or without the patch
			continue
		}
		d.unpatched.note(key, step{state: current})
		d.edits = append(d.edits, edit{key: key, from: current.value, to: next.value, cause: next.cause, rule: next.rule})
	}
	return d
}

func (s *situation) stateOf(key nodekey.Key) state {
	current := state{lookup(s.live, key), s.record.Claims[key]}
	if key == nodekey.Cordon {
		return dropIfOvertaken(current) // the next cordon may be someone's drain
	}
	return current
}

// rule lays the policies over base, the key after the restore. A conflict or a
// withheld edit leaves base as it is, and is noted in the decision.
func (s *situation) rule(d *decision, key nodekey.Key, current, base state, wanted *wishes) step {
	if rivals := wanted.byKey[key]; len(rivals) > 0 && !agree(rivals) {
		d.conflicts = append(d.conflicts, conflict{key, rivals})
		return step{state: base}
	}
	next := s.underPolicies(key, base, current, wanted)
	if ptr.Equal(base.value, next.value) {
		return next
	}
	e := edit{key: key, from: base.value, to: next.value, cause: next.cause, rule: next.rule, once: next.once}
	if e.held = s.withhold(e); e.held != nil {
		d.withheld = append(d.withheld, e)
		return step{state: base}
	}
	return next
}

func (o *ownership) note(key nodekey.Key, s step) {
	if o.setClaim(key, s.claim); s.once {
		o.markOnce(key)
	}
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
