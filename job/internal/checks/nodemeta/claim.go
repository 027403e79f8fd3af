package nodemeta

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// enforce applies the candidates to a key, where they agree that it has a value.
func enforce(key nodekey.Key, s keyState, candidates []candidate, onceApplied bool, policies *policy.Set) target {
	winner := candidates[0]
	once := !slices.ContainsFunc(candidates, func(c candidate) bool { return !c.Once })
	isOwner := func(c candidate) bool { return c.Policy == s.claim.Policy }

	switch {
	case once && onceApplied:
		return target{keyState: dropStaleClaim(s)}
	case !ptr.Equal(s.value, winner.value):
		s = keyState{value: winner.value, claim: newClaim(key, s, winner, policies)}
	case s.claim != nil && policies.HasRules(s.claim.Policy) && !slices.ContainsFunc(candidates, isOwner):
		// The key has moved between two loaded policies.
		moved := *s.claim
		moved.Policy = winner.Policy
		s.claim = &moved
	}
	return target{keyState: s, cause: causeDeclared, rule: winner.Rule, once: once}
}

// newClaim returns the claim that comes with writing a key. What the key held
// before any policy is kept through later repairs and changes of owner.
func newClaim(key nodekey.Key, s keyState, winner candidate, policies *policy.Set) *claim {
	next := &claim{Policy: winner.Policy, Value: claimedForm(*winner.value), Replaced: s.value}
	if s.claim == nil || key == nodekey.Cordon {
		return next
	}
	next.Replaced = s.claim.Replaced
	next.Displaced = s.claim.Displaced
	if next.Displaced != nil && policies.HasRules(next.Displaced.Policy) {
		next.Displaced = nil
	} else if next.Displaced == nil && !policies.HasRules(s.claim.Policy) {
		next.Displaced = s.claim.whole(s.value)
	}
	return next
}

// release gives a key that no rule declares back what it held, if a loaded policy
// owns it and nobody has changed it since. A policy that is not loaded keeps its keys.
func release(s keyState, policies *policy.Set) keyState {
	for s.claim != nil && policies.HasRules(s.claim.Policy) {
		s = dropStaleClaim(s)
		if s.claim != nil {
			s = s.claim.previous()
		}
	}
	return s
}

// previous returns what the key goes back to without this claim, and whose it is then.
func (c *claim) previous() keyState {
	// The first release displaces a fingerprint as if it were the value.
	if c.Displaced != nil && !c.Displaced.hasFingerprint() {
		return keyState{value: &c.Displaced.Value, claim: c.Displaced}
	}
	return keyState{value: c.Replaced}
}

// dropStaleClaim ends the claim on a key that someone else has changed or removed.
func dropStaleClaim(s keyState) keyState {
	if s.claim != nil && !s.claim.isFor(s.value) {
		s.claim = nil
	}
	return s
}
