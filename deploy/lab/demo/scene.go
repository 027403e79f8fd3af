package main

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

//go:embed policy.yaml
var policyFile []byte

const oldAddress, newAddress = "10.0.0.12", "10.0.0.47"

var (
	steadyNode = lab.Node{Name: "worker-1", Internal: []string{"10.0.0.11"}}
	movedNode  = lab.Node{Name: "worker-2", Internal: []string{oldAddress}}
	gpuNode    = lab.Node{
		Name: "gpu-1", Internal: []string{"10.0.0.13"},
		Labels: map[string]string{"node-role.kubernetes.io/gpu": "", "example.com/tier": "gold"},
		Taints: []corev1.Taint{{Key: "example.com/gpu", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	}
	// No rule names this node, so only the ledger knows what it had.
	storageNode = lab.Node{
		Name: "storage-1", Internal: []string{"10.0.0.14"}, SystemUUID: "5f1c7a52-93be-4d06-8a41-c27e0b6d39f4",
		Labels: map[string]string{"example.com/disk": "nvme", "example.com/rack": "r12"},
		Taints: []corev1.Taint{{Key: "example.com/storage", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	}
	rebuiltNodes = []lab.Node{gpuNode, storageNode}
	nodes        = []lab.Node{steadyNode, movedNode, gpuNode, storageNode}

	selectedDaemon   = lab.DaemonSet("calico-node").In("calico-system")
	unselectedDaemon = lab.DaemonSet("node-exporter").In("monitoring")
	daemons          = []lab.Owner{selectedDaemon, unselectedDaemon}
)

// theMove is how nodemend tells of it.
var theMove = movedNode.Name + " moved from " + oldAddress + " to " + newAddress

func podName(daemon lab.Owner, node string) string { return daemon.Name + "-" + node }

// buildHealthyCluster returns the path of a policy that the cluster meets.
func buildHealthyCluster(ctx context.Context, cluster *lab.Cluster) (policy string, err error) {
	var objects []lab.Object
	for _, node := range nodes {
		objects = append(objects, node)
		for _, daemon := range daemons {
			objects = append(objects, lab.Pod{
				Name: podName(daemon, node.Name), Node: node.Name, IPs: node.Internal,
				Owner: daemon, Unlabelled: daemon == unselectedDaemon,
			})
		}
	}
	if err := cluster.Add(ctx, objects...); err != nil {
		return "", err
	}
	policy = filepath.Join(cluster.Dir, "policy.yaml")
	return policy, os.WriteFile(policy, policyFile, 0o600)
}

func breakCluster(ctx context.Context, cluster *lab.Cluster) error {
	if err := cluster.SetAddresses(ctx, movedNode.Name, newAddress); err != nil {
		return err
	}
	for _, node := range rebuiltNodes {
		if err := cluster.Reregister(ctx, lab.Node{Name: node.Name, Internal: node.Internal, SystemUUID: node.SystemUUID}); err != nil {
			return err
		}
	}
	fmt.Printf(`
A first run has recorded %d healthy nodes, each with %d hostNetwork pods. Then three things went wrong:
  - %s moved from %s to %s, and its pods still report the old address. Nobody has selected %s.
  - %s registered again, without the labels and the taint that the policy gives it.
  - %s was deleted and registered again. Its labels and taint were set by hand, and no rule has them.
`, len(nodes), len(daemons), movedNode.Name, oldAddress, newAddress, unselectedDaemon.Name, gpuNode.Name, storageNode.Name)
	return nil
}

// checkRepaired asks the API server, so that the demo does not take nodemend's word.
func checkRepaired(ctx context.Context, cluster *lab.Cluster) error {
	for _, want := range rebuiltNodes {
		node, err := cluster.Node(ctx, want.Name)
		if err != nil {
			return err
		}
		if !maps.Equal(node.Labels, want.Labels) || !slices.Equal(node.Spec.Taints, want.Taints) {
			return fmt.Errorf("%s has the labels %v and the taints %v", node.Name, node.Labels, node.Spec.Taints)
		}
	}
	return lab.WaitFor(ctx, "new pods on "+movedNode.Name+" and the same pods elsewhere", func(ctx context.Context) (bool, error) {
		pods, err := cluster.Pods(ctx, "")
		right := 0
		for i := range pods {
			pod := &pods[i]
			replaced := pod.Spec.NodeName == movedNode.Name && pod.Status.PodIP == newAddress
			kept := pod.Spec.NodeName != movedNode.Name && pod.GenerateName == ""
			if lab.IsReady(pod) && (replaced || kept) {
				right++
			}
		}
		return right == len(pods) && right == len(nodes)*len(daemons), err
	})
}
