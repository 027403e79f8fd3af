package engine_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// awaitReplacement returns a pod that the lab's kubelet has made, once it has an address and is Ready or not.
func awaitReplacement(s *checktest.Scene, ready corev1.ConditionStatus) (found *corev1.Pod) {
	s.Helper()
	s.Must(lab.WaitFor(s.Context(), "a replacement", func(ctx context.Context) (bool, error) {
		pods, err := s.Cluster.Pods(ctx, "")
		for i, pod := range pods {
			for _, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady && condition.Status == ready && strings.HasPrefix(pod.Status.PodIP, "10.0.1.") {
					found = &pods[i]
				}
			}
		}
		return found != nil, err
	}))
	return found
}

func TestAWorkloadsProgressHoldsAcrossRuns(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("agent"), 4)...)
	s.Flags = append(s.Flags, "--checks=pod-ip", "--cluster-name=prod")
	in := listen(s, nil)
	kubelet := s.StartKubelet(lab.Behaviour{})
	s.Run("--max-fixes=1")
	awaitReplacement(s, corev1.ConditionTrue)
	kubelet.Set(lab.Behaviour{NeverReady: true})
	s.Run("--nodes=n1") // it sees no stale pod, and must not end the count
	s.Run("--max-fixes=1")
	stuck := awaitReplacement(s, corev1.ConditionFalse)
	s.Must(kubelet.Stop())
	stuck.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: stuck.Spec.Containers[0].Name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}},
	}}
	stuck.ResourceVersion = ""
	_, err := s.Cluster.Admin.CoreV1().Pods(stuck.Namespace).UpdateStatus(s.Context(), stuck, metav1.UpdateOptions{})
	s.Must(err)
	in.take(t, sinkNames...)

	s.Advance(6 * time.Minute)
	s.Run()
	line := "agent: 1 of 4 healed, blocked by pod " + stuck.Name + " (ImagePullBackOff)"
	got := in.take(t, sinkNames...)
	s.WantText(got["alertmanager"], line, `"namespace":"default","workload":"agent"`)
	s.WantText(got["slack"], line)
	s.WantText(got["pushgateway"], "# TYPE nodemend_fixes_total counter\n"+`nodemend_fixes_total{check="pod-ip"} 2`+"\n")
	s.WantText(s.Command("status").Stdout, "Cluster: prod, context ", line)
	s.WantOnlyLeaseWrites(s.Run().Requests)

	s.StartKubelet(lab.Behaviour{})
	s.Must(s.Cluster.Admin.CoreV1().Pods(stuck.Namespace).Delete(s.Context(), stuck.Name, checktest.DeleteNow))
	awaitReplacements := func(context.Context) (bool, error) { return s.Run("--until-clean").Status == report.StatusClean, nil }
	s.Must(lab.WaitFor(s.Context(), "a clean run", awaitReplacements))
	s.Command("pause")
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.2.1"))
	s.Run()
	s.WantText(s.Command("status").Stdout, "agent: 0 of 1 healed, blocked by a pause")
}

func TestStatusNamesTheBudgetThatBlocksAndAPauseOfSomeNodes(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Add(lab.Budget{Name: "guard", Owner: lab.DaemonSet("p")})
	s.Run()
	s.Command("pause", "--nodes=other-*")
	s.WantText(s.Command("status").Stdout, "default/p: 0 of 1 healed, blocked by disruption-budget (", "guard", "Fixes on the nodes other-* are paused until")
}
