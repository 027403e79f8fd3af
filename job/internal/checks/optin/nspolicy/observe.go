package nspolicy

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

type policyCheck struct {
	client  *cluster.Client
	scope   *check.Scope
	options Options

	noPolicyCRD bool
	policies    map[string]*policy
	// unreadable names the policies that exist but do not decode.
	unreadable map[string]bool
	broken     []cluster.Broken
	namespaces []*metav1.ObjectMeta
	clusters   map[string][]*virtualCluster // by namespace
	childKinds []childKind
	ranges     podRanges
	// clusterSchema is nil if it was not needed, or could not be read.
	clusterSchema *cluster.Schema
	// k3k is set while k3k's own controller may be at work.
	k3k      *k3kController
	warnings []report.Notice
}

func (c *policyCheck) Observe(ctx context.Context) error {
	err := c.listPolicies(ctx)
	if err != nil || c.noPolicyCRD {
		return err
	}
	for _, read := range []func(context.Context) error{c.listNamespaces, c.listClusters, c.readClusterSchema, c.readRanges, c.detectK3k, c.listChildren} {
		if err := read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *policyCheck) listPolicies(ctx context.Context) error {
	listed, broken, err := cluster.ListEach[policy](ctx, c.client, policies.In(""), cluster.Filter{})
	if cluster.IsAbsentResource(err) {
		c.noPolicyCRD = true
		return nil
	}
	c.broken = broken
	c.policies = map[string]*policy{}
	for _, p := range listed {
		c.policies[p.Name] = p
	}
	c.unreadable = map[string]bool{}
	for _, b := range broken {
		c.unreadable[b.Ref.Name] = true
	}
	return err
}

func (c *policyCheck) listNamespaces(ctx context.Context) error {
	return cluster.List(ctx, c.client, namespaces.In(""), cluster.Filter{}, func(namespace *corev1.Namespace) {
		if namespace.DeletionTimestamp == nil {
			if len(securityLabelsOn(&namespace.ObjectMeta)) == 0 {
				namespace.ManagedFields = nil
			}
			c.namespaces = append(c.namespaces, &namespace.ObjectMeta)
		}
	})
}

func (c *policyCheck) listClusters(ctx context.Context) error {
	listed, broken, err := cluster.ListEach[virtualCluster](ctx, c.client, virtualClusters.In(""), cluster.Filter{})
	if cluster.IsAbsentResource(err) {
		c.warn(noticeNoClusters, "the CRD clusters.k3k.io is not installed, so no Cluster's status.policy is kept")
		return nil
	}
	c.broken = append(c.broken, broken...)
	c.clusters = map[string][]*virtualCluster{}
	for _, v := range listed {
		c.clusters[v.Metadata.Namespace] = append(c.clusters[v.Metadata.Namespace], v)
	}
	return err
}

func (c *policyCheck) readRanges(ctx context.Context) error {
	if len(c.options.ClusterCidrs) > 0 {
		c.ranges = rangesOf(c.options.ClusterCidrs)
		return nil
	}
	nodes, err := c.scope.Nodes(ctx)
	c.ranges = rangesOf(nodePrefixes(nodes))
	return err
}

func (c *policyCheck) listChildren(ctx context.Context) error {
	c.childKinds = []childKind{networkPolicyKind(c.ranges, c.k3k != nil), resourceQuotaKind(), limitRangeKind()}
	for _, kind := range c.childKinds {
		if err := kind.list(ctx, c.client); err != nil {
			return err
		}
	}
	return nil
}

// readClusterSchema costs a request only while some Cluster's status differs from its policy.
func (c *policyCheck) readClusterSchema(ctx context.Context) error {
	for _, namespace := range c.namespaces {
		bound := c.policies[namespace.Labels[bindingLabel]]
		if bound != nil && slices.ContainsFunc(c.clusters[namespace.Name], func(v *virtualCluster) bool { return len(v.syncStatus(bound)) > 0 }) {
			// Without the schema, the reply to the patch shows what the server drops.
			c.clusterSchema, _ = c.client.SchemaOf(ctx, virtualClusters)
			break
		}
	}
	return ctx.Err()
}

func (c *policyCheck) warn(code report.NoticeCode, message string) {
	c.warnings = append(c.warnings, report.Notice{Code: code, Message: message})
}
