// Package rules decides what the policy wants of a node's keys, which of them it owns,
// and what must wait. It knows nothing of how nodes are recorded.
package rules

import (
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// Input is what the rules need to know of one node.
type Input struct {
	Node     *cluster.Node
	Live     Keys
	Owned    Ownership
	Policies *policy.Set
	Others   OthersKeys
}

// OthersKeys are the keys of one node that belong to other systems, and that a glob in "exclusive" spares.
type OthersKeys struct {
	// Include and Ignore are those of "remember".
	Include, Ignore glob.List
	OnCloud         bool
	ControllerKeys  nodekey.ControllerKeys
}

func (o OthersKeys) has(key nodekey.Key) bool {
	if _, refused := key.Refused(); refused || key.Reserved() {
		return true
	}
	return !o.Include.Match(key.Name) && (key.System(o.OnCloud) || o.ControllerKeys.Has(key) || o.Ignore.Match(key.Name))
}

// Restore is the keys that lie between the node's own and the rules'.
type Restore struct {
	Keys map[nodekey.Key]KeyState
	// Overriding is set if a person asked for these values, so that they beat the node's own.
	Overriding nodekey.Values
}

// AddRemovals takes over what "exclusive" removed from an earlier Node, so that it still comes back when the rule goes.
func (r *Restore) AddRemovals(earlier Ownership) {
	for key, claim := range earlier.Claims {
		if _, hasNewer := r.Keys[key]; hasNewer || !claim.isRemoval() || key.Listed(false).Class == nodekey.Passing {
			continue
		}
		if r.Keys == nil {
			r.Keys = map[nodekey.Key]KeyState{}
		}
		r.Keys[key] = KeyState{Claim: claim}
	}
}

// fillIn restores a key that the node lacks: a value on the new Node beats the record.
func (r *Restore) fillIn(key nodekey.Key, current KeyState) KeyState {
	recorded, found := r.Keys[key]
	asked, isAsked := r.Overriding[key]
	switch {
	case isAsked && current.Claim == nil:
		return KeyState{Value: new(asked)}
	case !found:
		return current
	case current.Value == nil:
		return recorded
	case current.Claim != nil && current.Claim.Replaced == nil && recorded.Claim == nil && !isAsked:
		// A rule set the key while the restore had to wait. Without the rule, it goes back to the recorded value.
		updated := *current.Claim
		updated.Replaced = recorded.Value
		return KeyState{Value: current.Value, Claim: &updated}
	}
	return current
}
