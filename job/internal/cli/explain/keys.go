package explain

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// KeyCount sums up the keys of many nodes.
type KeyCount struct {
	Nodes  int                   `json:"nodes"`
	ByFate map[nodemeta.Fate]int `json:"byFate"`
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
	byFate := map[nodemeta.Fate]int{nodemeta.FateRestored: 0, nodemeta.FateDeclared: 0, nodemeta.FateRewritten: 0, nodemeta.FateWaits: 0, nodemeta.FateLost: 0}
	return &KeyCount{ByFate: byFate, Reasons: []Reason{}}
}

// Add counts the keys of one node.
func (c *KeyCount) Add(keys []nodemeta.Key) {
	c.Nodes++
	for _, key := range keys {
		if key.Missing {
			continue
		}
		c.ByFate[key.Fate]++
		if key.Fate == nodemeta.FateRestored && !key.OnRecord {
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
