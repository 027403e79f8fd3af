package nodeaddr

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// A node's pods are listed only while its record gives cause. The record changes only after
// they were listed, so a cause outlasts a run that fails, is killed or lacks this check.
//
// The invariant: each node with a pod in a finding has Open set. So a run sees all the
// stale pods of a workload, although it lists the pods of only some nodes.

const section ledger.Section = "examined"

// secondLookAfter is how long a kubelet may take to learn its Node's address, or to replace a pod that has gone.
const secondLookAfter = 2 * time.Minute

// record is what the last look at one node's pods found.
type record struct {
	// Addresses and Choices are digests of the node's addresses, and of what selects or dismisses its pods.
	Addresses string `json:"addresses"`
	Choices   string `json:"choices"`
	// Open is set if a pod was in a finding.
	Open bool `json:"open,omitempty"`
	// LookAgain is set from a change of the addresses, or the end of the findings, until the second look.
	LookAgain time.Time `json:"lookAgain,omitzero"`
	// Move is the time of the latest move for which Containers were noted.
	Move time.Time `json:"move,omitzero"`
	// Containers are those that ran at a move and still do, with the addresses that they took.
	Containers map[string]address.Set `json:"containers,omitempty"`
	// Doubts are those that started either before the move or after it, with the addresses that they may have taken.
	Doubts map[string]address.Set `json:"doubts,omitempty"`
}

// dueLooks starts a look at each node that gives cause.
func (c *addressCheck) dueLooks() (looks []*look) {
	now := c.Client.Now()
	selected := fmt.Sprint(c.selection.Digest(), c.selection.IsPartial())
	plainChoices := check.Digest([]string{selected})
	for _, node := range c.nodes {
		if len(address.Of(node)) == 0 {
			continue
		}
		move, moved := c.Addresses.Move(node.Name)
		last, known := c.records.Get(node.Name)
		next := record{Addresses: addressDigest(node, move), Choices: cmp.Or(choiceDigest(node, selected), plainChoices), Move: move.At}
		changed := next.Addresses != last.Addresses || move.IsNew()
		secondLookIsDue := !last.LookAgain.IsZero() && !now.Before(last.LookAgain)
		hasCause := c.DryRun || changed || secondLookIsDue || next.Choices != last.Choices
		// An open node counts even out of scope, or the finding of a workload that spans nodes would shrink.
		due := last.Open || hasCause && c.Scope.Includes(node)
		if !due {
			continue
		}

		switch {
		case changed && (known || moved):
			next.LookAgain = c.timeOfSecondLook()
		case !secondLookIsDue:
			next.LookAgain = last.LookAgain
		}
		next.Containers = map[string]address.Set{}
		next.Doubts = map[string]address.Set{}
		looks = append(looks, &look{node: node, move: move, previous: c.Addresses.Previous(node), hasCause: hasCause, last: last, next: next})
	}
	return looks
}

func (c *addressCheck) timeOfSecondLook() time.Time {
	return c.Client.Now().Add(secondLookAfter).Truncate(time.Second)
}

func addressDigest(node *cluster.Node, move address.Move) string {
	return check.Digest([]string{string(node.UID), address.Of(node).String(), move.Lost.String(), move.At.UTC().Format(time.RFC3339)})
}

// choiceDigest is empty for a node without choices of its own, which nearly all are.
func choiceDigest(node *cluster.Node, selected string) string {
	if node.Skipped() {
		return "skipped"
	}
	if dismissals := dismissalsOn(node); len(dismissals) > 0 {
		return check.Digest(append(dismissals, selected))
	}
	return ""
}

// Record stores what the search and each look found.
func (c *addressCheck) Record() {
	c.recordOddNodes()
	c.search.record(c.found, c.nodesWithFindings())
	withStaticHolder := map[string]bool{}
	for _, f := range c.found {
		withStaticHolder[f.Node] = withStaticHolder[f.Node] || f.Reason == report.ReasonStaticPod
	}
	for _, l := range c.looks {
		l.next.Open = len(l.stale) > 0 || withStaticHolder[l.node.Name]
		if l.last.Open && !l.next.Open {
			// A deleted mirror pod, for one, comes back as wrong as it was.
			l.next.LookAgain = c.timeOfSecondLook()
		}
		_ = c.records.Put(l.node.Name, l.next) // if it cannot be stored, the cause remains
	}
	for _, name := range c.records.Names() {
		if c.nodes.Find(name) == nil {
			c.records.Expire(name)
		}
	}
}
