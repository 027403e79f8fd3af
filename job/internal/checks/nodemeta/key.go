package nodemeta

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// state is a key's value, nil if it is absent, and the claim on it, if any.
type state struct {
	value *string
	claim *claim
}

// cause is why a key changes.
type cause int

const (
	restored cause = iota
	declared
	released
	excluded
	// ready is the removal of the pending taint.
	ready
)

// step is what the policies make of one key.
type step struct {
	state
	cause cause
	// rule declares or excludes the key.
	rule *policy.Rule
	// once is set if this uses up a "once" rule's turn.
	once bool
}

// enforce applies the winning rules to a key that they agree has a value.
func enforce(key nodekey.Key, s state, rivals []wish, hadItsTurn bool, policies *policy.Set) step {
	winner := rivals[0]
	once := !slices.ContainsFunc(rivals, func(w wish) bool { return !w.Once })
	stillOwns := func(w wish) bool { return w.Policy == s.claim.Policy }

	switch {
	case once && hadItsTurn:
		return step{state: dropIfOvertaken(s)}
	case !ptr.Equal(s.value, winner.value):
		s = state{winner.value, takeOver(key, s, winner, policies)}
	case s.claim != nil && policies.Has(s.claim.Policy) && !slices.ContainsFunc(rivals, stillOwns):
		// The key has moved between two loaded policies.
		s.claim = &claim{Policy: winner.Policy, Value: s.claim.Value, Replaced: s.claim.Replaced, Displaced: s.claim.Displaced}
	}
	return step{state: s, cause: declared, rule: winner.Rule, once: once}
}

// takeOver returns the claim that comes with writing a key. What the key held
// before any policy is kept through later repairs and changes of owner.
func takeOver(key nodekey.Key, s state, winner wish, policies *policy.Set) *claim {
	next := &claim{Policy: winner.Policy, Value: *winner.value, Replaced: s.value}
	if s.claim == nil || key == nodekey.Cordon {
		return next
	}
	next.Replaced, next.Displaced = s.claim.Replaced, s.claim.Displaced
	if next.Displaced != nil && policies.Has(next.Displaced.Policy) {
		next.Displaced = nil
	} else if next.Displaced == nil && !policies.Has(s.claim.Policy) {
		next.Displaced = s.claim
	}
	return next
}

// release gives a key that no rule declares back what it held, if a loaded policy
// owns it and nobody has changed it since. A policy that is not loaded keeps its keys.
func release(s state, policies *policy.Set) state {
	for s.claim != nil && policies.Has(s.claim.Policy) {
		if s = dropIfOvertaken(s); s.claim != nil {
			s.value, s.claim = s.claim.released()
		}
	}
	return s
}

func dropIfOvertaken(s state) state {
	if s.claim != nil && !ptr.Equal(s.value, &s.claim.Value) {
		s.claim = nil
	}
	return s
}
