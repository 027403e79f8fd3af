package nodemeta

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// restoreSet is the keys that some earlier Nodes would give to the present one.
type restoreSet struct {
	snapshots []nodeSnapshot
	keys      map[nodekey.Key]keyState
	// left are their other keys, without those that something is sure to write again.
	left map[nodekey.Key]leftKey
	// overriding is set if a person asked for these values, so that they beat the node's own.
	overriding nodekey.Values
}

// add takes in a snapshot older than those added so far. The keys of a loaded
// policy are left to its rules, so for them it takes what the policy had replaced.
func (r *restoreSet) add(in *nodeInput, snapshot nodeSnapshot) {
	r.snapshots = append(r.snapshots, snapshot)
	for _, values := range []nodekey.Values{snapshot.Kept, snapshot.Left} {
		for key, value := range values {
			recorded := dropStaleClaim(keyState{value: &value, claim: snapshot.Claims[key]})
			released := release(recorded, in.policies)
			if released.value != nil {
				r.addKey(leftKey{key: key, value: *released.value, by: snapshot.writerOf(key)}, released.claim, fateInRestore(in, &snapshot, key))
			}
		}
	}
}

// fateInRestore brings back a key that was recorded as left off only by "include". Other
// things that decided then, such as a drain, no longer show.
func fateInRestore(in *nodeInput, snapshot *nodeSnapshot, key nodekey.Key) fate {
	found := in.filter.fateAsRecorded(snapshot, key, snapshot.writerOf(key))
	switch {
	case !found.restored(), has(snapshot.Kept, key), hasValue(key) && in.filter.includes(key):
		return found
	case key.Field == report.FieldTaint && has(snapshot.Left, nodekey.Cordon):
		return fate{whyLeftOff: addedInDrain}
	}
	return fate{whyLeftOff: notRememberedThen}
}

// addKey does nothing if a newer snapshot had the key.
func (r *restoreSet) addKey(k leftKey, owner *claim, f fate) {
	if r.keys == nil {
		r.keys = map[nodekey.Key]keyState{}
		r.left = map[nodekey.Key]leftKey{}
	}
	_, isRestored := r.keys[k.key]
	_, isLeft := r.left[k.key]
	switch {
	case isRestored, isLeft:
	case f.restored():
		r.keys[k.key] = keyState{value: &k.value, claim: owner}
	case !f.rewritten:
		k.why = f.whyLeftOff
		r.left[k.key] = k
	}
}

// addAsked adds what only a person's request brings back: included keys that an earlier restore left off, and keys from the history.
func (r *restoreSet) addAsked(in *nodeInput) {
	if in.asked.force {
		for _, earlier := range in.leftOffIn(r.snapshots) {
			for key, value := range earlier.Keys {
				if in.filter.includes(key) && in.filter.fateOf(key, "").restored() {
					r.addKey(leftKey{key: key, value: value}, nil, fate{})
				}
			}
		}
	}
	r.overriding = in.asked.earlier
	for key, value := range in.asked.earlier {
		r.addKey(leftKey{key: key, value: value}, nil, fate{})
	}
}

// fillIn restores a key that the node lacks: a value on the new Node beats the record.
func (r *restoreSet) fillIn(key nodekey.Key, current keyState) keyState {
	recorded, found := r.keys[key]
	switch {
	case has(r.overriding, key) && current.claim == nil:
		return keyState{value: lookup(r.overriding, key)}
	case !found:
		return current
	case current.value == nil:
		return recorded
	case current.claim != nil && current.claim.Replaced == nil && recorded.claim == nil && !has(r.overriding, key):
		// A rule set the key while the restore had to wait. Without the rule, it goes back to the recorded value.
		updated := *current.claim
		updated.Replaced = recorded.value
		return keyState{value: current.value, claim: &updated}
	}
	return current
}

// unfinished returns the snapshots of this name with only the keys that are yet to be restored.
// So nothing is named twice, and a key that has come back once can be removed for good.
func (r *restoreSet) unfinished(in *nodeInput) (rest []nodeSnapshot) {
	for _, s := range r.snapshots {
		if !slices.ContainsFunc(in.record.Former, func(own nodeSnapshot) bool { return own.UID == s.UID }) {
			continue // it stays on record under its old name
		}
		keys := nodekey.Values{}
		maps.Copy(keys, s.Left)
		maps.Copy(keys, s.Kept)
		maps.DeleteFunc(keys, func(key nodekey.Key, _ string) bool {
			_, isRestored := r.keys[key]
			return !isRestored || in.live.has(key) && in.record.Claims[key] == nil
		})
		s.Kept, s.Left, s.OtherTaints, s.LeftOff = keys, nil, nil, nil
		if len(keys) > 0 {
			rest = append(rest, s)
		}
	}
	return rest
}
