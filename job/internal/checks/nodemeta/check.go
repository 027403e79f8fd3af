// Package nodemeta keeps nodes' labels, annotations, taints and cordons as the
// policy declares them, and gives a rebuilt node back what it had, with one patch for each node.
//
// Package memory knows what a node had, and package rules what the policy wants. Start reading at
// decide.go, which makes one node's patch of both.
package nodemeta

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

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
		New:   func(handle check.Handle) check.Check { return newCheck(handle, options, memory.Request{}) },
	}
}

// Options are the settings that the check uses.
type Options = rules.BrakeOptions

type metadataCheck struct {
	client *cluster.Client
	scope  *check.Scope
	ledger *ledger.Ledger
	// policies is nil if none is loaded.
	policies    *policy.Set
	recentFixes *check.RecentFixes
	stamps      ledger.Stamps
	memory      *memory.Memory
	brake       *rules.Brake
	// onRequest is set if a person has asked for a restore, and reads the answer.
	onRequest bool

	// Observe fills in these. missingPolicies are those that this run lacks and another has loaded lately.
	now             time.Time
	nodes           cluster.NodeList
	missingPolicies []string

	// Record fills in these. braked is the verdict on the policy's edits, or nil.
	braked *check.Verdict
	open   []openNode
}

func newCheck(handle check.Handle, options Options, request memory.Request) *metadataCheck {
	c := &metadataCheck{
		client: handle.Client, scope: handle.Scope, ledger: handle.Ledger, policies: handle.Policy,
		recentFixes: handle.RecentFixes, stamps: handle.Stamps, memory: memory.Open(handle, request),
	}
	c.brake = rules.NewBrake(handle, options, c.preview)
	return c
}

func (c *metadataCheck) preview(node *cluster.Node, holds rules.Holds) ([]rules.Edit, []rules.HeldEdit) {
	d := decide(c.memory.InputFor(node), holds)
	return d.edits, d.held
}

func (c *metadataCheck) Observe(ctx context.Context) error {
	if err := c.observeRecords(ctx); err != nil {
		return err
	}
	c.brake.Observe(ctx, c.nodes, c.now)
	return nil
}

func (c *metadataCheck) observeRecords(ctx context.Context) error {
	nodes, err := c.scope.Nodes(ctx)
	if err != nil {
		return err
	}
	c.nodes = nodes
	c.now = c.client.Now()
	c.missingPolicies = slices.DeleteFunc(c.stamps.RecentWith(ledger.PolicyStamp, c.now), c.policies.Has)
	return c.memory.Observe(nodes, c.now, c.missingPolicies)
}

// stampPolicies notes which policies are in use, so that a run without one of them can tell.
func (c *metadataCheck) stampPolicies() {
	if c.policies == nil {
		return
	}
	for _, p := range c.policies.Policies {
		if len(p.Rules) > 0 || c.policies.Remember != nil && c.policies.Remember.Policy == p.Name {
			c.stamps[ledger.PolicyStamp+p.Name] = c.now
		} else {
			delete(c.stamps, ledger.PolicyStamp+p.Name) // retired, so nobody need wait for it
		}
	}
}

// Restoring returns the check that also does what the request asks.
func Restoring(request memory.Request, options Options) check.Definition {
	definition := Define(options)
	definition.New = func(handle check.Handle) check.Check {
		c := newCheck(handle, options, request)
		c.onRequest = true
		return restoringCheck{c}
	}
	return definition
}

type restoringCheck struct{ *metadataCheck }

// Observe records the nodes if the request is at fault, since the engine asks nothing more of a check that has failed.
func (c restoringCheck) Observe(ctx context.Context) error {
	err := c.metadataCheck.Observe(ctx)
	if _, refused := errors.AsType[*check.BadInputError](err); refused {
		c.recordOnly()
	}
	return err
}

// Plan says so if globs have found nothing to do. A node that is named in full gets a reason of its own.
func (c restoringCheck) Plan() check.Plan {
	p := c.metadataCheck.Plan()
	if len(c.open) == 0 {
		p.Warnings = append(p.Warnings, report.Notice{Code: report.NoticeNothingToRestore, Message: "nothing is restored to the nodes that match; name one of them to learn why"})
	}
	return p
}

// Export reads the check of [Define] in a dry run's snapshot. It returns a policy that declares the
// restorable metadata of the named nodes, or of all. With ownedOnly, it declares only what policies have set.
func Export(observed check.Check, names []string, ownedOnly bool) (policy.Policy, error) {
	return observed.(*metadataCheck).memory.Export(names, ownedOnly)
}
