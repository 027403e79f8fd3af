package nodemeta

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// openNode is a node that has something to patch or to report.
type openNode struct {
	node  *cluster.Node
	basis decisionBasis
	// unrecorded tells of what its record had no room for.
	unrecorded check.Plan
}

func (c *metadataCheck) Record() {
	c.stampPolicies()
	c.storeRememberSettings()
	c.updateAcceptances()
	recordDepartures(c.records, c.nodes, c.remember.KeepFor, c.clock)
	c.machines = indexMachines(c.ledger, c.nodes)
	c.brake = c.evaluateBrake()
	for _, node := range c.nodes {
		if open, isOpen := c.recordNode(node); isOpen {
			c.open = append(c.open, open)
		}
	}
}

// recordNode stores what is true of a node whether or not it is patched.
func (c *metadataCheck) recordNode(node *cluster.Node) (open openNode, isOpen bool) {
	if !c.scope.Includes(node) {
		return open, false
	}
	in := c.inputFor(node)
	open = openNode{node: node, basis: decisionBasis{stored: c.records.Encoded(node.Name), kin: in.kin, holds: c.holdsFor(node)}}
	d := decide(in, open.basis.holds)
	changed := !in.stored.sameAs(d.unpatched)
	if changed { // on most runs no record is encoded at all
		open.unrecorded = c.save(node, d.unpatched, false)
	}
	c.noteLeftOff(node.Name, d.left)
	isAsked := node.Name == c.request.Node
	if isAsked && !restoresKeys(d.edits) {
		c.finishMove(node.Name)
	}
	isOpen = isAsked || !d.isQuiet() || len(open.unrecorded.Findings)+len(open.unrecorded.Warnings) > 0
	if c.dryRun && (changed || isOpen) {
		c.asFound[node.Name] = open.basis
	}
	return open, isOpen
}

func (c *metadataCheck) Plan() check.Plan {
	defer c.ledger.Freeze()()
	p := check.Plan{Basis: c.policies.Digest(), Partial: len(c.missingPolicies) > 0, Warnings: slices.Concat(c.policyWarnings(), c.requestWarnings, c.evictionWarnings())}
	for _, open := range c.open {
		p.Add(c.planNode(open, 1))
	}
	return p
}

// planNode plans one node's patch. attempt counts the patches tried, this one included.
func (c *metadataCheck) planNode(open openNode, attempt int) (p check.Plan) {
	node := open.node
	in := c.inputOn(node, open.basis)
	d := decide(in, open.basis.holds)
	p.Add(open.unrecorded)
	p.Findings = append(p.Findings, openFindings(&in, &d)...)
	if len(d.left) > 0 {
		p.News = append(p.News, notRestoredWarning(node.Name, d.left))
	}
	if node.Name == c.request.Node && !restoresKeys(d.edits) {
		p.Warnings = append(p.Warnings, c.nothingToRestore(&in, &d))
	}
	switch {
	case len(d.edits) == 0:
	case node.Skipped():
		p.Hold(check.Skipped(node.Ref()), editFindings(node, d.edits)...)
	default:
		p.Fixes = []*check.Fix{c.newPatch(&in, d.edits, open.basis, attempt)}
	}
	return p
}

func (c *metadataCheck) inputOn(node *cluster.Node, basis decisionBasis) nodeInput {
	stored, _ := basis.stored.Decode()
	return c.inputFrom(node, stored, basis.kin)
}

// inputAsFound is the node beside its record as the last run left it. It serves dry runs only.
func (c *metadataCheck) inputAsFound(node *cluster.Node) nodeInput {
	if basis, noted := c.asFound[node.Name]; noted {
		return c.inputOn(node, basis)
	}
	return c.inputFor(node)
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
