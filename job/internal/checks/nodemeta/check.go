// Package nodemeta keeps nodes' labels, annotations, taints and cordons as the
// policy declares them, with one patch for each node.
package nodemeta

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

// Definition registers the check.
var Definition = check.Definition{
	Name: report.CheckNodeMetadata,
	New:  func(world *check.World) check.Check { return &metadataCheck{World: world} },
}

type metadataCheck struct {
	*check.World
	nodes cluster.NodeList
}

func (c *metadataCheck) Observe(ctx context.Context) (err error) {
	c.nodes, err = c.Nodes(ctx)
	return err
}

func (c *metadataCheck) Plan() (p plan.Plan) {
	for _, node := range c.nodes {
		p.Add(c.planNode(node, 1))
	}
	return p
}

// planNode makes the plan for one node. attempt counts the patches tried, this one included.
func (c *metadataCheck) planNode(node *cluster.Node, attempt int) (p plan.Plan) {
	if !c.InScope(node) {
		return p
	}
	d := decide(node, c.Policy)
	for _, conflict := range d.conflicts {
		p.Findings = append(p.Findings, conflictFinding(node, conflict))
	}
	switch {
	case len(d.edits) == 0:
	case node.Skipped():
		p.Hold(plan.Skipped(node.Ref()), driftFinding(node, d.edits))
	default:
		p.Fixes = []*plan.Fix{{
			Object:   node.Ref(),
			Findings: []report.Finding{driftFinding(node, d.edits)},
			Action:   "MetadataMended",
			Urgent:   isPending(node),
			Step:     &patchStep{check: c, node: node, edits: d.edits, attempt: attempt},
		}}
	}
	return p
}
