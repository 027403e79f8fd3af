package rules

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Claim makes a key a policy's own. It is never changed in place.
type Claim struct {
	Policy string `json:"policy"`
	// Value is what the policy wrote, in its [ClaimedForm]. That of a displaced claim is whole.
	Value string `json:"value"`
	// Removed is set if the policy took the key away, by "exclusive". Value is then empty.
	Removed bool `json:"removed,omitempty"`
	// Replaced is what the key held before any policy, or nil for absence.
	Replaced *string `json:"replaced,omitempty"`
	// Displaced is the claim of a policy that the run which wrote Value had not loaded.
	Displaced *Claim `json:"displaced,omitempty"`
}

// An annotation can have 256 KiB, and one rule can put it on thousands of nodes. So a claim holds a long value as a fingerprint.
const (
	maxClaimedBytes   = 2 << 10
	fingerprintPrefix = "nodemend.io/sha256:"
)

// enforce applies the candidates to a key, where they agree that it has a value.
func enforce(key nodekey.Key, s KeyState, candidates []Candidate, onceApplied bool, policies *policy.Set) Target {
	winner := candidates[0]
	once := !slices.ContainsFunc(candidates, func(c Candidate) bool { return !c.Once })
	isOwner := func(c Candidate) bool { return c.Policy == s.Claim.Policy }

	switch {
	case once && onceApplied:
		return Target{KeyState: DropStaleClaim(s)}
	case !ptr.Equal(s.Value, winner.Value):
		s = KeyState{Value: winner.Value, Claim: newClaim(key, s, winner, policies)}
	case s.Claim != nil && policies.HasRules(s.Claim.Policy) && !slices.ContainsFunc(candidates, isOwner):
		// The key has moved between two loaded policies.
		moved := *s.Claim
		moved.Policy = winner.Policy
		s.Claim = &moved
	}
	return Target{KeyState: s, cause: CauseDeclared, rule: winner.Rule, once: once}
}

// newClaim returns the claim that comes with writing a key. What the key held
// before any policy is kept through later repairs and changes of owner.
func newClaim(key nodekey.Key, s KeyState, winner Candidate, policies *policy.Set) *Claim {
	next := &Claim{Policy: winner.Policy, Value: ClaimedForm(*winner.Value), Replaced: s.Value}
	if s.Claim == nil || key == nodekey.Cordon {
		return next
	}
	next.Replaced = s.Claim.Replaced
	next.Displaced = s.Claim.Displaced
	if next.Displaced != nil && policies.HasRules(next.Displaced.Policy) {
		next.Displaced = nil
	} else if next.Displaced == nil && !policies.HasRules(s.Claim.Policy) {
		next.Displaced = s.Claim.whole(s.Value)
	}
	return next
}

// exclude takes a key away, with a claim by which it comes back when the rule goes. A taint that marks
// a passing state gets none: nothing would lift it a second time.
func exclude(key nodekey.Key, value string, before *Claim, rule *policy.Rule) KeyState {
	switch {
	case key.Field == report.FieldTaint && key.Listed(false).Class == nodekey.Passing:
		return KeyState{}
	case before.isRemoval() && before.Policy == rule.Policy:
		return KeyState{Claim: before}
	}
	return KeyState{Claim: &Claim{Policy: rule.Policy, Removed: true, Replaced: &value}}
}

// Release gives a key that no rule declares back what it held, if a loaded policy
// owns it and nobody has changed it since. A policy that is not loaded keeps its keys.
func Release(s KeyState, policies *policy.Set) KeyState {
	for s.Claim != nil && policies.HasRules(s.Claim.Policy) {
		s = DropStaleClaim(s)
		if s.Claim != nil {
			s = s.Claim.previous()
		}
	}
	return s
}

// previous returns what the key goes back to without this claim, and whose it is then.
func (c *Claim) previous() KeyState {
	switch displaced := c.Displaced; {
	case displaced == nil, displaced.hasFingerprint(): // which must never be written as if it were the value
		return KeyState{Value: c.Replaced}
	case displaced.Removed:
		return KeyState{Claim: displaced}
	default:
		return KeyState{Value: &displaced.Value, Claim: displaced}
	}
}

// DropStaleClaim ends the claim on a key that someone else has changed or removed.
func DropStaleClaim(s KeyState) KeyState {
	if s.Claim != nil && !s.Claim.IsFor(s.Value) {
		s.Claim = nil
	}
	return s
}

// ClaimedForm is the value itself, or a fingerprint by which a long one is recognized.
func ClaimedForm(value string) string {
	if len(value) <= maxClaimedBytes {
		return value
	}
	sum := sha256.Sum256([]byte(value))
	return fingerprintPrefix + hex.EncodeToString(sum[:])
}

// IsFor reports whether that is the value which the policy wrote. Nil is an absent key.
func (c *Claim) IsFor(value *string) bool {
	if value == nil || c.Removed {
		return value == nil && c.Removed
	}
	return c.Value == *value || c.hasFingerprint() && c.Value == ClaimedForm(*value)
}

func (c *Claim) isRemoval() bool { return c != nil && c.Removed }

func (c *Claim) hasFingerprint() bool { return strings.HasPrefix(c.Value, fingerprintPrefix) }

// whole returns the claim with a value that can be written back, or nil if the key no longer has that value.
func (c *Claim) whole(current *string) *Claim {
	if !c.hasFingerprint() {
		return c
	}
	if !c.IsFor(current) {
		return nil
	}
	expanded := *c
	expanded.Value = *current
	return &expanded
}
