package rules

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Ownership is what policies have done to a Node. Records share it, so clone it before a change. It is not kept on the Node,
// because a kubelet can write its own Node's annotations.
type Ownership struct {
	Claims map[nodekey.Key]*Claim `json:"claims,omitempty"`
	// Once are the keys of "once" rules that were already applied, sorted.
	Once []nodekey.Key `json:"once,omitempty"`
}

// SetClaim ends the claim on the key if c is nil.
func (o *Ownership) SetClaim(key nodekey.Key, c *Claim) {
	switch {
	case c == nil:
		delete(o.Claims, key)
	case o.Claims == nil:
		o.Claims = map[nodekey.Key]*Claim{key: c}
	default:
		o.Claims[key] = c
	}
}

// MarkOnce notes that a "once" rule has had its turn on the key.
func (o *Ownership) MarkOnce(key nodekey.Key) {
	if i, done := slices.BinarySearchFunc(o.Once, key, nodekey.Compare); !done {
		o.Once = slices.Insert(o.Once, i, key)
	}
}

// HasRemovals reports whether "exclusive" has removed a key that may have to come back.
func (o *Ownership) HasRemovals() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(o.Claims)), (*Claim).isRemoval)
}

// Clone returns a copy that may be changed.
func (o *Ownership) Clone() Ownership {
	return Ownership{Claims: maps.Clone(o.Claims), Once: slices.Clone(o.Once)}
}

func (o *Ownership) setTarget(key nodekey.Key, t Target) {
	o.SetClaim(key, t.Claim)
	if t.once {
		o.MarkOnce(key)
	}
}

// WithoutHeld returns the state that the patch will reach: a key whose edit is held stays as restored.
func WithoutHeld(desired []DesiredKey, held []HeldEdit) []DesiredKey {
	if len(held) == 0 {
		return desired
	}
	isHeld := map[nodekey.Key]bool{}
	for _, e := range held {
		isHeld[e.Key] = true
	}
	outcome := slices.Clone(desired)
	for i, d := range outcome {
		if isHeld[d.key] {
			outcome[i].target = Target{KeyState: d.restored}
		}
	}
	return outcome
}

// OwnershipWithPatch is what policies own once the node has reached the outcome.
func OwnershipWithPatch(before Ownership, outcome []DesiredKey) Ownership {
	after := before.Clone()
	for _, d := range outcome {
		after.setTarget(d.key, d.target)
	}
	return after
}

// OwnershipWithoutPatch takes in only the part of the outcome that needs no write.
func OwnershipWithoutPatch(before Ownership, outcome []DesiredKey) Ownership {
	alters := func(d DesiredKey) bool {
		recorded := before.Claims[d.key]
		return d.target.Claim != recorded || d.current.Claim != recorded || d.target.once
	}
	if !slices.ContainsFunc(outcome, alters) {
		return before
	}
	after := before.Clone()
	for _, d := range outcome {
		if ptr.Equal(d.current.Value, d.target.Value) {
			after.setTarget(d.key, d.target) // it needs no write, so it is true already
		} else {
			after.SetClaim(d.key, d.current.Claim)
		}
	}
	return after
}
