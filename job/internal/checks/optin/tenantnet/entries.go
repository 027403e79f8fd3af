package tenantnet

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// entryEdit is a change to one entry of spec.nodes.
type entryEdit struct {
	index int
	node  string
	// address is the new nodeIP. Without one, the entry is removed.
	address netip.Addr
	finding report.Finding
}

func (e entryEdit) removes() bool { return !e.address.IsValid() }

func (e entryEdit) flapKey() string {
	if e.removes() {
		return e.node
	}
	return e.node + "=" + e.address.String()
}

// planEdits compares a Tenant's entries with the nodes, and plans one patch for all that can be fixed.
func (c *tenantCheck) planEdits(t *tenant) (p check.Plan) {
	var addressEdits, removals []entryEdit
	for i, e := range t.Spec.Nodes {
		if e.Node == "" || !c.scope.IncludesName(e.Node) {
			continue
		}
		switch node := c.nodes.Find(e.Node); {
		case node != nil && isStale(e, node):
			edit := addressEdit(t, i, node)
			if verdict, held := c.holdAddressEdit(t, node, edit); held {
				p.Hold(verdict, edit.finding)
			} else {
				addressEdits = append(addressEdits, edit)
			}
		case node == nil && e.complete():
			edit := removalEdit(t, i)
			if verdict, held := c.holdRemoval(t, e.Node); held {
				p.Hold(verdict, edit.finding)
			} else {
				removals = append(removals, edit)
			}
		}
	}
	if len(removals) == len(t.Spec.Nodes) {
		for _, edit := range removals {
			p.Hold(check.Manual(report.ReasonUnsupported, "none of the Tenant's nodes is left; list a node that exists, or delete the Tenant"), edit.finding)
		}
		removals = nil
	}
	// A removal shifts the entries after it, so removals go last, and from the end.
	slices.Reverse(removals)
	setBack := c.planSetBack(t, &p)
	if edits := slices.Concat(addressEdits, removals); len(edits) > 0 || setBack != nil {
		p.Fixes = []*check.Fix{c.tenantFix(t, edits, setBack)}
	}
	return p
}

// tenantFix takes a nil setBack if the settings are to stay.
func (c *tenantCheck) tenantFix(t *tenant, edits []entryEdit, setBack *report.Finding) *check.Fix {
	fix := &check.Fix{
		Object: t.ref(), Action: "TenantEntriesFixed",
		Step: &tenantStep{check: c, tenant: t, edits: edits, setsBack: setBack != nil},
	}
	for _, edit := range edits {
		fix.Findings = append(fix.Findings, edit.finding)
		fix.Flapping.Keys = append(fix.Flapping.Keys, edit.flapKey())
	}
	if setBack != nil {
		fix.Findings = append(fix.Findings, *setBack)
		fix.Flapping.Keys = append(fix.Flapping.Keys, "spec")
	}
	return fix
}

func isStale(e entry, node *cluster.Node) bool {
	address, _ := netip.ParseAddr(e.NodeIP) // what does not parse matches no address
	address = address.Unmap()
	return e.NodeIP != "" && !slices.Contains(node.InternalIPs, address) && !slices.Contains(node.ExternalIPs, address)
}

// addressEdit gives an entry the node's first IPv4 InternalIP, if it has one.
func addressEdit(t *tenant, index int, node *cluster.Node) entryEdit {
	edit := entryEdit{index: index, node: node.Name}
	edit.finding = newFinding(t.ref(), codeStaleAddress, node.Name, fmt.Sprintf("nodeIP of %s is %q, which is not an address of that node", node.Name, t.Spec.Nodes[index].NodeIP))
	if i := slices.IndexFunc(node.InternalIPs, netip.Addr.Is4); i >= 0 {
		edit.address = node.InternalIPs[i]
		edit.finding.Message += "; the node has " + edit.address.String()
		edit.finding.Hint = "a new nodeIP is half of the repair, since the node still sends from its old address: " +
			recycleAdvice(node.Name) + ", unless it has rebooted since it moved"
	}
	return edit
}

func (c *tenantCheck) holdAddressEdit(t *tenant, node *cluster.Node, edit entryEdit) (verdict check.Verdict, held bool) {
	switch {
	case c.blocked[t.Metadata.Name]:
		return blockedBy(t.Metadata.Name), true
	case node.Skipped():
		return check.Skipped(node.Ref()), true
	case node.Initializing():
		return check.Deferred(report.ReasonNodeInitializing, "its addresses are not final yet"), true
	case !edit.address.IsValid():
		return check.Manual(report.ReasonUnsupported, "give "+node.Name+" an IPv4 InternalIP, which TenantCNI needs, or take it out of the Tenant"), true
	}
	return verdict, false
}

func removalEdit(t *tenant, index int) entryEdit {
	node := t.Spec.Nodes[index].Node
	finding := newFinding(t.ref(), codeNodeGone, node, "it has an entry for "+node+", whose Node is gone")
	finding.Hint = "the other nodes keep their route, ARP and FDB entries for " + node + ": clear those by hand, or " + recycleAdvice("the nodes") +
		". If " + node + " returns after its entry was removed, add it again by hand"
	return entryEdit{index: index, node: node, finding: finding}
}

// holdRemoval keeps an entry when in doubt: an agent that is alive and loses its entry deletes the tenant's pods.
func (c *tenantCheck) holdRemoval(t *tenant, node string) (verdict check.Verdict, held bool) {
	since := c.missingNodes.since[node]
	due := since.Add(c.options.TenantGrace)
	switch {
	case c.blocked[t.Metadata.Name]:
		return blockedBy(t.Metadata.Name), true
	case c.missingNodes.returned[node]:
		return check.Deferred(report.ReasonChanged, "the Node has just come back"), true
	case !graceIsOver(c.options.TenantGrace, since, c.clock):
		return check.Deferred(report.ReasonWaiting, "the entry stays at least until "+due.UTC().Format(time.RFC3339)), true
	case c.pods.nodesWithPods[node]:
		return check.Manual(report.ReasonUnsupported, "pods are still bound to "+node+", so its agent may be alive; delete them once the machine is off"), true
	}
	// An agent publishes by list index, so a removal could make it overwrite another entry.
	for _, e := range t.Spec.Nodes {
		if !e.complete() && c.nodes.Find(e.Node) != nil {
			return check.Manual(report.ReasonUnsupported, "no entry is removed while that of "+e.Node+" is incomplete; mend that one first"), true
		}
	}
	return verdict, false
}
