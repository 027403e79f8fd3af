package nodemeta

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// An annotation can have 256 KiB, and one rule can put it on thousands of nodes. So a long value
// is held whole only where it may have to be written: in a patch, among the keys to restore,
// and as what a policy has replaced.

const (
	// maxShownBytes is the longest value that a finding shows whole.
	maxShownBytes = 512
	// maxClaimedBytes is the longest value that a claim holds whole.
	maxClaimedBytes   = 2 << 10
	fingerprintPrefix = "nodemend.io/sha256:"
)

// shown cuts a long value, and says so.
func shown(value string) string {
	if len(value) <= maxShownBytes {
		return value
	}
	mark := fmt.Sprintf("... (cut from %d bytes)", len(value))
	return strings.ToValidUTF8(value[:maxShownBytes-len(mark)], "") + mark
}

// shownIfPresent is [shown] for the value of an edit.
func shownIfPresent(value *string) *string {
	if value == nil || len(*value) <= maxShownBytes {
		return value
	}
	return new(shown(*value))
}

// claimedForm is the value itself, or a fingerprint by which a long one is recognized.
func claimedForm(value string) string {
	if len(value) <= maxClaimedBytes {
		return value
	}
	sum := sha256.Sum256([]byte(value))
	return fingerprintPrefix + hex.EncodeToString(sum[:])
}

// isFor reports whether that is the value which the policy wrote. Nil is an absent key.
func (c *claim) isFor(value *string) bool {
	return value != nil && (c.Value == *value || c.hasFingerprint() && c.Value == claimedForm(*value))
}

func (c *claim) hasFingerprint() bool { return strings.HasPrefix(c.Value, fingerprintPrefix) }

// compact returns the claim with a long value in its claimed form. The first release stored it whole.
func (c *claim) compact() *claim {
	if c == nil || len(c.Value) <= maxClaimedBytes {
		return c
	}
	compacted := *c
	compacted.Value = claimedForm(c.Value)
	return &compacted
}

// whole returns the claim with a value that can be written back, or nil if the key no longer has that value.
func (c *claim) whole(current *string) *claim {
	if !c.hasFingerprint() {
		return c
	}
	if !c.isFor(current) {
		return nil
	}
	expanded := *c
	expanded.Value = *current
	return &expanded
}
