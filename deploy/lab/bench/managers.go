package main

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// managersOf returns the managedFields that a node of a kubeadm cluster with Calico gathers.
func managersOf(node *corev1.Node) []metav1.ManagedFieldsEntry {
	var conditions []string
	for _, condition := range node.Status.Conditions {
		conditions = append(conditions, fmt.Sprintf(`"k:{\"type\":\"%s\"}":%s`,
			condition.Type, fieldSet("lastHeartbeatTime", "lastTransitionTime", "message", "reason", "status")))
	}
	kubeletLabels := fieldSet("beta.kubernetes.io/arch", "beta.kubernetes.io/os", "kubernetes.io/arch", "kubernetes.io/hostname", "kubernetes.io/os",
		"node.kubernetes.io/instance-type", "topology.kubernetes.io/region", "topology.kubernetes.io/zone")
	return []metav1.ManagedFieldsEntry{
		manager("kubelet", "", `{"f:metadata":{"f:annotations":%s,"f:labels":%s},"f:spec":{"f:providerID":{}}}`,
			fieldSet("volumes.kubernetes.io/controller-managed-attach-detach"), kubeletLabels),
		manager("kubeadm", "", `{"f:metadata":{"f:annotations":%s}}`, fieldSet("kubeadm.alpha.kubernetes.io/cri-socket")),
		manager("kube-controller-manager", "", `{"f:metadata":{"f:annotations":%s},"f:spec":{"f:podCIDR":{},"f:podCIDRs":{".":{},"v:\"%s\"":{}}}}`,
			fieldSet("node.alpha.kubernetes.io/ttl"), node.Spec.PodCIDR),
		manager("kubectl-label", "", `{"f:metadata":{"f:labels":%s}}`,
			fieldSet("acme.example/rack", "acme.example/team", bareLabel, "node-role.kubernetes.io/worker")),
		manager("kubectl-annotate", "", `{"f:metadata":{"f:annotations":%s}}`,
			fieldSet("acme.example/asset", "acme.example/owner", "acme.example/position",
				"cluster-autoscaler.kubernetes.io/scale-down-disabled", "node.longhorn.io/default-node-tags")),
		manager("calico-node", "status", `{"f:metadata":{"f:annotations":%s},"f:status":{"f:conditions":{%s}}}`,
			fieldSet("projectcalico.org/IPv4Address"), conditions[0]),
		manager("kubelet", "status", `{"f:metadata":{"f:annotations":%s},"f:status":{"f:conditions":{%s},"f:images":{}}}`,
			fieldSet("csi.volume.kubernetes.io/nodeid"), strings.Join(conditions[1:], ",")),
	}
}

func manager(name, subresource, format string, parts ...any) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: name, Operation: metav1.ManagedFieldsOperationUpdate, Subresource: subresource, APIVersion: "v1", Time: new(metav1.Now()),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(fmt.Sprintf(format, parts...)),
	}
}

func fieldSet(names ...string) string { return `{"f:` + strings.Join(names, `":{},"f:`) + `":{}}` }
