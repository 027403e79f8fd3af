package memory

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// RestoreSet is the keys that some earlier Nodes would give to the present one.
type RestoreSet struct {
	snapshots []Snapshot
	rules.Restore
	// left are their other keys, without those that something is sure to write again.
	left map[nodekey.Key]LeftKey
}

// add takes in a snapshot older than those added so far. The keys of a loaded
// policy are left to its rules, so for them it takes what the policy had replaced.
func (r *RestoreSet) add(in *Input, snapshot Snapshot) {
	r.snapshots = append(r.snapshots, snapshot)
	r.AddRemovals(snapshot.Ownership)
	for _, values := range []nodekey.Values{snapshot.Kept, snapshot.Left} {
		for key, value := range values {
			recorded := rules.DropStaleClaim(rules.KeyState{Value: &value, Claim: snapshot.Claims[key]})
			released := rules.Release(recorded, in.policies)
			if released.Value == nil {
				continue
			}
			k := LeftKey{key: key, value: *released.Value, by: snapshot.writerOf(key)}
			f := fateInRestore(in, &snapshot, key, k.value)
			if !f.restored() {
				k.to = in.filter.leftTo(k, f.whyLeftOff)
			}
			r.addKey(k, released.Claim, f)
		}
	}
}

// fateInRestore brings back a key that was recorded as left off only by "include". Other
// things that decided then, such as a drain, no longer show.
func fateInRestore(in *Input, snapshot *Snapshot, key nodekey.Key, value string) fate {
	found := in.filter.fateAsRecorded(snapshot, key, value, snapshot.writerOf(key))
	switch {
	case !found.restored(), hasValue(key) && in.filter.includes(key):
		return found
	case has(snapshot.Kept, key):
		return fate{whyLeftOff: snapshot.whyOutdated(key, value, in.Node)}
	case key.Field == report.FieldAnnotation:
		return fate{whyLeftOff: "only its name is on record"}
	case key.Field == report.FieldTaint && has(snapshot.Left, nodekey.Cordon):
		return fate{whyLeftOff: addedInDrain}
	}
	return fate{whyLeftOff: notRememberedThen}
}

// addKey does nothing if a newer snapshot had the key.
func (r *RestoreSet) addKey(k LeftKey, owner *rules.Claim, f fate) {
	if r.Keys == nil {
		r.Keys = map[nodekey.Key]rules.KeyState{}
	}
	if r.left == nil {
		r.left = map[nodekey.Key]LeftKey{}
	}
	_, isRestored := r.Keys[k.key]
	_, isLeft := r.left[k.key]
	switch {
	case isRestored, isLeft:
	case f.restored():
		r.Keys[k.key] = rules.KeyState{Value: &k.value, Claim: owner}
	case !f.rewritten:
		k.why = f.whyLeftOff
		r.left[k.key] = k
	}
}

// addAsked adds what only a person's request brings back: included keys that an earlier restore left off, and keys from the history.
func (r *RestoreSet) addAsked(in *Input) {
	if in.asked.force {
		for _, earlier := range in.leftOffIn(r.snapshots) {
			for key, value := range earlier.Keys {
				if in.filter.includes(key) && in.filter.fateOf(key, "").restored() {
					r.addKey(LeftKey{key: key, value: value}, nil, fate{})
				}
			}
		}
	}
	r.Overriding = in.asked.earlier
	for key, value := range in.asked.earlier {
		r.addKey(LeftKey{key: key, value: value}, nil, fate{})
	}
}

// unfinished returns the snapshots of this name with only the keys that are yet to be restored.
// So nothing is named twice, and a key that has come back once can be removed for good.
func (r *RestoreSet) unfinished(in *Input) (rest []Snapshot) {
	for _, s := range r.snapshots {
		if !slices.ContainsFunc(in.Record.Former, func(own Snapshot) bool { return own.UID == s.UID }) {
			continue // it stays on record under its old name
		}
		keys := nodekey.Values{}
		maps.Copy(keys, s.Left)
		maps.Copy(keys, s.Kept)
		maps.DeleteFunc(keys, func(key nodekey.Key, _ string) bool {
			_, isRestored := r.Keys[key]
			return !isRestored || in.live.Has(key) && in.Record.Claims[key] == nil
		})
		s.Kept, s.Left, s.OtherTaints, s.LeftOff = keys, nil, nil, nil
		if len(keys) > 0 {
			rest = append(rest, s)
		}
	}
	return rest
}
