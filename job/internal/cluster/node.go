package cluster

import (
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster/decode"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// Node is the part of a Node that the checks need.
type Node struct {
	Name            string
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	ProviderID      string
	SystemUUID      string
	BootID          string
	Labels          map[string]string
	Annotations     map[string]string
	Taints          []corev1.Taint
	Unschedulable   bool
	// Ready is empty if the node has no such condition.
	Ready       corev1.ConditionStatus
	PodCIDRs    []string
	InternalIPs []netip.Addr
	ExternalIPs []netip.Addr
	// Trimmed is set if Annotations has only the values that an [AnnotationUse] asked for.
	Trimmed bool

	managed []managedKeys
	// whole names the annotations of a trimmed node that have their true values, sorted.
	whole []string
}

// Ref names the node, with its UID.
func (n *Node) Ref() Ref { return Nodes.Named("", n.Name).WithUID(n.UID) }

// Skipped reports whether the node asks to be left alone.
func (n *Node) Skipped() bool { return AsksToSkip(n.Labels, n.Annotations) }

// Initializing reports whether the cloud provider has yet to fill in the node's addresses and identity.
func (n *Node) Initializing() bool { return n.HasTaint(uninitializedTaint) }

// HasTaint reports whether the node has a taint of that key, with any effect.
func (n *Node) HasTaint(key string) bool {
	return slices.ContainsFunc(n.Taints, func(t corev1.Taint) bool { return t.Key == key })
}

// NodeList is every node of the cluster, sorted by name.
type NodeList []*Node

// Find returns the node of that name, or nil.
func (l NodeList) Find(name string) *Node {
	i, found := slices.BinarySearchFunc(l, name, func(n *Node, name string) int { return strings.Compare(n.Name, name) })
	if !found {
		return nil
	}
	return l[i]
}

// Except returns the list without the node of that name.
func (l NodeList) Except(name string) NodeList {
	return slices.DeleteFunc(slices.Clone(l), func(n *Node) bool { return n.Name == name })
}

// ListNodes lists every node.
func (c *Client) ListNodes(ctx context.Context, uses ...AnnotationUse) (NodeList, error) {
	var nodes NodeList
	shared := newInterner()
	err := List(ctx, c, Nodes.In(""), Filter{}, func(node *decode.SlimNode) {
		small := projectNode(&node.Node)
		small.trimAnnotations(uses, node.ManagedFields)
		shared.share(small.Labels)
		shared.share(small.Annotations)
		small.managed = shared.managedKeysOf(node.ManagedFields, small)
		nodes = append(nodes, small)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, nil
}

// GetNode reads one node afresh.
func (c *Client) GetNode(ctx context.Context, name string) (*Node, error) {
	node, err := Get[corev1.Node](ctx, c, Nodes.Named("", name))
	if err != nil {
		return nil, err
	}
	return ProjectNode(node), nil
}

// ProjectNode keeps what the checks need of a Node.
func ProjectNode(node *corev1.Node) *Node {
	small := projectNode(node)
	small.managed = newInterner().managedKeysOf(node.ManagedFields, small)
	return small
}

func projectNode(node *corev1.Node) *Node {
	small := &Node{
		Name:            node.Name,
		UID:             node.UID,
		ResourceVersion: node.ResourceVersion,
		Created:         node.CreationTimestamp.UTC(),
		ProviderID:      node.Spec.ProviderID,
		SystemUUID:      node.Status.NodeInfo.SystemUUID,
		BootID:          node.Status.NodeInfo.BootID,
		Labels:          node.Labels,
		Annotations:     node.Annotations,
		Taints:          node.Spec.Taints,
		Unschedulable:   node.Spec.Unschedulable,
	}
	small.PodCIDRs = node.Spec.PodCIDRs
	if len(small.PodCIDRs) == 0 && node.Spec.PodCIDR != "" {
		small.PodCIDRs = []string{node.Spec.PodCIDR}
	}
	for _, address := range node.Status.Addresses {
		switch address.Type {
		case corev1.NodeInternalIP:
			small.InternalIPs = appendIP(small.InternalIPs, address.Address)
		case corev1.NodeExternalIP:
			small.ExternalIPs = appendIP(small.ExternalIPs, address.Address)
		}
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			small.Ready = condition.Status
		}
	}
	return small
}

// AsksToSkip reports whether an object with these labels and annotations must only be reported.
func AsksToSkip(labels, annotations map[string]string) bool {
	return strings.EqualFold(labels[nodekey.SkipName], "true") || strings.EqualFold(annotations[nodekey.SkipName], "true")
}
