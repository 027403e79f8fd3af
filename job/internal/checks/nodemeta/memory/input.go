package memory

import (
	"time"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// unsavedRunsFor is how long a Node without a record still counts as new, since the runs that saw it may have failed to save.
const unsavedRunsFor = time.Hour

// Input is all that is known of one node before it is planned.
type Input struct {
	Node *cluster.Node
	// live are the keys that the node has now.
	live rules.Keys
	// stored is the ledger's record, which is zero if there is none.
	stored Record
	// Record is the stored one, brought up to date with the node.
	Record   Record
	policies *policy.Set
	filter   keyFilter
	clock    ledger.Clock
	// watched is set if the name was on record in the last run, or the Node is too new for that.
	watched bool
	kin     kin
	// asked is zero unless a person has asked for a restore of this node.
	asked asked
}

func newNodeInput(node *cluster.Node, stored Record, policies *policy.Set, remember *rememberSettings, clock ledger.Clock) Input {
	live := rules.KeysOf(node)
	joinedLately := !clock.Previous.IsZero() && node.Created.After(clock.Previous.Add(-unsavedRunsFor))
	return Input{
		Node:     node,
		live:     live,
		stored:   stored,
		Record:   refreshRecord(stored, node, live, clock),
		policies: policies,
		filter:   remember.filterFor(node),
		clock:    clock,
		watched:  stored.Complete || stored.UID == "" && joinedLately,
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

// ForRules returns the part that the rules see.
func (in *Input) ForRules() rules.Input {
	others := rules.OthersKeys{Include: in.filter.Include, Ignore: in.filter.Ignore, OnCloud: in.filter.onCloud, ControllerKeys: in.filter.controllerKeys}
	return rules.Input{Node: in.Node, Live: in.live, Owned: in.Record.Ownership, Policies: in.policies, Others: others}
}
