package nodemeta

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

func (c *metadataCheck) Plan() check.Plan {
	p := check.Plan{Basis: c.policies.Digest(), Partial: len(c.missingPolicies) > 0, Warnings: slices.Concat(c.policyWarnings(), c.requestWarnings, c.evictionWarnings())}
	recordDepartures(c.records, c.nodes, c.remember.KeepFor, c.clock)
	c.machines = indexMachines(c.ledger, c.nodes)
	c.brake = c.evaluateBrake()
	for _, node := range c.nodes {
		p.Add(c.planNode(node, 1))
	}
	return p
}

// planNode updates one node's record and plans its patch. attempt counts the patches tried, this one included.
func (c *metadataCheck) planNode(node *cluster.Node, attempt int) check.Plan {
	var p check.Plan
	if !c.scope.Includes(node) {
		return p
	}
	in := c.inputFor(node)
	basis := decisionBasis{stored: c.records.Encoded(node.Name), kin: in.kin, holds: c.holdsFor(node)}
	d := decide(in, basis.holds)
	if !in.stored.sameAs(d.unpatched) { // on most runs no record is encoded at all
		p = c.save(node, d.unpatched, false)
	}
	inFull := attempt > 1 || c.allowance.take(&d)
	named := leftKeysNamed
	if !inFull {
		named = leftKeysNamedInShort
	}
	p.News = c.tellNotRestored(node.Name, d.left, named)
	p.Findings = append(p.Findings, openFindings(&in, &d)...)

	if node.Name == c.request.Node && !restoresKeys(d.edits) {
		p.Warnings = append(p.Warnings, c.nothingToRestore(&in, &d))
		c.finishMove(node.Name)
	}
	switch {
	case len(d.edits) == 0:
	case node.Skipped():
		p.Hold(check.Skipped(node.Ref()), editFindings(node, d.edits)...)
	case !inFull:
		p.Hold(tooManyChanges, editFindings(node, d.edits)...)
	default:
		p.Fixes = []*check.Fix{c.newPatch(&in, d.edits, basis, attempt)}
	}
	if !inFull {
		p.Findings = inShort(p.Findings)
	}
	return p
}

func (c *metadataCheck) newPatch(in *nodeInput, edits []edit, basis decisionBasis, attempt int) *check.Fix {
	node := in.node
	step := &patchStep{check: c, node: node, edits: edits, basis: basis, attempt: attempt}
	step.fix = &check.Fix{
		Object:   node.Ref(),
		Findings: editFindings(node, edits),
		Flapping: flapKeys(node.UID, edits...),
		Action:   "MetadataMended",
		Urgent:   node.HasTaint(nodekey.PendingName),
		Step:     step,
	}
	if first := &step.fix.Findings[0]; len(in.asked.earlier) > 0 && first.Code == report.CodeMetadataLost {
		first.Message = strings.Replace(first.Message, rebuiltWithout, "the node differs from its history in ", 1)
	}
	return step.fix
}

func (c *metadataCheck) inputFor(node *cluster.Node) nodeInput {
	stored, _ := c.records.Get(node.Name)
	return c.inputFrom(node, stored, c.kinOf(node, &stored))
}

func (c *metadataCheck) inputFrom(node *cluster.Node, stored record, k kin) nodeInput {
	in := newNodeInput(node, stored, c.policies, &c.remember, c.clock)
	in.kin = k
	if node.Name == c.request.Node {
		in.asked = c.asked
	}
	return in
}

// holdsFor must follow inputFor, since reading a record can show its shard to be damaged.
func (c *metadataCheck) holdsFor(node *cluster.Node) holds {
	return holds{
		recordUnreadable: !c.ledger.Readable(node.Name),
		brake:            c.brake,
		missingPolicies:  c.missingPolicies,
		history:          c.history,
		node:             node,
	}
}

func (c *metadataCheck) Record() {}
