package main

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// maxNodes is how many the address plan has room for.
	maxNodes = 1 << 15
	// imagesPerNode is the most that a kubelet reports by default.
	imagesPerNode = 50

	homeNetwork, otherNetwork = 1, 2
)

func nodeName(i int) string { return fmt.Sprintf("worker-%05d", i) }

func rack(i int) string { return fmt.Sprintf("r%03d", i/40) }

func address(network, i int) string { return fmt.Sprintf("10.%d.%d.%d", network, i/250, i%250+1) }

func addresses(network, i int) []corev1.NodeAddress {
	return []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address(network, i)}, {Type: corev1.NodeHostName, Address: nodeName(i)}}
}

// digest stands for an identifier, and compresses as badly as a real one.
func digest(kind string, i int) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, kind, i)))
}

func newNode(i int) *corev1.Node {
	name, cidr := nodeName(i), fmt.Sprintf("10.%d.%d.0/24", 128+i/256, i%256)
	resources := corev1.ResourceList{
		"cpu": resource.MustParse("16"), "memory": resource.MustParse("65842312Ki"), "pods": resource.MustParse("110"),
		"ephemeral-storage": resource.MustParse("203056560Ki"), "hugepages-1Gi": {}, "hugepages-2Mi": {},
	}
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: map[string]string{
				"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
				"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", "node.kubernetes.io/instance-type": "standard-16",
				"topology.kubernetes.io/region": "north", "topology.kubernetes.io/zone": fmt.Sprint("north-", i%3),
				"node-role.kubernetes.io/worker": "", "acme.example/rack": rack(i), "acme.example/team": fmt.Sprint("team-", i%12),
				bareLabel: revisionValue(0),
			},
			Annotations: map[string]string{
				"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true",
				"kubeadm.alpha.kubernetes.io/cri-socket": "unix:///run/containerd/containerd.sock",
				"csi.volume.kubernetes.io/nodeid":        fmt.Sprintf(`{"disk.csi.acme.example":%q}`, name),
				"projectcalico.org/IPv4Address":          address(homeNetwork, i) + "/16",
				"acme.example/owner":                     fmt.Sprintf("team-%d@acme.example", i%12), "acme.example/asset": digest("asset", i)[:12],
				"acme.example/position": fmt.Sprintf("%s, unit %d", rack(i), i%40+1), "node.longhorn.io/default-node-tags": `["ssd","fast"]`,
				"cluster-autoscaler.kubernetes.io/scale-down-disabled": "true",
			},
		},
		Spec: corev1.NodeSpec{PodCIDR: cidr, PodCIDRs: []string{cidr}, ProviderID: "acme://north/" + digest("instance", i)[:17]},
		Status: corev1.NodeStatus{
			Capacity: resources, Allocatable: resources, Addresses: addresses(homeNetwork, i),
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
			Conditions: []corev1.NodeCondition{
				nodeCondition(corev1.NodeNetworkUnavailable, corev1.ConditionFalse, "CalicoIsUp", "Calico is running on this node"),
				nodeCondition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory", "kubelet has sufficient memory available"),
				nodeCondition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
				nodeCondition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
				nodeCondition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"),
			},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: digest("machine", i)[:32], SystemUUID: digest("system", i)[:36], BootID: digest("boot", i)[:36],
				KernelVersion: "6.8.0-51-generic", OSImage: "Ubuntu 24.04.1 LTS", ContainerRuntimeVersion: "containerd://1.7.24",
				KubeletVersion: "v1.34.3", OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	}
	for j := range imagesPerNode {
		image := (i*7 + j*3) % 400
		repository := fmt.Sprintf("images.acme.example/platform/team-%d/service-%03d", image%12, image)
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{
			Names:     []string{repository + "@sha256:" + digest("image", image), fmt.Sprintf("%s:v1.%d.0", repository, image)},
			SizeBytes: int64(image+1) * 1234567,
		})
	}
	return node
}

func nodeCondition(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string) corev1.NodeCondition {
	return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message, LastHeartbeatTime: metav1.Now(), LastTransitionTime: anHourAgo()}
}
