package nodeaddr

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/text"
)

// knownKeys only improve a hint. The first match counts.
var knownKeys = []struct {
	keys   glob.List
	advice string
}{
	{glob.List{"flannel.alpha.coreos.com/*-overwrite", "flannel.alpha.coreos.com/node-public-ip*"},
		"flannel takes its address from this annotation: correct or remove it, then restart flannel on the node"},
	{glob.List{"flannel.alpha.coreos.com/*"}, restartAgent("flannel", "flannel") + ", or restart k3s if flannel is built into it"},
	{glob.List{"projectcalico.org/*"}, restartAgent("calico-node", "calico")},
	{glob.List{"*cilium.io/*", "io.cilium*"}, restartAgent("cilium", "cilium")},
	{glob.List{"k8s.ovn.org/*"}, "restart the ovnkube-node pod on the node"},
	{glob.List{"k3s.io/*", "*.k3s.cattle.io/*"}, restartDistribution("k3s")},
	{glob.List{"rke2.io/*", "*.rke2.cattle.io/*"}, restartDistribution("RKE2")},
	{glob.List{"alpha.kubernetes.io/provided-node-ip"},
		"correct the kubelet's --node-ip and restart it; if that is right already, the cloud controller has not updated the Node's status, so read its log"},
	{glob.List{corev1.LabelHostname}, "the node is named after its old address, which stays until it registers under another name"},
}

func restartAgent(agent, preset string) string {
	return fmt.Sprintf("restart the %s pod on the node, as the workloads entry {preset: %s, restart: on-move} does", agent, preset)
}

func restartDistribution(name string) string {
	return fmt.Sprintf("correct %[1]s's --node-ip, if it is set, and restart %[1]s on the node; if the Node's status keeps an old address, read the log of its cloud controller", name)
}

func adviceForKey(key string) string {
	for _, known := range knownKeys {
		if known.keys.Match(key) {
			return known.advice
		}
	}
	return "restart the agent that writes the key, as a workloads entry with restart: on-move does, or correct the key if a person set it"
}

func adviceForObject(object cluster.Ref) string {
	switch {
	case object.Resource == endpointSlices && object.Namespace == "default" && object.Name == "kubernetes":
		return "the API servers write this: correct --advertise-address on the one that has moved, and restart it; " +
			"if none has the address and it stays, restart them one at a time"
	case object.Resource == endpointSlices:
		return "correct the address there, or in the Endpoints or the program that it comes from"
	case object.Resource == volumes:
		return "a volume's source cannot be edited: set its reclaim policy to Retain, then create it again with the new address"
	case object.Resource == configMaps:
		return text.Command("correct it with: kubectl edit configmap -n %s %s", object.Namespace, object.Name) + "; only then restart the pods that read it"
	}
	return "correct the address there; if it is in the status, read the log of the load balancer's controller"
}

func adviceForStaticPod(pod *corev1.Pod) string {
	const advice = "on the node, put the new address into the pod's manifest"
	kubeadmKeys := glob.List{"kubeadm.kubernetes.io/*"}
	for key := range pod.Annotations {
		if kubeadmKeys.Match(key) {
			return advice + " in /etc/kubernetes/manifests; first make its certificates again for that address with kubeadm init phase certs, " +
				"and for etcd change the member's peer URL with etcdctl member update"
		}
	}
	return advice
}
