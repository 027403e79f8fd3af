package tenantnet

import (
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// The Tenant that carries the pods which name no other.
const (
	defaultTenantNamespace = "default"
	defaultTenantName      = "defaulttenant"
)

var tenantResource = cluster.Resource{Group: "jovik31.dev", Version: "v1alpha1", Plural: "tenants", Kind: "Tenant"}

// tenant is the part of a Tenant that the check reads.
type tenant struct {
	Metadata cluster.Identity `json:"metadata"`
	Spec     struct {
		settings
		Nodes []entry `json:"nodes"`
	} `json:"spec"`
	// edited is set if the Tenant really has these settings, and Spec holds the recorded ones.
	edited *settings
}

func (t *tenant) ref() cluster.Ref { return t.Metadata.As(tenantResource) }

func (t *tenant) isDefault() bool {
	return t.Metadata.Namespace == defaultTenantNamespace && t.Metadata.Name == defaultTenantName
}

// entry is one node's place in a Tenant. A person writes the name, and the node's agent the rest.
type entry struct {
	Node    string `json:"name"`
	NodeIP  string `json:"nodeIP"`
	VtepIP  string `json:"vtepIp"`
	VtepMAC string `json:"vtepMac"`
}

func (e entry) complete() bool { return e.NodeIP != "" && e.VtepIP != "" && e.VtepMAC != "" }

// membership is how a tenant lists a node.
type membership int

const (
	unlisted membership = iota
	// listed means that the node's agent has yet to complete the entry.
	listed
	// leftByEarlierNode means that the entry is complete, but not by the agent of this Node.
	leftByEarlierNode
	// published means that the entry is complete.
	published
)

// memberships are keyed by node, then by tenant name. Agents ignore a Tenant's namespace, and so do these.
type memberships map[string]map[string]membership

func membershipsOf(tenants []*tenant) memberships {
	all := memberships{}
	for _, t := range tenants {
		for _, e := range t.Spec.Nodes {
			if all[e.Node] == nil {
				all[e.Node] = map[string]membership{}
			}
			state := listed
			if e.complete() {
				state = published
			}
			all[e.Node][t.Metadata.Name] = max(state, all[e.Node][t.Metadata.Name])
		}
	}
	return all
}
