package tenantnet

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// membershipFindings reports a node that is in too many tenants, or not in the default one.
func (c *tenantCheck) membershipFindings(node *cluster.Node) (findings []report.Finding) {
	tenants := c.members[node.Name]
	if capacity, known := subnetsOf(node); known && len(tenants) > capacity {
		findings = append(findings, invalidFinding(node.Ref(), codeNodeFull, node.Name,
			fmt.Sprintf("it is in %d tenants, but its podCIDR %s has room for %d; the agent crashes on the next one", len(tenants), node.PodCIDRs[0], capacity),
			"list this node in fewer Tenants"))
	}
	if tenants[defaultTenantName] == unlisted && slices.ContainsFunc(c.tenants, (*tenant).isDefault) {
		findings = append(findings, invalidFinding(node.Ref(), codeNotInDefault, node.Name,
			defaultTenantName+" does not list it, so pods there that name no tenant get no network",
			fmt.Sprintf("add {name: %s} to spec.nodes of Tenant %s/%s", node.Name, defaultTenantNamespace, defaultTenantName)))
	}
	return findings
}

// subnetsOf counts the tenant ranges that fit in spec.podCIDR, which is the first of the node's ranges.
func subnetsOf(node *cluster.Node) (count int, known bool) {
	if len(node.PodCIDRs) == 0 {
		return 0, false
	}
	cidr, err := netip.ParsePrefix(node.PodCIDRs[0])
	if err != nil || !cidr.Addr().Is4() {
		return 0, false
	}
	if cidr.Bits() > subnetBits {
		return 0, true
	}
	return 1 << (subnetBits - cidr.Bits()), true
}

// incompleteFindings reports the entries that no agent has filled in.
func (c *tenantCheck) incompleteFindings(t *tenant) (findings []report.Finding) {
	for _, e := range t.Spec.Nodes {
		switch {
		case e.Node == "" || e.complete() || !c.scope.IncludesName(e.Node):
		case c.nodes.Find(e.Node) == nil:
			findings = append(findings, invalidFinding(t.ref(), codeUnknownNode, e.Node, "it lists "+e.Node+", but there is no such Node",
				"correct spec.nodes, unless that node is yet to join"))
		default:
			findings = append(findings, invalidFinding(t.ref(), codeIncompleteEntry, e.Node, "the agent of "+e.Node+" has not completed its entry, so its peers skip it",
				"if this lasts, read that agent's log and "+recycleAdvice(e.Node)))
		}
	}
	return findings
}
