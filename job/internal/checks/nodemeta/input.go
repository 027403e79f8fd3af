package nodemeta

import (
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// nodeInput is all that is known of one node before it is planned.
type nodeInput struct {
	node *cluster.Node
	// live are the keys that the node has now.
	live nodeKeys
	// stored is the ledger's record, which is zero if there is none.
	stored record
	// record is the stored one, brought up to date with the node.
	record   record
	policies *policy.Set
	filter   keyFilter
	clock    ledger.Clock
	// watched is set if the record shows what the node had in the last run, or the Node is newer than that run.
	watched bool
	kin     kin
	// asked is zero unless a person has asked for a restore of this node.
	asked asked
}

func newNodeInput(node *cluster.Node, stored record, policies *policy.Set, remember *rememberSettings, clock ledger.Clock) nodeInput {
	live := keysOf(node)
	joinedSinceLastRun := !clock.Previous.IsZero() && node.Created.After(clock.Previous)
	return nodeInput{
		node:     node,
		live:     live,
		stored:   stored,
		record:   refreshRecord(stored, node, live, clock),
		policies: policies,
		filter:   remember.filterFor(node),
		clock:    clock,
		watched:  stored.Complete || stored.UID == "" && joinedSinceLastRun,
	}
}

// lookup returns a key's value, or nil if it is absent.
func lookup(values nodekey.Values, key nodekey.Key) *string {
	if value, present := values[key]; present {
		return new(value)
	}
	return nil
}

func has(values nodekey.Values, key nodekey.Key) bool {
	_, present := values[key]
	return present
}

func holdsValue(values nodekey.Values, key nodekey.Key, value string) bool {
	found, present := values[key]
	return present && found == value
}
