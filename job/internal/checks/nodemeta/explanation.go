package nodemeta

import (
	"time"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Fate is what becomes of a key if its node registers again as the same machine.
type Fate string

// The fates. A key survives under the first three.
const (
	FateRestored Fate = "restored"
	// FateDeclared is set again by a rule.
	FateDeclared Fate = "declared"
	// FateRewritten is sure to be written again by the kubelet or a controller.
	FateRewritten Fate = "rewritten"
	// FateWaits is on record, and a run does not restore it by itself.
	FateWaits Fate = "waits"
	FateLost  Fate = "lost"
)

// Key is one label, annotation or taint of a node, or its cordon.
type Key struct {
	Key nodekey.Key `json:"key"`
	// Missing is set if a rule wants the key and the node lacks it. Value is then the rule's.
	Missing bool `json:"missing,omitempty"`
	// Value is absent for an annotation that is not remembered.
	Value  *string        `json:"value,omitempty"`
	Writer nodekey.Writer `json:"writer,omitempty"`
	// Rules set the key, and are named POLICY/RULE.
	Rules []string `json:"rules,omitempty"`
	Fate  Fate     `json:"fate"`
	// Why is set for a key that waits or is lost.
	Why string `json:"why,omitempty"`
	// OnRecord is set if the ledger has the key with this value already.
	OnRecord bool `json:"onRecord"`
}

// Identity is what tells whether a new Node is the same machine.
type Identity struct {
	ProviderID string `json:"providerID"`
	SystemUUID string `json:"systemUUID"`
	// Placeholder is set if the systemUUID is one that firmware reports when its maker set none.
	Placeholder bool `json:"placeholder"`
	// SharedWith are other names with the same systemUUID.
	SharedWith []string `json:"sharedWith,omitempty"`
	// Recognised is set if the machine would be known again after a rebuild.
	Recognised bool `json:"recognised"`
	// EarlierName is one under which this machine's keys are on record.
	EarlierName string        `json:"earlierName,omitempty"`
	Earlier     []EarlierNode `json:"earlierNodes,omitempty"`
}

// EarlierNode had this name, and its keys are yet to be restored.
type EarlierNode struct {
	ProviderID string    `json:"providerID"`
	SystemUUID string    `json:"systemUUID"`
	GoneAt     time.Time `json:"goneAt"`
	Keys       int       `json:"keys"`
	// Match says how it relates to the present Node.
	Match string `json:"match"`
}
