package checktest

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

// Labels are a node's labels or annotations.
type Labels = map[string]string

// Rules for [Scene.Policy], and what [Result.Want] sees once they are applied to n1.
const (
	DriftFixed = "n1 metadata-drift fixed"
	GoldRule   = `[{nodes: ["*"], labels: {tier: gold}}]`
	TaintRule  = `[{nodes: ["*"], taints: ["gpu=true:NoSchedule"]}]`
)

// The finding when ConfiguredNode gets its keys back, and its taint as text.
const (
	LostFixed = "n1 metadata-lost fixed"
	EdgeTaint = "dedicated=edge:NoSchedule"
)

var (
	// RackLabel is the label of ConfiguredNode.
	RackLabel = Labels{"rack": "r1"}
	// BareNode is n1 as its kubelet registers it.
	BareNode = lab.Node{Name: "n1", SystemUUID: "machine-1"}
	// ConfiguredNode is n1 after an administrator has labelled and tainted it.
	ConfiguredNode = lab.Node{Name: "n1", SystemUUID: "machine-1", Labels: RackLabel, Taints: []corev1.Taint{NoSchedule("dedicated", "edge")}}
)

// PendingTaint keeps pods off a node until nodemend has seen it.
var PendingTaint = NoSchedule("nodemend.io/pending", "")

// Uninitialized is on a node until its cloud provider has seen it.
var Uninitialized = NoSchedule("node.cloudprovider.kubernetes.io/uninitialized", "true")

// NoSchedule is a taint with that effect.
func NoSchedule(key, value string) corev1.Taint {
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule}
}

// NodeAt is a node with these internal addresses.
func NodeAt(name string, internal ...string) lab.Node {
	return lab.Node{Name: name, Internal: internal}
}

// PodAt is a pod on n1 with a DaemonSet of its own.
func PodAt(name string, ips ...string) lab.Pod {
	return lab.Pod{Name: name, Node: "n1", IPs: ips, Owner: lab.DaemonSet(name)}
}

// With returns a copy of value after edit.
func With[T any](value T, edit func(*T)) T {
	edit(&value)
	return value
}

// Renumbered is nodes n1 to nN, each with a pod of the owner that holds its old address.
func Renumbered(owner lab.Owner, nodes int) (objects []lab.Object) {
	for i := 1; i <= nodes; i++ {
		objects = append(objects, NodeAt(fmt.Sprint("n", i), fmt.Sprint("10.0.1.", i)))
	}
	return append(objects, StalePods(owner, nodes)...)
}

// StalePods is the pods of Renumbered.
func StalePods(owner lab.Owner, nodes int) (objects []lab.Object) {
	for i := 1; i <= nodes; i++ {
		objects = append(objects, lab.Pod{Name: fmt.Sprint(owner.Name, "-", i), Node: fmt.Sprint("n", i), IPs: []string{fmt.Sprint("10.0.0.", i)}, Owner: owner})
	}
	return objects
}

// BareNodes is nodes n1 to nN.
func BareNodes(count int) (objects []lab.Object) {
	for i := 1; i <= count; i++ {
		objects = append(objects, lab.Node{Name: fmt.Sprint("n", i), SystemUUID: fmt.Sprint("machine-", i)})
	}
	return objects
}
