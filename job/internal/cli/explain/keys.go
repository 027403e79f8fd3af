package explain

import (
	"cmp"
	"slices"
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

// KeyCount sums up the keys of many nodes.
type KeyCount struct {
	Nodes  int          `json:"nodes"`
	ByFate map[Fate]int `json:"byFate"`
	// NotOnRecord counts the keys that are restored only once a run has recorded them.
	NotOnRecord int `json:"notOnRecord"`
	// Reasons are why keys wait or are lost, commonest first.
	Reasons []Reason `json:"reasons"`
}

// Reason is why some keys would not survive.
type Reason struct {
	Why     string      `json:"why"`
	Keys    int         `json:"keys"`
	Example nodekey.Key `json:"example"`
}

// NewKeyCount counts no node yet.
func NewKeyCount() *KeyCount {
	byFate := map[Fate]int{FateRestored: 0, FateDeclared: 0, FateRewritten: 0, FateWaits: 0, FateLost: 0}
	return &KeyCount{ByFate: byFate, Reasons: []Reason{}}
}

// Add counts the keys of one node.
func (c *KeyCount) Add(keys []Key) {
	c.Nodes++
	for _, key := range keys {
		c.ByFate[key.Fate]++
		if key.Fate == FateRestored && !key.OnRecord {
			c.NotOnRecord++
		}
		if key.Why == "" {
			continue
		}
		i := slices.IndexFunc(c.Reasons, func(r Reason) bool { return r.Why == key.Why })
		if i < 0 {
			i = len(c.Reasons)
			c.Reasons = append(c.Reasons, Reason{Why: key.Why, Example: key.Key})
		}
		c.Reasons[i].Keys++
	}
	slices.SortStableFunc(c.Reasons, func(a, b Reason) int { return cmp.Compare(b.Keys, a.Keys) })
}
