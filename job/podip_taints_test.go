package job

import (
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func (s *scene) tolerate(daemonSet, tolerations string) {
	s.Helper()
	patch := `{"spec":{"template":{"spec":{"tolerations":` + tolerations + `}}}}`
	_, err := server.Admin.AppsV1().DaemonSets("default").Patch(s.ctx, daemonSet, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.must(err)
}

func (s *scene) taintN1(taints ...corev1.Taint) {
	s.Helper()
	s.editNode("n1", func(n *corev1.Node) { n.Spec.Taints = taints })
}

func TestADaemonPodThatWouldNotComeBackIsKept(t *testing.T) {
	const planned, lost, waits = "p stale-pod-ip planned", "p stale-pod-ip manual untolerated-taint", "p stale-pod-ip deferred waiting"
	gpu, notReady := noSchedule("gpu", "true"), noSchedule(corev1.TaintNodeNotReady, "")
	s := staleScene(t)
	for _, c := range []struct {
		taints      []corev1.Taint
		tolerations string
		status      report.Status
		want        string
	}{
		{[]corev1.Taint{gpu}, `[]`, attention, lost},
		{[]corev1.Taint{gpu}, `[{"key":"gpu","value":"other"}]`, attention, lost},
		{[]corev1.Taint{gpu}, `[{"key":"gpu","value":"true"}]`, pending, planned},
		{[]corev1.Taint{notReady}, `[]`, pending, waits},
		{[]corev1.Taint{notReady, gpu}, `[]`, attention, lost},
		{[]corev1.Taint{notReady, gpu}, `[{"operator":"Exists"}]`, pending, planned},
		{[]corev1.Taint{noSchedule(corev1.TaintNodeUnschedulable, "")}, `[]`, pending, planned},
		{[]corev1.Taint{{Key: "spot", Effect: corev1.TaintEffectPreferNoSchedule}}, `[]`, pending, planned},
	} {
		s.taintN1(c.taints...)
		s.tolerate("p", c.tolerations)
		s.run("--dry-run").want(c.status, c.want)
	}

	s.taintN1(gpu)
	s.wantText(s.run().want(attention, lost).stdout, "DaemonSet p", "gpu=true:NoSchedule")
	s.intercept(on(http.MethodGet, "/daemonsets/p", lab.Refuse(http.StatusForbidden)))
	s.wantText(s.run().want(pending, waits).stdout, "may not get daemonsets.apps")

	taintAfterTheList := func() {
		s.taintN1()
		s.before(http.MethodGet, "/pods/p", func() error {
			return server.EditNode(s.ctx, "n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{gpu} })
		})
	}
	taintAfterTheList()
	s.run().want(attention, lost)
	wantEqual(t, "pods left", s.livePods(), []string{"p"})

	s.tolerate("p", `[{"key":"gpu","operator":"Exists"}]`)
	taintAfterTheList()
	s.run().want(repaired, "p stale-pod-ip fixed")
}

func TestATaintHoldsBackNoReplicaAndCostsACleanRunNothing(t *testing.T) {
	s := newScene(t, nodeAt("n1", "10.0.0.2"), podAt("right", "10.0.0.2"), with(podAt("p", "10.0.0.1"), func(p *lab.Pod) { p.Owner = lab.ReplicaSet("web", 1) }))
	s.taintN1(noSchedule("gpu", "true"))
	wantEqual(t, "reads of DaemonSets", s.run().want(repaired, "p stale-pod-ip fixed").requests.On("daemonsets"), nil)
}
