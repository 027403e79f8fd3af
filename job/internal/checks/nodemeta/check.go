// Package nodemeta keeps nodes' labels, annotations, taints and cordons as the
// policy declares them, and gives a rebuilt node back what it had, with one patch for each node.
//
// Start reading at decide.go, which plans one node.
package nodemeta

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Options are the settings that the check uses.
type Options struct {
	Brake     config.Brake
	BrakePods config.BrakePods
	// Approve is a policy digest to accept, or empty.
	Approve string
}

// Define returns the check under these options.
func Define(options Options) check.Definition {
	nodes := cluster.Nodes.In("")
	needs := nodes.Allow(cluster.VerbList).ToFix(nodes.Allow(cluster.VerbGet, cluster.VerbPatch))
	if options.BrakePods.On {
		needs = needs.And(cluster.Pods.In("").Allow(cluster.VerbList))
	}
	return check.Definition{
		Name:  report.CheckNodeMetadata,
		Needs: needs,
		New:   func(handle check.Handle) check.Check { return newCheck(handle, options) },
	}
}

const policyStamp = ledger.PolicyStamp

type metadataCheck struct {
	client *cluster.Client
	scope  *check.Scope
	ledger *ledger.Ledger
	// policies is nil if none is loaded.
	policies *policy.Set
	history  *check.RecentFixes
	stamps   ledger.Stamps
	options  Options
	records  ledger.Table[record]
	journal  *history.Journal
	clock    ledger.Clock
	dryRun   bool
	// request is zero unless a person has asked for a restore.
	request Request

	// Observe fills in these.
	now      time.Time
	nodes    cluster.NodeList
	remember rememberSettings
	// missingPolicies are those that this run lacks and another has loaded lately.
	missingPolicies []string
	asked           asked
	requestWarnings []report.Notice
	evictions       evictions

	// Record fills in these. brake is the verdict on disruptive edits, or nil.
	machines machines
	brake    *check.Verdict
	open     []openNode
	// asFound has, in a dry run, the nodes whose records the pass may change.
	asFound map[string]decisionBasis
}

func newCheck(handle check.Handle, options Options) *metadataCheck {
	c := &metadataCheck{
		client:   handle.Client,
		scope:    handle.Scope,
		ledger:   handle.Ledger,
		policies: handle.Policy,
		history:  handle.RecentFixes,
		stamps:   handle.Stamps,
		journal:  handle.Journal,
		clock:    handle.Clock,
		dryRun:   handle.DryRun,
		options:  options,
		asFound:  map[string]decisionBasis{},
		records:  nodeRecords(handle.Ledger),
	}
	use := &annotationUse{check: c, newValues: map[string]bool{}}
	handle.Scope.Use(use.keep)
	return c
}

func (c *metadataCheck) Observe(ctx context.Context) error {
	if err := c.observeRecords(ctx); err != nil {
		return err
	}
	c.evictions = c.observeEvictions(ctx)
	return nil
}

func (c *metadataCheck) observeRecords(ctx context.Context) error {
	nodes, err := c.scope.Nodes(ctx)
	if err != nil {
		return err
	}
	c.nodes = nodes
	c.now = c.client.Now()
	c.missingPolicies = slices.DeleteFunc(c.stamps.RecentWith(policyStamp, c.now), c.policies.Has)
	c.remember = currentRememberSettings(c.ledger, c.policies, c.missingPolicies)
	return c.readRequest()
}

// stampPolicies notes which policies are in use, so that a run without one of them can tell.
func (c *metadataCheck) stampPolicies() {
	if c.policies == nil {
		return
	}
	for _, p := range c.policies.Policies {
		if len(p.Rules) > 0 || c.policies.Remember != nil && c.policies.Remember.Policy == p.Name {
			c.stamps[policyStamp+p.Name] = c.client.Now()
		} else {
			delete(c.stamps, policyStamp+p.Name) // retired, so nobody need wait for it
		}
	}
}
