package tenantnet

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

const (
	maxVNI = 1<<24 - 1
	// subnetBits is the size of the range that an agent gives a tenant, whatever its prefix says.
	subnetBits = 24
	// maxBridgeName is the longest tenant name that gets a bridge of its own.
	maxBridgeName = 9
	maxDeviceName = 15
)

// blockingFindings returns the faults that make a Tenant unsafe to write, and the names of those Tenants.
func blockingFindings(tenants []*tenant, broken []cluster.Broken) (findings []report.Finding, blocked map[string]bool) {
	byName := tenantIndex[string]{}
	bySpecName := tenantIndex[string]{}
	byVNI := tenantIndex[int64]{}
	for _, b := range broken {
		byName.add(b.Ref.Name, b.Ref)
		findings = append(findings, invalidFinding(b.Ref, codeUnreadable, "", b.Err.Error(),
			"edit the Tenant so that each field has the type that TenantCNI expects"))
	}
	for _, t := range tenants {
		byName.add(t.Metadata.Name, t.ref())
		bySpecName.add(t.Spec.Name, t.ref())
		byVNI.add(t.Spec.VNI, t.ref())
	}
	for _, t := range tenants {
		findings = append(findings, specFindings(t)...)
		if other, shared := byVNI.other(t.Spec.VNI, t.ref()); shared {
			findings = append(findings, invalidFinding(t.ref(), codeSharedVNI, "", fmt.Sprintf("%s also has vni %d", other, t.Spec.VNI),
				"recreate one of them with a free vni, which disrupts its pods; agents revert an edit"))
		}
		other, shared := byName.other(t.Metadata.Name, t.ref())
		if !shared {
			other, shared = bySpecName.other(t.Spec.Name, t.ref())
		}
		if shared {
			findings = append(findings, invalidFinding(t.ref(), codeSharedName, "", other.String()+" has the same name or spec.name, so they overwrite each other on the hosts",
				"delete one of them; that tears down what they share, so then "+recycleAdvice("their nodes")))
		}
	}
	blocked = map[string]bool{}
	for _, finding := range findings {
		blocked[finding.Name] = true
	}
	return findings, blocked
}

// tenantIndex lists the Tenants that use each value.
type tenantIndex[V comparable] map[V][]cluster.Ref

func (index tenantIndex[V]) add(value V, ref cluster.Ref) { index[value] = append(index[value], ref) }

func (index tenantIndex[V]) other(value V, self cluster.Ref) (other cluster.Ref, found bool) {
	if i := slices.IndexFunc(index[value], func(ref cluster.Ref) bool { return ref != self }); i >= 0 {
		return index[value][i], true
	}
	return other, false
}

// specFindings are the blocking faults that a Tenant has by itself.
func specFindings(t *tenant) (findings []report.Finding) {
	add := func(code report.Code, message, advice string) {
		findings = append(findings, invalidFinding(t.ref(), code, "", message, advice))
	}
	if t.Spec.VNI < 1 || t.Spec.VNI > maxVNI {
		add(codeBadVNI, fmt.Sprintf("vni %d is outside 1 to %d", t.Spec.VNI, maxVNI),
			"recreate the Tenant with a vni in that range, which disrupts its pods; agents revert an edit")
	}
	if t.Spec.Name != t.Metadata.Name {
		add(codeNameMismatch, fmt.Sprintf("spec.name is %q, which crashes an agent when it next sets the tenant up", t.Spec.Name),
			"set spec.name back to "+t.Metadata.Name)
	}
	if t.Spec.Prefix != subnetBits {
		add(codeBadPrefix, fmt.Sprintf("prefix is %d, but agents always allocate a /%d", t.Spec.Prefix, subnetBits),
			fmt.Sprintf("recreate the Tenant with prefix %d; agents revert an edit", subnetBits))
	}
	seen := map[string]int{}
	for i, e := range t.Spec.Nodes {
		seen[e.Node]++
		switch {
		case e.Node == "":
			add(codeBadEntry, fmt.Sprintf("spec.nodes[%d] has no name", i), "edit the Tenant so that each entry names a node")
		case seen[e.Node] == 2:
			add(codeBadEntry, e.Node+" is listed more than once", "edit the Tenant so that it lists each node once")
		}
	}
	return findings
}

// nameFindings reports a name that is too long for the devices that are named after it.
func nameFindings(t *tenant) []report.Finding {
	name := t.Metadata.Name
	device := fmt.Sprint(name, ".", t.Spec.VNI)
	var message string
	switch {
	case len(name) > maxBridgeName && name != defaultTenantName:
		message = fmt.Sprintf("a name of over %d characters shares the bridge br-default with %s, and its teardown deletes that bridge", maxBridgeName, defaultTenantName)
	case len(device) > maxDeviceName:
		message = fmt.Sprintf("the device name %s is over %d characters, which Linux refuses", device, maxDeviceName)
	default:
		return nil
	}
	return []report.Finding{invalidFinding(t.ref(), codeLongName, "", message, "recreate the Tenant with a shorter name")}
}
