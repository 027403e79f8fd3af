// Package nodeaddr reports what still holds a node's old address and is not pod-ip's to heal: pods that
// nothing selects, a Node's own keys, and the settings of workloads and other objects. It also reports
// Nodes that are dead beside a successor, share an address, or have none. It fixes nothing.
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
	needs := cluster.Pods.In("").Allow(cluster.VerbList).And(cluster.Nodes.In("").Allow(cluster.VerbList))
	for _, collection := range collections {
		needs = needs.And(collection.Allow(cluster.VerbList))
	}
	return check.Definition{
		Name:  report.CheckNodeAddress,
		Needs: needs,
		New: func(handle check.Handle) check.Check {
			pods.StampEntries(handle.Policy, handle.Stamps, handle.Client.Now())
			c := &addressCheck{
				Handle:    handle,
				selection: pods.NewSelection(options.PodSelector, handle.Policy, handle.Stamps, handle.Client.Now()),
				records:   ledger.Open[record](handle.Ledger, section),
				odd:       ledger.Open[oddNode](handle.Ledger, oddSection),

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
	odd       ledger.Table[oddNode]

	nodes cluster.NodeList
	// oldAddressesIn holds, by node and name, what matters of the annotations that were too large to keep.
	oldAddressesIn map[string]map[string]string
	// looks are at the nodes whose pods there is cause to list, in the order of their names.
	looks []*look
	// suggested are the entries for the workloads that the looks found.
	suggested pods.Suggestions

	dismissed dismissals
	search    *search
	// found are the search's findings, and onNodes those about the Nodes' own keys.
	found   []searchFinding
	onNodes []report.Finding
}

func (c *addressCheck) Observe(ctx context.Context) (err error) {
	c.nodes, err = c.Scope.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range c.nodes {
		if !node.Skipped() {
			move, _ := c.Addresses.Move(node.Name)
			c.onNodes = append(c.onNodes, leftOverOnNode(c.withOldAddresses(node), move.Lost)...)
		}
	}
	c.dismissed = dismissalsIn(c.nodes)
	c.looks = c.dueLooks()
	c.search = newSearch(c.Handle, c.nodes)
	if err := c.listPods(ctx); err != nil {
		return err
	}
	if err := c.dropNewAddresses(ctx); err != nil {
		return err
	}
	c.dropDismissedDoubts()
	return c.finishSearch(ctx)
}

func (c *addressCheck) finishSearch(ctx context.Context) error {
	rest := c.search.lookAtKnownHolders
	if c.search.isFull {
		rest = c.search.lookAtCollections
	}
	if err := rest(ctx); err != nil {
		return err
	}
	c.found = c.search.findings(c.dismissed)
	if c.search.isFull || !c.search.hasEmptied(c.nodesWithFindings()) {
		return nil
	}
	if err := c.search.lookAtAllAgain(ctx); err != nil {
		return err
	}
	c.found = c.search.findings(c.dismissed)
	return nil
}

// nodesWithFindings are those of whose lost addresses something is left.
func (c *addressCheck) nodesWithFindings() map[string]bool {
	open := map[string]bool{}
	for _, l := range c.looks {
		open[l.node.Name] = len(l.stale) > 0
	}
	for _, f := range c.onNodes {
		open[f.Node] = true
	}
	for _, f := range c.found {
		for _, name := range f.Nodes {
			open[name] = true
		}
	}
	return open
}

// Plan has only findings.
func (c *addressCheck) Plan() check.Plan {
	// A damaged shard hides the moves of its nodes.
	p := check.Plan{Findings: c.nodeFindings(), Partial: c.Ledger.Damage() != nil || c.search.isBehind()}
	add := func(f report.Finding) {
		switch {
		case slices.ContainsFunc(f.AllNodes(), c.Scope.IncludesName):
			p.Findings = append(p.Findings, f)
		case c.Scope.Covers(f):
			p.Partial = true // or the engine would close it
		}
	}
	for _, f := range c.onNodes {
		add(f)
	}
	holders := map[cluster.Ref]bool{}
	for _, f := range c.found {
		add(f.Finding)
		holders[f.ref] = true
	}
	for _, w := range groupByWorkload(c.looks, pods.Stale) {
		add(w.staleFinding(c.suggested.For[w.ref], holders))
	}
	for _, w := range groupByWorkload(c.looks, pods.InDoubt) {
		add(w.doubtFinding(holders, c.dismissed))
	}
	return p
}
