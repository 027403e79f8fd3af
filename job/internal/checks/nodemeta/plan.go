package nodemeta

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const differsFromBackup loss = "the node differs from the backup in "

// openNode is a node that has something to patch or to report. It keeps what its decision rested on,
// which takes far less memory than the decision, and gives the same one again whatever the ledger holds by then.
type openNode struct {
	basis memory.Basis
	holds rules.Holds
	// unrecorded tells of what its record had no room for.
	unrecorded check.Plan
}

func (c *metadataCheck) Record() {
	c.stampPolicies()
	c.memory.RecordCluster()
	c.braked = c.brake.Record()
	for _, node := range c.nodes {
		if open, isOpen := c.recordNode(node); isOpen {
			c.open = append(c.open, open)
		}
	}
}

// recordOnly is [metadataCheck.Record] for a run that fixes nothing, and so has no say on the policy.
func (c *metadataCheck) recordOnly() {
	c.memory.RecordCluster()
	for _, node := range c.nodes {
		c.recordKeys(node)
	}
}

// recordKeys records a node that this run does not fix. Its restore, and what that has to tell, wait for a run that does.
func (c *metadataCheck) recordKeys(node *cluster.Node) {
	in := c.memory.InputFor(node)
	in.OnlyRecord()
	d := decide(in, c.holdsFor(node))
	c.memory.RecordNode(c.memory.BasisOf(&in), &in, &d.NextRecords)
}

// recordNode is all that a pass does for a node that is in order.
func (c *metadataCheck) recordNode(node *cluster.Node) (open openNode, isOpen bool) {
	if !c.scope.Includes(node) {
		c.recordKeys(node)
		return open, false
	}
	in := c.memory.InputFor(node)
	open = openNode{basis: c.memory.BasisOf(&in), holds: c.holdsFor(node)}
	d := decide(in, open.holds)
	open.unrecorded = c.memory.RecordNode(open.basis, &in, &d.NextRecords)
	fits := len(open.unrecorded.Findings)+len(open.unrecorded.Warnings) == 0
	return open, !fits || !d.isQuiet() || c.memory.IsNamed(node.Name)
}

// holdsFor must follow the reading of the node's record, which can show its shard to be damaged.
func (c *metadataCheck) holdsFor(node *cluster.Node) rules.Holds {
	return rules.Holds{
		RecordUnreadable: !c.ledger.Readable(node.Name),
		Brake:            c.braked,
		MissingPolicies:  c.missingPolicies,
		History:          c.recentFixes,
		Node:             node,
	}
}

func (c *metadataCheck) Plan() check.Plan {
	p := check.Plan{
		Basis:    c.policies.Digest(),
		Partial:  len(c.missingPolicies) > 0,
		Warnings: slices.Concat(c.policies.Warnings(), c.unknownNodeWarnings(), c.memory.RequestWarnings, c.brake.EvictionWarnings()),
	}
	for _, open := range c.open {
		p.Add(c.planNode(open, 1))
	}
	return p
}

// planNode plans one node's patch. attempt counts the patches tried, this one included.
func (c *metadataCheck) planNode(open openNode, attempt int) (p check.Plan) {
	in := c.memory.InputOn(open.basis)
	node := in.Node
	d := decide(in, open.holds)
	p.Add(open.unrecorded)
	p.Findings = append(p.Findings, openFindings(&in, &d)...)
	if c.onRequest && len(d.Left) > 0 {
		p.Warnings = append(p.Warnings, memory.NotRestoredWarning(node.Name, d.Left))
	}
	if c.memory.IsNamed(node.Name) && !d.Restores {
		p.Warnings = append(p.Warnings, c.memory.NothingToRestore(&in, &d.NextRecords))
	}
	if len(d.edits) == 0 {
		return p
	}

	step := &patchStep{check: c, node: node, edits: d.edits, basis: open.basis, holds: open.holds, loss: rebuiltWithout, attempt: attempt}
	switch {
	case in.AsksForBackup():
		step.loss = differsFromBackup
	case in.AsksForHistory():
		step.loss = differsFromHistory
	}
	findings := editFindings(node, d.edits, step.loss)
	if node.Skipped() {
		p.Hold(check.Skipped(node.Ref()), findings...)
		return p
	}
	step.fix = &check.Fix{
		Object:   node.Ref(),
		Findings: findings,
		Flapping: rules.FlapKeys(node.UID, d.edits...),
		Action:   "MetadataMended",
		Urgent:   node.HasTaint(nodekey.PendingName),
		Step:     step,
	}
	p.Fixes = []*check.Fix{step.fix}
	return p
}
