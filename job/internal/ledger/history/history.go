// Package history keeps what has happened to each node. docs/history.md has its bounds.
package history

import (
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Kind is what happened.
type Kind string

// The kinds of event.
const (
	// FirstSeen starts a node's record. Its keys of that time are no changes.
	FirstSeen Kind = "first-seen"
	Move      Kind = "move"
	Eviction  Kind = "eviction"
	// Rebuild is a Node that has registered again. The changes that follow are the keys that it lost.
	Rebuild Kind = "rebuild"
	// NewMachine follows a rebuild in which nothing showed the machine to be the same. What came before it may be another's.
	NewMachine Kind = "new-machine"
	// Change is a remembered key that came, went or got another value.
	Change Kind = "change"
	// NotRestored is a key that a restore left off.
	NotRestored Kind = "not-restored"
)

// Event is one thing that happened to a node.
type Event struct {
	Kind Kind        `json:"kind"`
	Key  nodekey.Key `json:"key,omitzero"`
	// From and To are nil for an absent key. For a move they are the addresses.
	From *string `json:"from,omitempty"`
	To   *string `json:"to,omitempty"`
	// By is empty if that is not known, as for a removal.
	By     nodekey.Writer `json:"by,omitempty"`
	Detail string         `json:"detail,omitempty"`
}
