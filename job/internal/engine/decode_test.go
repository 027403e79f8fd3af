package engine_test

import (
	"net/netip"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestTheServersListsDecodeAsClientGoDecodesThem(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.ReplicaSet("a", 3), 3)...)
	s.Add(
		lab.Node{
			Name: "full", Internal: []string{"10.0.0.9", "fd00::9"}, External: []string{"203.0.113.9"}, Labels: checktest.RackLabel, Annotations: checktest.Labels{"note": "é\n"},
			Taints: []corev1.Taint{checktest.PendingTaint}, Ready: corev1.ConditionUnknown, ProviderID: "aws:///i-1", SystemUUID: "m", Cordoned: true, PodCIDRs: []string{"10.42.0.0/24"},
		},
		lab.Pod{Name: "mirror", Node: "full", IPs: []string{"10.0.0.9", "fd00::9"}, Mirror: true, Unready: true, DownwardEnv: checktest.Labels{"IP": "status.podIPs"}},
	)
	s.Must(s.Cluster.Admin.CoreV1().Pods("default").Delete(s.Context(), "a-1", metav1.DeleteOptions{}))

	var wantNodes cluster.NodeList
	var wantPods, pods []*cluster.Pod
	nodeList, err := s.Cluster.Admin.CoreV1().Nodes().List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	for i := range nodeList.Items {
		wantNodes = append(wantNodes, cluster.ProjectNode(&nodeList.Items[i]))
	}
	podList, err := s.Cluster.Pods(s.Context(), "")
	s.Must(err)
	for i := range podList {
		wantPods = append(wantPods, cluster.ProjectPod(&podList[i]))
	}

	client, err := cluster.Connect(cluster.Target{Kubeconfig: s.Cluster.Kubeconfig})
	s.Must(err)
	nodes, err := client.ListNodes(s.Context())
	s.Must(err)
	s.Must(client.ListPods(s.Context(), "", cluster.Filter{}, func(pod *corev1.Pod) { pods = append(pods, cluster.ProjectPod(pod)) }))
	addresses := cmpopts.EquateComparable(netip.Addr{})
	everyField := cmp.Exporter(func(reflect.Type) bool { return true })
	if diff := cmp.Diff(wantNodes, nodes, everyField) + cmp.Diff(wantPods, pods, addresses); diff != "" || len(nodes) != 4 || len(pods) != 4 {
		t.Errorf("%d nodes, %d pods (-client-go +ours):\n%s", len(nodes), len(pods), diff)
	}
}
