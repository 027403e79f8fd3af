// Package nodeaddr reports what still holds a node's old address and is not pod-ip's
// to heal: pods that nothing selects, a Node's own keys, and static pods. It fixes nothing.
package nodeaddr

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/report"
)

// Options are the settings that the check uses.
type Options struct {
	PodSelector config.PodSelector
}

// Define returns the check under these options.
func Define(options Options) check.Definition {
	return check.Definition{
		Name:  report.CheckNodeAddress,
		Needs: cluster.Pods.In("").Allow(cluster.VerbList).And(cluster.Nodes.In("").Allow(cluster.VerbList)),
		New: func(handle check.Handle) check.Check {
			pods.StampEntries(handle.Policy, handle.Stamps, handle.Client.Now())
			c := &addressCheck{
				Handle:    handle,
				selection: pods.NewSelection(options.PodSelector, handle.Policy, handle.Stamps, handle.Client.Now()),
				records:   ledger.Open[record](handle.Ledger, section),

				oldAddressesIn: map[string]map[string]string{},
			}
			handle.Scope.Use(c.keepAnnotations)
			return c
		},
	}
}

type addressCheck struct {
	check.Handle
	selection *pods.Selection
	records   ledger.Table[record]

	nodes cluster.NodeList
	// oldAddressesIn holds, by node and name, what matters of the annotations that were too large to keep.
	oldAddressesIn map[string]map[string]string
	// looks are at the nodes whose pods there is cause to list, in the order of their names.
	looks []*look
	// suggested are the entries for the workloads that the looks found.
	suggested pods.Suggestions
}

func (c *addressCheck) Observe(ctx context.Context) (err error) {
	c.nodes, err = c.Scope.Nodes(ctx)
	if err != nil {
		return err
	}
	c.looks = c.dueLooks()
	if err := c.listPods(ctx); err != nil {
		return err
	}
	return c.dropNewAddresses(ctx)
}

// Plan has only findings and warnings.
func (c *addressCheck) Plan() check.Plan {
	p := check.Plan{Warnings: sharedAddresses(c.nodes, c.Scope.Includes)}
	for _, node := range c.nodes {
		if c.Scope.Includes(node) && !node.Skipped() {
			move, _ := c.Addresses.Move(node.Name)
			p.Findings = append(p.Findings, leftOverOnNode(c.withOldAddresses(node), move.Lost)...)
		}
	}

	var unsure []string
	for _, l := range c.looks {
		if c.Scope.Includes(l.node) {
			p.Findings = append(p.Findings, l.leftOvers...)
			unsure = append(unsure, l.unsure...)
		}
	}
	p.News = unsureWarning(unsure)

	for _, w := range groupByWorkload(c.looks) {
		finding := w.finding(c.suggested.For[w.ref])
		switch {
		case slices.ContainsFunc(w.pods, func(s *stalePod) bool { return c.Scope.Includes(s.node) }):
			p.Findings = append(p.Findings, finding)
		case finding.Node == "":
			p.Partial = true // the engine would close it, since it names no node that is out of scope
		}
	}
	// A damaged shard hides the moves of its nodes.
	p.Partial = p.Partial || c.Ledger.Damage() != nil
	return p
}
