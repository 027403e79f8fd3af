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
	nodes   = []lab.Node{steadyNode, movedNode, gpuNode}
	daemons = []lab.Owner{lab.DaemonSet("calico-node").In("calico-system"), lab.DaemonSet("node-exporter").In("monitoring")}
)

func podName(daemon lab.Owner, node string) string { return daemon.Name + "-" + node }

// buildBrokenCluster returns the path of a policy that the cluster no longer meets.
func buildBrokenCluster(ctx context.Context, cluster *lab.Cluster) (policy string, err error) {
	var objects []lab.Object
	for _, node := range nodes {
		objects = append(objects, node)
		for _, daemon := range daemons {
			objects = append(objects, lab.Pod{Name: podName(daemon, node.Name), Node: node.Name, IPs: node.Internal, Owner: daemon})
		}
	}
	if err := cluster.Add(ctx, objects...); err != nil {
		return "", err
	}
	if err := cluster.SetAddresses(ctx, movedNode.Name, newAddress); err != nil {
		return "", err
	}
	if err := cluster.Reregister(ctx, lab.Node{Name: gpuNode.Name, Internal: gpuNode.Internal}); err != nil {
		return "", err
	}
	fmt.Printf(`
The cluster has %d nodes, each with %d hostNetwork pods, and two things have gone wrong:
  - %s moved from %s to %s, and its pods still report the old address.
  - %s registered again, without the labels and the taint that the policy gives it.
`, len(nodes), len(daemons), movedNode.Name, oldAddress, newAddress, gpuNode.Name)
	policy = filepath.Join(cluster.Dir, "policy.yaml")
	return policy, os.WriteFile(policy, policyFile, 0o600)
}

// checkMended asks the API server, so that the demo does not take nodemend's word.
func checkMended(ctx context.Context, cluster *lab.Cluster) error {
	node, err := cluster.Node(ctx, gpuNode.Name)
	if err != nil {
		return err
	}
	if !maps.Equal(node.Labels, gpuNode.Labels) || !slices.Equal(node.Spec.Taints, gpuNode.Taints) {
		return fmt.Errorf("%s has the labels %v and the taints %v", node.Name, node.Labels, node.Spec.Taints)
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
