package address

import (
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// controlPlaneRoles are the labels that installers give the nodes of the API server and of etcd.
var controlPlaneRoles = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
	"node-role.kubernetes.io/controlplane", "node-role.kubernetes.io/etcd",
}

// Departure is a node of the control plane that this pass is the first to miss.
type Departure struct {
	Node string
	Lost Set
}

// NewRange is a rebuilt Node that this pass is the first to see with other podCIDRs.
type NewRange struct {
	Node     *cluster.Node
	Previous []string
}

// machine is what tells a node's move from the reuse of its name, and what else it would take with it.
type machine struct {
	Provider     id       `json:"provider,omitempty"`
	System       id       `json:"system,omitempty"`
	ControlPlane bool     `json:"controlPlane,omitempty"`
	PodCIDRs     []string `json:"podCIDRs,omitempty"`
}

func systemOf(node *cluster.Node) id { return shortID(strings.ToLower(node.SystemUUID)) }

// isAnother needs both ids to differ. A providerID that the cloud has yet to give counts as another.
func (m machine) isAnother(node *cluster.Node) bool {
	otherSystem := m.System != "" && node.SystemUUID != "" && m.System != systemOf(node)
	hasProvider := node.ProviderID != "" || node.Initializing()
	return otherSystem && m.Provider != "" && hasProvider && m.Provider != shortID(node.ProviderID)
}

// noteMachine keeps what a new Node has yet to be given.
func (r *Record) noteMachine(node *cluster.Node) {
	before := r.Machine
	hasAddress := len(Of(node)) > 0 // without one, it has no move to tell apart
	if hasAddress && node.ProviderID != "" {
		r.Machine.Provider = shortID(node.ProviderID)
	}
	if hasAddress && node.SystemUUID != "" {
		r.Machine.System = systemOf(node)
	}
	r.Machine.ControlPlane = slices.ContainsFunc(controlPlaneRoles, func(role string) bool {
		_, has := node.Labels[role]
		return has
	})
	// A Node's ranges never change, so other ones belong to a new Node.
	if len(node.PodCIDRs) > 0 && !slices.Equal(before.PodCIDRs, node.PodCIDRs) {
		r.Machine.PodCIDRs = node.PodCIDRs
		r.changed = true
		if slices.ContainsFunc(before.PodCIDRs, func(old string) bool { return !slices.Contains(node.PodCIDRs, old) }) {
			r.previousRanges = before.PodCIDRs
		}
	}
	sameIDs := before.Provider == r.Machine.Provider && before.System == r.Machine.System
	r.changed = r.changed || !sameIDs || before.ControlPlane != r.Machine.ControlPlane
}

// depart notes that the machine is gone, and reports whether it was of the control plane. It does so once.
func (r *Record) depart() bool {
	wasControlPlane := r.Machine.ControlPlane
	r.Machine.ControlPlane = false
	return wasControlPlane
}

// takenAway are the addresses that go with the machine.
func (r *Record) takenAway() Set { return r.held().Without(r.Past.ofRank(rankExtra)) }

// replaceMachine is for a name that another machine has taken, which is no move. The pods that it inherits are still judged by Past.
func (r *Record) replaceMachine(node *cluster.Node, now time.Time) {
	if r.depart() {
		r.departure = &Departure{Node: node.Name, Lost: r.takenAway().Without(All(node))}
	}
	r.replaceList(nil, now)
	for i, past := range r.Past {
		r.Past[i].Rank = min(past.Rank, rankFirst)
	}
	r.Machine = machine{}
	r.External = nil
	r.PastExternal = nil
	r.Move = nil
	r.Missing = missing{}
}
