package podip_test

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func taintN1(s *checktest.Scene, taints ...corev1.Taint) {
	s.Helper()
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Taints = taints })
}

func TestADaemonPodThatWouldNotComeBackIsKept(t *testing.T) {
	t.Parallel()
	const planned, lost, waits = "p stale-pod-ip planned", "p stale-pod-ip manual untolerated-taint", "p stale-pod-ip deferred waiting"
	gpu, notReady := checktest.NoSchedule("gpu", "true"), checktest.NoSchedule(corev1.TaintNodeNotReady, "")
	s := checktest.NewWithStalePod(t)
	for _, c := range []struct {
		taints      []corev1.Taint
		tolerations string
		status      report.Status
		want        string
	}{
		{[]corev1.Taint{gpu}, `[]`, report.StatusAttention, lost},
		{[]corev1.Taint{gpu}, `[{"key":"gpu","value":"other"}]`, report.StatusAttention, lost},
		{[]corev1.Taint{gpu}, `[{"key":"gpu","value":"true"}]`, report.StatusPending, planned},
		{[]corev1.Taint{notReady}, `[]`, report.StatusPending, waits},
		{[]corev1.Taint{notReady, gpu}, `[]`, report.StatusAttention, lost},
		{[]corev1.Taint{notReady, gpu}, `[{"operator":"Exists"}]`, report.StatusPending, planned},
		{[]corev1.Taint{checktest.NoSchedule(corev1.TaintNodeUnschedulable, "")}, `[]`, report.StatusPending, planned},
		{[]corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule}}, `[]`, report.StatusPending, planned},
	} {
		taintN1(s, c.taints...)
		s.Tolerate("p", c.tolerations)
		s.Run("--dry-run").Want(c.status, c.want)
	}

	taintN1(s, gpu)
	s.WantText(s.Run().Want(report.StatusAttention, lost).Stdout, "DaemonSet p", "gpu=true:NoSchedule")
	s.Intercept(checktest.On(http.MethodGet, "/daemonsets/p", lab.Refuse(http.StatusForbidden)))
	s.WantText(s.Run().Want(report.StatusPending, waits).Stdout, "may not get daemonsets.apps")

	taintAfterTheList := func() {
		taintN1(s)
		s.Before(http.MethodGet, "/pods/p", func() error {
			return s.Cluster.EditNode(s.Context(), "n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{gpu} })
		})
	}
	taintAfterTheList()
	s.Run().Want(report.StatusAttention, lost)
	checktest.WantEqual(t, "pods left", s.LivePods(), []string{"p"})

	s.Tolerate("p", `[{"key":"gpu","operator":"Exists"}]`)
	taintAfterTheList()
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
}

func TestATaintHoldsBackNoReplicaThatFitsElsewhereAndCostsACleanRunNothing(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), checktest.PodAt("right", "10.0.0.2"), checktest.With(checktest.PodAt("p", "10.0.0.1"), func(p *lab.Pod) { p.Owner = lab.ReplicaSet("web", 1) }))
	s.Add(checktest.NodeAt("n2", "10.0.0.3"))
	taintN1(s, checktest.NoSchedule("gpu", "true"))
	checktest.WantEqual(t, "reads of DaemonSets", s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed").Requests.On("daemonsets"), nil)
}

func TestAPodIsKeptBeforeATaintThatTheSameRunAdds(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Add(checktest.PodAt("tolerant", "10.0.0.1"))
	s.Tolerate("tolerant", `[{"key":"gpu","operator":"Exists"}]`)
	const kept = "p stale-pod-ip manual untolerated-taint"
	s.Flags = append(s.Flags, "--brake=off")
	policy := s.Policy(checktest.TaintRule)
	s.Run(policy, "--dry-run").Want(report.StatusAttention, "n1 metadata-drift planned", kept, "tolerant stale-pod-ip planned")
	s.Run(policy).Want(report.StatusAttention, checktest.DriftFixed, kept, "tolerant stale-pod-ip fixed")
	checktest.WantEqual(t, "pods left", s.LivePods(), []string{"p"})
}

func TestAPodIsKeptBeforeATaintThatTheSameRunRestores(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.Reregister(checktest.With(checktest.BareNode, func(n *lab.Node) { n.Internal = []string{"10.0.0.2"} }))
	s.Add(checktest.PodAt("p", "10.0.0.1"))
	s.Run().Want(report.StatusAttention, checktest.LostFixed, "p stale-pod-ip manual untolerated-taint")
}

func TestAReplicaThatNoNodeWouldTakeIsKept(t *testing.T) {
	t.Parallel()
	const goes, waits, lost = "a-1 stale-pod-ip planned", "a-1 stale-pod-ip deferred waiting", "a-1 stale-pod-ip manual untolerated-taint"
	owner := lab.ReplicaSet("a", 2)
	s := checktest.New(t, checktest.Renumbered(owner, 1)...)
	s.Add(checktest.NodeAt("n2", "10.0.1.2"), lab.Pod{Name: "a-2", Node: "n2", IPs: []string{"10.0.1.2"}, Owner: owner})
	setTemplate := func(spec string) {
		patch := `{"spec":{"template":{"spec":` + spec + `}}}`
		_, err := s.Cluster.Admin.AppsV1().ReplicaSets("default").Patch(s.Context(), "a", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		s.Must(err)
	}

	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	s.Run("--dry-run").Want(report.StatusPending, goes)
	setTemplate(`{"containers":[{"name":"main","image":"i","ports":[{"containerPort":80}]}]}`) // n2's is taken
	s.WantText(s.Run().Want(report.StatusPending, waits).Stdout, "node.kubernetes.io/unschedulable")

	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	taintN1(s, checktest.NoSchedule("gpu", "true"))
	s.Run().Want(report.StatusAttention, lost)
	s.Add(checktest.NodeAt("n3", "10.0.1.3"))
	s.Run("--dry-run").Want(report.StatusPending, goes)

	taintN1(s)
	setTemplate(`{"nodeSelector":{"pool":"edge"}}`)
	s.WantText(s.Run().Want(report.StatusPending, waits).Stdout, "no longer selects this node")
	s.EditNode("n1", func(n *corev1.Node) { n.Labels = checktest.Labels{"pool": "edge"} })
	s.Run().Want(report.StatusRepaired, "a-1 stale-pod-ip fixed")
}

func TestAPodWhoseOwnerIsBeingDeletedIsKept(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	orphan := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}
	s.Must(s.Cluster.Admin.AppsV1().DaemonSets("default").Delete(s.Context(), "p", orphan))
	s.WantText(s.Run().Want(report.StatusPending, "p stale-pod-ip deferred waiting").Stdout, "is being deleted")
}
