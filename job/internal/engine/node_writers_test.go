package engine_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestTheServerSaysWhoWroteEachKey(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1", Registered: lab.Registration{Labels: checktest.Labels{"registered": "x"}}, PodCIDRs: []string{"10.42.0.0/24"}}, lab.Node{Name: "bare"})
	ctx, nodes := s.Context(), s.Cluster.Admin.CoreV1().Nodes()
	s.Must(s.Cluster.EditNode(ctx, "bare", func(n *corev1.Node) { n.Spec.Unschedulable = true }))
	s.Must(s.Cluster.EditNode(ctx, "n1", func(n *corev1.Node) { n.Labels["status"] = "x" }))
	s.Must(s.Cluster.EditNodeAs(ctx, "acme", "n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a", Effect: corev1.TaintEffectNoSchedule}} }))
	_, err := nodes.Patch(ctx, "n1", types.MergePatchType, []byte(`{"metadata":{"labels":{"patched":"x"}}}`), metav1.PatchOptions{})
	s.Must(err)
	_, err = nodes.Patch(ctx, "n1", types.MergePatchType, []byte(`{"metadata":{"annotations":{"a.io/b":"x"}}}`), metav1.PatchOptions{FieldManager: "flanneld"}, "status")
	s.Must(err)

	s.Run(s.Policy(`[{nodes: [n1], labels: {declared: x}}]`))

	client, err := cluster.Connect(cluster.Target{Kubeconfig: s.Cluster.Kubeconfig})
	s.Must(err)
	read, err := client.GetNode(ctx, "n1")
	s.Must(err)
	listed, err := client.ListNodes(ctx)
	s.Must(err)

	for how, node := range map[string]*cluster.Node{"read": read, "listed": listed.Find("n1")} {
		for key, want := range map[nodekey.Key]nodekey.Writer{
			nodekey.Label("registered"): "kubelet", nodekey.Label("status"): "kubectl-edit", nodekey.Label("patched"): "kubectl-edit",
			nodekey.Label("declared"): nodekey.Self, nodekey.Annotation("a.io/b"): "flanneld", nodekey.Label("a.io/b"): "", nodekey.Cordon: "",
			nodekey.Taint("a", corev1.TaintEffectNoSchedule): "acme",
		} {
			if got := node.WriterOf(key); got != want {
				t.Errorf("%s: the writer of %s is %q, want %q", how, key, got, want)
			}
		}
	}
	if got := listed.Find("bare").WriterOf(nodekey.Cordon); got != "kubectl-edit" {
		t.Errorf("on a node that registered with no key, the cordon's writer is %q", got)
	}
}
