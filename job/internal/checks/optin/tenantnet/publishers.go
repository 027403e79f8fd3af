package tenantnet

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// A complete entry shows that an agent has set the tenant up, but not on which Node of that name.
// An agent publishes a new vtepMac each time, so the ledger notes under which Node each was first seen.

const publisherSection ledger.Section = "tenant-entries"

// publishers is the record of one node name, by the Tenant's UID.
type publishers map[types.UID]publisher

// publisher is the Node whose agent completed an entry.
type publisher struct {
	VtepMAC string    `json:"vtepMac"`
	Node    types.UID `json:"node"`
	Boot    string    `json:"boot,omitempty"`
}

// isEarlierThan is false for a Node that only registered again: its devices last until it reboots.
func (p publisher) isEarlierThan(now publisher) bool {
	sameBoot := p.Boot != "" && p.Boot == now.Boot
	return p.VtepMAC == now.VtepMAC && p.Node != now.Node && !sameBoot
}

// findEarlierEntries marks and reports the entries that an earlier Node left, and records the publishers of the others.
func (c *tenantCheck) findEarlierEntries() (findings []report.Finding) {
	table := ledger.Open[publishers](c.ledger, publisherSection)
	stored := table.All()
	next := map[string]publishers{}
	keep := func(node string, tenantUID types.UID, p publisher) {
		if next[node] == nil {
			next[node] = publishers{}
		}
		next[node][tenantUID] = p
	}
	for node, recorded := range stored {
		for _, b := range c.broken {
			if p, found := recorded[b.Ref.UID]; found {
				keep(node, b.Ref.UID, p)
			}
		}
	}
	for _, t := range c.tenants {
		for _, e := range t.Spec.Nodes {
			if e.Node == "" || !e.complete() {
				continue
			}
			p, why := judgeEntry(t, e, c.nodes.Find(e.Node), stored[e.Node][t.Metadata.UID])
			keep(e.Node, t.Metadata.UID, p)
			if why != "" {
				c.members[e.Node][t.Metadata.Name] = leftByEarlierNode
			}
			if why != "" && c.scope.IncludesName(e.Node) {
				findings = append(findings, invalidFinding(t.ref(), codeEarlierEntry, e.Node, "its entry for "+e.Node+" is that of an earlier Node: "+why,
					"the node gets the tenant's label from its own agent; if this lasts, read that agent's log and "+recycleAdvice(e.Node)))
			}
		}
	}
	for _, node := range table.NamesWhere(func(node string) bool { return next[node] == nil }) {
		table.Expire(node)
	}
	c.unrecorded = map[string]error{}
	for node, record := range next {
		if !maps.Equal(record, stored[node]) {
			c.unrecorded[node] = table.Put(node, record)
		}
	}
	return findings
}

// judgeEntry returns what to record of an entry, and why it is an earlier Node's, if it is. The node may be nil.
func judgeEntry(t *tenant, e entry, node *cluster.Node, recorded publisher) (next publisher, why string) {
	if node == nil && recorded.VtepMAC != e.VtepMAC {
		return publisher{VtepMAC: e.VtepMAC}, "" // no Node that comes can be its publisher
	}
	if node == nil {
		return recorded, ""
	}
	now := publisher{VtepMAC: e.VtepMAC, Node: node.UID, Boot: node.BootID}
	switch {
	case isOutsidePodRanges(e, node):
		return recorded, fmt.Sprintf("vtepIp %s is outside the Node's pod range", e.VtepIP)
	case recorded.isEarlierThan(now) && !hasAgentsLabel(node, t.Metadata.Name):
		return recorded, "no agent has renewed it since the node was rebuilt"
	}
	return now, ""
}

// isOutsidePodRanges is false where it cannot be known.
func isOutsidePodRanges(e entry, node *cluster.Node) bool {
	address, err := netip.ParseAddr(e.VtepIP)
	contains := func(text string) bool {
		podRange, err := netip.ParsePrefix(text)
		return err != nil || podRange.Contains(address)
	}
	return err == nil && len(node.PodCIDRs) > 0 && !slices.ContainsFunc(node.PodCIDRs, contains)
}
