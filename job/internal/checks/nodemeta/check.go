// Package nodemeta keeps nodes' labels, annotations, taints and cordons as the
// policy declares them, and gives a rebuilt node back what it had, with one patch for each node.
package nodemeta

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

// Definition registers the check.
var Definition = check.Definition{
	Name: report.CheckNodeMetadata,
	New:  func(world *check.World) check.Check { return newCheck(world) },
	Needs: func(*config.Settings) cluster.Permissions {
		return cluster.Nodes.In("").Allow(cluster.VerbList).ToFix(cluster.Nodes.In("").Allow(cluster.VerbGet, cluster.VerbPatch))
	},
}

const policyStamp = "policy/"

type metadataCheck struct {
	*check.World
	records ledger.Table[record]
	// vouchedFor is the node that a person has asked to restore.
	vouchedFor string

	now      time.Time
	nodes    cluster.NodeList
	managers map[string]fieldManagers // by node
	remember remembering
	// missing are the policies that this run lacks and another has loaded lately.
	missing []string
	brake   *plan.Verdict
}

func newCheck(world *check.World) *metadataCheck {
	return &metadataCheck{World: world, records: nodeRecords(world.Ledger)}
}

func (c *metadataCheck) Observe(ctx context.Context) (err error) {
	c.stampPolicies()
	if c.nodes, err = c.Nodes(ctx); err != nil {
		return err
	}
	c.now = c.Client.Now()
	c.missing = slices.DeleteFunc(c.Notes.Stamps.RecentWith(policyStamp, c.now), c.Policy.Has)
	c.remember = currentRemembering(c.Ledger, c.Policy, c.missing)
	c.readManagers(ctx)
	if c.vouchedFor != "" {
		return c.checkVouched()
	}
	return nil
}

func (c *metadataCheck) stampPolicies() {
	if c.Policy == nil {
		return
	}
	for _, p := range c.Policy.Policies {
		if len(p.Rules) > 0 || c.Policy.Remember != nil && c.Policy.Remember.Policy == p.Name {
			c.Notes.Stamps[policyStamp+p.Name] = c.Client.Now()
		} else {
			delete(c.Notes.Stamps, policyStamp+p.Name) // retired, so nobody need wait for it
		}
	}
}

func (c *metadataCheck) Plan() plan.Plan {
	p := plan.Plan{Partial: len(c.missing) > 0, Warnings: c.strangerWarnings()}
	noteDepartures(c.records, c.nodes, c.remember.KeepFor, c.now)
	c.brake = c.setBrake()
	for _, node := range c.nodes {
		p.Add(c.planNode(node, 1))
	}
	return p
}

func (c *metadataCheck) situationOf(node *cluster.Node) *situation {
	stored, _ := c.records.Get(node.Name)
	s := newSituation(node, stored, c.Policy, &c.remember, c.now)
	s.vouched = node.Name == c.vouchedFor
	return s
}
