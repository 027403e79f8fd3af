//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestBudgetDefersAnEvictionWithoutUsingUpTheRun(t *testing.T) {
	guarded, free := lab.Deployment("guarded", 3), lab.DaemonSet("free")
	threeNodesRunning(t, guarded, free)
	addBudget(t, lab.Budget{Owner: guarded, MinAvailable: 3})
	before := readyPods(t, guarded)["n1"]
	must(t, cluster.SetAddresses(t.Context(), "n1", "10.0.1.1"))

	// A run that used up its time would be killed long before, and fail the test.
	summary, requests := run(t, "--timeout", "10m")
	expect(t, summary, report.StatusPending, report.Counts{Found: 2, Fixed: 1, Deferred: 1})
	for _, finding := range summary.Findings {
		if finding.Name == before.Name && finding.Reason != report.ReasonDisruptionBudget {
			t.Errorf("the guarded pod's finding is %+v, want it deferred by the budget", finding)
		}
	}
	refusals := 0
	for _, request := range requests {
		if request.Code == http.StatusTooManyRequests {
			refusals++
		}
	}
	if refusals != 1 {
		t.Errorf("%d refusals, want one and no retry: %v", refusals, requests)
	}
	if after := readyPods(t, guarded)["n1"]; after.UID != before.UID {
		t.Error("the guarded pod was replaced")
	}
}

func TestTyphaIsReplacedOneAtATime(t *testing.T) {
	// A pod that the budget refuses waits for the next run, and every run must fix at least one.
	const maxRuns = 3
	for name, args := range map[string][]string{
		"paced by nodemend and the budget": nil,
		"paced by the budget alone":        {"--max-unavailable", "100%"},
	} {
		t.Run(name, func(t *testing.T) {
			typha := lab.Deployment("typha", 3)
			kubelet := threeNodesRunning(t, typha)
			addBudget(t, lab.Budget{Owner: typha, MaxUnavailable: 1})
			kubelet.Set(lab.Behaviour{ReadyAfter: 500 * time.Millisecond})
			for n := 1; n <= 3; n++ {
				must(t, cluster.SetAddresses(t.Context(), fmt.Sprint("n", n), fmt.Sprint("10.0.1.", n)))
			}
			history := watchPods(t, typha)

			for fixed, runs := 0, 0; fixed < 3; runs++ {
				if runs == maxRuns {
					t.Fatalf("%d of 3 pods were fixed in %d runs", fixed, runs)
				}
				summary, _ := run(t, args...)
				fixed += summary.Counts.Fixed
				waitUntilSettled(t, typha)
			}
			for node, pod := range readyPods(t, typha) {
				if want := "10.0.1." + node[1:]; pod.Status.PodIP != want {
					t.Errorf("the pod on %s reports %s, want %s", node, pod.Status.PodIP, want)
				}
			}
			if t.Failed() {
				return // The history would never reach the state that the replay waits for.
			}
			if fewest := history.fewestReady(t, readyPods(t, typha)); fewest != 2 {
				t.Errorf("at worst %d pods were Ready, want 2", fewest)
			}
			summary, _ := run(t, args...)
			expect(t, summary, report.StatusClean, report.Counts{})
		})
	}
}

// waitUntilSettled stands for the minute between two runs of a CronJob.
func waitUntilSettled(t *testing.T, owner lab.Owner) {
	t.Helper()
	readyPods(t, owner)
	must(t, lab.WaitFor(t.Context(), "the budget to allow an eviction", func(ctx context.Context) (bool, error) {
		budget, err := cluster.Admin.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault).Get(ctx, owner.Name, metav1.GetOptions{})
		return err == nil && budget.Status.DisruptionsAllowed > 0, err
	}))
}

// podHistory is every change to an owner's pods since one moment.
type podHistory struct {
	ready   map[types.UID]bool
	changes watch.Interface
}

func watchPods(t *testing.T, owner lab.Owner) podHistory {
	t.Helper()
	pods := cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault)
	list, err := pods.List(t.Context(), metav1.ListOptions{LabelSelector: owner.Selector()})
	must(t, err)
	changes, err := pods.Watch(t.Context(), metav1.ListOptions{LabelSelector: owner.Selector(), ResourceVersion: list.ResourceVersion})
	must(t, err)
	t.Cleanup(changes.Stop)
	history := podHistory{ready: map[types.UID]bool{}, changes: changes}
	for i := range list.Items {
		history.record(&list.Items[i])
	}
	return history
}

func (h podHistory) record(pod *corev1.Pod) {
	if lab.IsReady(pod) {
		h.ready[pod.UID] = true
	} else {
		delete(h.ready, pod.UID)
	}
}

// fewestReady replays the changes until the final pods are all Ready.
func (h podHistory) fewestReady(t *testing.T, final map[string]corev1.Pod) int {
	t.Helper()
	fewest := len(h.ready)
	for change := range h.changes.ResultChan() {
		pod, ok := change.Object.(*corev1.Pod)
		if !ok {
			t.Fatalf("the watch failed: %v", change.Object)
		}
		h.record(pod)
		fewest = min(fewest, len(h.ready))
		if h.ready[final["n1"].UID] && h.ready[final["n2"].UID] && h.ready[final["n3"].UID] {
			return fewest
		}
	}
	t.Fatal("the watch ended early")
	return 0
}
