// Package nspolicy applies k3k's VirtualClusterPolicies to the Namespaces that are
// bound to them, and takes back what it applied when a binding ends.
package nspolicy

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/report"
)

// Options are the settings that the check uses.
type Options struct {
	// ClusterCidrs are the ranges that tenants may not reach. Without them, the nodes' pod ranges are.
	ClusterCidrs config.CIDRs
	// K3kSelector finds k3k's own controller.
	K3kSelector config.Selector
}

// Define returns the check under these options.
func Define(options Options) check.Definition {
	return check.Definition{
		Name:  report.CheckNamespacePolicy,
		Needs: needs(options),
		New: func(handle check.Handle) check.Check {
			return &policyCheck{client: handle.Client, scope: handle.Scope, options: options}
		},
	}
}

const k3kGroup = "k3k.io"

var (
	policies        = cluster.Resource{Group: k3kGroup, Version: "v1beta1", Plural: "virtualclusterpolicies", Kind: "VirtualClusterPolicy"}
	virtualClusters = cluster.Resource{Group: k3kGroup, Version: "v1beta1", Plural: "clusters", Kind: "Cluster"}
	namespaces      = cluster.Resource{Version: "v1", Plural: "namespaces", Kind: "Namespace", Protobuf: true}
	networkPolicies = cluster.Resource{Group: "networking.k8s.io", Version: "v1", Plural: "networkpolicies", Kind: "NetworkPolicy"}
	resourceQuotas  = cluster.Resource{Version: "v1", Plural: "resourcequotas", Kind: "ResourceQuota"}
	limitRanges     = cluster.Resource{Version: "v1", Plural: "limitranges", Kind: "LimitRange"}
	deployments     = cluster.Resource{Group: "apps", Version: "v1", Plural: "deployments", Kind: "Deployment"}
)

func needs(options Options) (all cluster.Permissions) {
	for _, listed := range []cluster.Resource{policies, virtualClusters, namespaces, deployments} {
		all = all.And(listed.In("").Allow(cluster.VerbList))
	}
	if len(options.ClusterCidrs) == 0 {
		all = all.And(cluster.Nodes.In("").Allow(cluster.VerbList))
	}
	for _, kind := range []cluster.Resource{networkPolicies, resourceQuotas, limitRanges} {
		all = all.And(kind.In("").Allow(cluster.VerbList)).
			ToFix(kind.In("").Allow(cluster.VerbCreate, cluster.VerbUpdate, cluster.VerbDelete))
	}
	return all.ToFix(
		namespaces.In("").Allow(cluster.VerbPatch),
		virtualClusters.In("").Sub("status").Allow(cluster.VerbPatch),
		policies.In("").Sub("finalizers").Allow(cluster.VerbUpdate),
	)
}

// Record has nothing to do: this check's records are on the Namespaces.
func (c *policyCheck) Record() {}
