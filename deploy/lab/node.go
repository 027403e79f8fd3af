package lab

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/util/retry"
)

// The field managers that a real cluster shows.
const (
	kubeletManager = "kubelet"
	adminManager   = "kubectl-edit"
)

// kubeletStatus stands for the entry that a kubelet's status updates leave. Without it a node with
// no keys would have no managedFields, and the server records no writer on such an object.
var kubeletStatus = metav1.ManagedFieldsEntry{
	Manager: kubeletManager, Operation: metav1.ManagedFieldsOperationUpdate, Subresource: "status", APIVersion: "v1",
	FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:nodeInfo":{"f:bootID":{}}}}`),
}

// Node describes a node. It gets no label, annotation or taint but those given, and a new boot id.
type Node struct {
	Name string
	// Internal and External are its InternalIPs and ExternalIPs, in order.
	Internal, External []string
	// Labels, Annotations and Taints are written as by a person with kubectl.
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
	// Registered is what its kubelet writes.
	Registered Registration
	// Ready is the status of its Ready condition; True if empty.
	Ready                  corev1.ConditionStatus
	ProviderID, SystemUUID string
	Cordoned               bool
	PodCIDRs               []string
}

// Registration is the keys that a node registers with, as by --node-labels and --register-with-taints.
type Registration struct {
	Labels, Annotations map[string]string
	Taints              []corev1.Taint
}

// create takes a second request only for a node with two writers: whoever creates an object manages all its keys.
func (n Node) create(ctx context.Context, c *Cluster) error {
	byHand := Registration{n.Labels, n.Annotations, n.Taints}
	if n.Registered.isEmpty() {
		return n.createAs(ctx, c, adminManager, byHand)
	}
	if err := n.createAs(ctx, c, kubeletManager, n.Registered); err != nil || byHand.isEmpty() {
		return err
	}
	return c.EditNode(ctx, n.Name, func(node *corev1.Node) {
		node.Labels = labels.Merge(node.Labels, n.Labels)
		node.Annotations = labels.Merge(node.Annotations, n.Annotations)
		node.Spec.Taints = append(node.Spec.Taints, n.Taints...)
	})
}

func (r Registration) isEmpty() bool { return len(r.Labels)+len(r.Annotations)+len(r.Taints) == 0 }

func (n Node) createAs(ctx context.Context, c *Cluster, manager string, keys Registration) error {
	room := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourceMemory: resource.MustParse("32Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: keys.Labels, Annotations: keys.Annotations},
		Spec:       corev1.NodeSpec{Taints: keys.Taints, ProviderID: n.ProviderID, Unschedulable: n.Cordoned, PodCIDRs: n.PodCIDRs},
		Status: corev1.NodeStatus{
			Addresses: nodeAddresses(n.Name, n.Internal, n.External),
			Capacity:  room, Allocatable: room,
			NodeInfo: corev1.NodeSystemInfo{SystemUUID: n.SystemUUID, BootID: string(uuid.NewUUID())},
			Conditions: []corev1.NodeCondition{{
				Type: corev1.NodeReady, Status: cmp.Or(n.Ready, corev1.ConditionTrue),
				LastHeartbeatTime: metav1.Now(), LastTransitionTime: metav1.Now(),
			}},
		},
	}
	if len(n.PodCIDRs) > 0 {
		node.Spec.PodCIDR = n.PodCIDRs[0]
	}
	node.ManagedFields = []metav1.ManagedFieldsEntry{kubeletStatus}
	_, err := c.Admin.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{FieldManager: manager})
	return err
}

// Node reads a node.
func (c *Cluster) Node(ctx context.Context, name string) (*corev1.Node, error) {
	return c.Admin.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
}

// EditNode changes a node's metadata or spec, as a person does with kubectl edit.
func (c *Cluster) EditNode(ctx context.Context, name string, edit func(*corev1.Node)) error {
	return c.EditNodeAs(ctx, adminManager, name, edit)
}

// EditNodeAs is [Cluster.EditNode] by the field manager of that name.
func (c *Cluster) EditNodeAs(ctx context.Context, manager, name string, edit func(*corev1.Node)) error {
	return c.updateNode(ctx, manager, name, edit, c.Admin.CoreV1().Nodes().Update)
}

// EditNodeStatus changes a node's status, as its kubelet.
func (c *Cluster) EditNodeStatus(ctx context.Context, name string, edit func(*corev1.NodeStatus)) error {
	return c.updateNode(ctx, kubeletManager, name, func(node *corev1.Node) { edit(&node.Status) }, c.Admin.CoreV1().Nodes().UpdateStatus)
}

// SetAddresses replaces a node's addresses with these InternalIPs, as when they change under
// a running node. The hostIPs of its pods follow at once, with or without a [Kubelet]. Their
// podIPs and containers stay. To leave the hostIPs behind too, use [Cluster.EditNodeStatus].
func (c *Cluster) SetAddresses(ctx context.Context, name string, internal ...string) error {
	// Right after a write to a node, a list of pods would wait 100 ms for the server's cache.
	pods, err := c.podsOn(ctx, name)
	if err != nil {
		return err
	}
	reported := nodeAddresses(name, internal, nil)
	err = c.EditNodeStatus(ctx, name, func(status *corev1.NodeStatus) { status.Addresses = reported })
	if err != nil {
		return err
	}
	return c.editLivePods(ctx, pods, func(pod *corev1.Pod) { setHostIPs(pod, chooseHostIPs(reported)) })
}

// Reregister deletes the node of that name and creates this one, which gets a new UID.
// To re-image a machine that has no SMBIOS UUID, give it another SystemUUID.
func (c *Cluster) Reregister(ctx context.Context, node Node) error {
	if err := c.Admin.CoreV1().Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{}); err != nil {
		return err
	}
	return node.create(ctx, c)
}

type nodeWriter func(context.Context, *corev1.Node, metav1.UpdateOptions) (*corev1.Node, error)

func (c *Cluster) updateNode(ctx context.Context, manager, name string, edit func(*corev1.Node), write nodeWriter) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := c.Node(ctx, name)
		if err != nil {
			return err
		}
		edit(node)
		_, err = write(ctx, node, metav1.UpdateOptions{FieldManager: manager})
		return err
	})
}

func nodeAddresses(name string, internal, external []string) []corev1.NodeAddress {
	var addresses []corev1.NodeAddress
	for _, ip := range internal {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: ip})
	}
	for _, ip := range external {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: ip})
	}
	if len(addresses) == 0 {
		return nil
	}
	return append(addresses, corev1.NodeAddress{Type: corev1.NodeHostName, Address: name})
}

func (c *Cluster) hostIPsOf(ctx context.Context, name string) ([]string, error) {
	node, err := c.Node(ctx, name)
	if err != nil {
		return nil, err
	}
	return chooseHostIPs(node.Status.Addresses), nil
}

// chooseHostIPs does as a kubelet does: one address of each family, InternalIPs before ExternalIPs.
func chooseHostIPs(reported []corev1.NodeAddress) []string {
	var ips []string
	taken := map[bool]bool{}
	for _, kind := range []corev1.NodeAddressType{corev1.NodeInternalIP, corev1.NodeExternalIP} {
		for _, address := range reported {
			isV6 := strings.Contains(address.Address, ":")
			if address.Type == kind && !taken[isV6] {
				taken[isV6] = true
				ips = append(ips, address.Address)
			}
		}
	}
	return ips
}
