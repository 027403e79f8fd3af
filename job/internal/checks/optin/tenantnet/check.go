// Package tenantnet keeps TenantCNI's records in step with the nodes: the addresses
// and entries in each Tenant, and the tenant labels on each Node.
package tenantnet

import (
	"context"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// Options are the settings that the check uses.
type Options struct {
	// TenantGrace is how long a node must be gone before its entries are pruned.
	TenantGrace time.Duration
}

// Define returns the check under these options.
func Define(options Options) check.Definition {
	tenants := tenantResource.In("")
	nodes := cluster.Nodes.In("")
	pods := cluster.Pods.In("")
	return check.Definition{
		Name: report.CheckTenantNetwork,
		Needs: tenants.Allow(cluster.VerbList).And(nodes.Allow(cluster.VerbList), pods.Allow(cluster.VerbList)).
			ToFix(tenants.Allow(cluster.VerbPatch), nodes.Allow(cluster.VerbGet, cluster.VerbPatch)),
		New: func(handle check.Handle) check.Check {
			return &tenantCheck{
				client: handle.Client, scope: handle.Scope, ledger: handle.Ledger, clock: handle.Clock, options: options,
				settings: ledger.Open[settings](handle.Ledger, settingsSection),
			}
		},
	}
}

type tenantCheck struct {
	client   *cluster.Client
	scope    *check.Scope
	ledger   *ledger.Ledger
	clock    ledger.Clock
	options  Options
	settings ledger.Table[settings]

	crdAbsent bool
	nodes     cluster.NodeList
	tenants   []*tenant
	broken    []cluster.Broken
	pods      podSummary

	// Record fills in these.
	members memberships
	// invalid are the findings on Tenants and entries that must not be recorded.
	invalid []report.Finding
	// blocked holds the names of the Tenants that, with their labels, must not be written.
	blocked      map[string]bool
	missingNodes *missingNodes
	// unrecorded says why the ledger cannot hold a node's publishers, by the node's name.
	unrecorded map[string]error
}

func (c *tenantCheck) Observe(ctx context.Context) (err error) {
	// Nodes come first: a label that is newer than the list of Tenants would look left over.
	c.nodes, err = c.scope.Nodes(ctx)
	if err != nil {
		return err
	}
	c.tenants, c.broken, err = cluster.ListEach[tenant](ctx, c.client, tenantResource.In(""), cluster.Filter{})
	if cluster.IsAbsentResource(err) {
		c.crdAbsent = true
		return nil
	}
	if err != nil {
		return err
	}
	c.pods, err = summarizePods(ctx, c.client)
	c.clock.Now = c.client.Now()
	return err
}

func (c *tenantCheck) Record() {
	if c.crdAbsent {
		return
	}
	c.useRecordedSettings()
	c.members = membershipsOf(c.tenants)
	c.missingNodes = trackMissingNodes(c.ledger, c.tenants, c.nodes, c.clock)
	c.invalid, c.blocked = blockingFindings(c.tenants, c.broken)
	c.invalid = append(c.invalid, c.findEarlierEntries()...)
	for _, t := range c.tenants {
		c.recordSettings(t)
	}
}

func (c *tenantCheck) Plan() (p check.Plan) {
	if c.crdAbsent {
		return check.Plan{Waiting: "the cluster has no CustomResourceDefinition tenants.jovik31.dev; install TenantCNI, or turn this check off"}
	}
	p.Findings = slices.Clone(c.invalid)
	for _, t := range c.tenants {
		p.Findings = append(p.Findings, nameFindings(t)...)
		p.Findings = append(p.Findings, c.incompleteFindings(t)...)
		edits := c.planEdits(t)
		p.Add(edits)
		p.Partial = p.Partial || edits.Partial
	}
	for _, node := range c.nodes {
		if c.scope.Includes(node) {
			p.Findings = append(p.Findings, c.membershipFindings(node)...)
			p.Add(c.planLabels(node, 1))
		}
	}
	p.Findings = append(p.Findings, c.podFindings()...)
	return p
}

func (c *tenantCheck) isUnreadable(tenantName string) bool {
	return slices.ContainsFunc(c.broken, func(b cluster.Broken) bool { return b.Ref.Name == tenantName })
}
