//go:build e2e

package e2e_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

var untilClean = []string{"--until-clean", "--settle=0", "--fail-on-drift", "--timeout", "3m"}

func TestOneRunHealsAHundredRenumberedNodes(t *testing.T) {
	// The budget is tighter than the default MAX_UNAVAILABLE of 10%, which alone paces the DaemonSet.
	const nodes, replicas, budget = 100, 30, 2
	agent, typha := lab.DaemonSet("agent"), lab.Deployment("typha", replicas)
	kubelet := startNodes(t, nodes)
	deploy(t, agent, nodes)
	deploy(t, typha, replicas)
	addBudget(t, lab.Budget{Owner: typha, MaxUnavailable: budget}, replicas)
	// Replacements that take a while would pile up behind a run that did not wait for them.
	kubelet.Set(lab.Behaviour{ReadyAfter: 500 * time.Millisecond})
	renumber(t, nodes)
	agentHistory, typhaHistory := watchPods(t, agent), watchPods(t, typha)

	summary, _ := run(t, untilClean...)
	expect(t, summary, report.StatusRepaired, report.Counts{Found: nodes + replicas, Fixed: nodes + replicas})
	agents, typhas := healedPods(t, agent, nodes), healedPods(t, typha, replicas)
	agentsOut, typhasOut := agentHistory.mostOut(t, agents), typhaHistory.mostOut(t, typhas)
	t.Logf("healed in %d ms; most pods out: %d of the DaemonSet, %d of the Deployment", summary.DurationMs, agentsOut, typhasOut)
	if agentsOut < 1 || agentsOut > nodes/10 {
		t.Errorf("at worst the DaemonSet had %d pods out, want 1 to %d", agentsOut, nodes/10)
	}
	if typhasOut < 1 || typhasOut > budget {
		t.Errorf("at worst the Deployment had %d pods out, want 1 to %d", typhasOut, budget)
	}

	summary, _ = run(t)
	expect(t, summary, report.StatusClean, report.Counts{})
}

func TestPauseStopsARollBeforeItsNextBatch(t *testing.T) {
	const nodes, batch, rest = 20, 2, 18
	agent := lab.DaemonSet("agent")
	kubelet := startNodes(t, nodes)
	deploy(t, agent, nodes)
	renumber(t, nodes)

	// Unready replacements hold the run between two batches until the pause is in place.
	kubelet.Set(lab.Behaviour{NeverReady: true})
	wait := startRun(t, "--until-clean", "--settle=0", "--timeout", "3m")
	waitForPods(t, agent, rest, nodes)
	must(t, nodemend(t, t.Output(), "pause", "--for", "1h", "--kubeconfig", cluster.AdminKubeconfig))
	kubelet.Set(lab.Behaviour{})
	summary, _ := wait()
	expect(t, summary, report.StatusPending, report.Counts{Found: nodes, Fixed: batch, Deferred: rest})
	expectDeferredBy(t, summary, report.ReasonPaused)

	// With every slot free again, nothing but the pause holds a new run back.
	waitForPods(t, agent, nodes, nodes)
	summary, _ = run(t)
	expect(t, summary, report.StatusPending, report.Counts{Found: rest, Deferred: rest})
	expectDeferredBy(t, summary, report.ReasonPaused)
	expectStalePods(t, agent, rest)

	must(t, nodemend(t, t.Output(), "resume", "--kubeconfig", cluster.AdminKubeconfig))
	summary, _ = run(t, untilClean...)
	expect(t, summary, report.StatusRepaired, report.Counts{Found: rest, Fixed: rest})
	healedPods(t, agent, nodes)
}

func TestRollWaitsForReplacementsThatCannotBeCreated(t *testing.T) {
	// Each owner may have one of its three pods out.
	const taken, rest = 2, 4
	owners := []lab.Owner{lab.DaemonSet("agent"), lab.Deployment("typha", 3)}
	threeNodesRunning(t, owners...)
	setPodQuota(t, 0)
	renumber(t, 3)

	summary, _ := run(t, "--timeout", "3s")
	expect(t, summary, report.StatusPending, report.Counts{Found: taken + rest, Fixed: taken, Deferred: rest})
	for range 9 {
		summary, _ = run(t, "--timeout", "1500ms")
		expect(t, summary, report.StatusPending, report.Counts{Found: rest, Deferred: rest})
		expectDeferredBy(t, summary, report.ReasonMaxUnavailable)
	}
	for _, owner := range owners {
		expectStalePods(t, owner, 2)
	}

	setPodQuota(t, 100)
	summary, _ = run(t, untilClean...)
	expect(t, summary, report.StatusRepaired, report.Counts{Found: rest, Fixed: rest})
	for _, owner := range owners {
		healedPods(t, owner, 3)
	}
}

func expectDeferredBy(t *testing.T, summary report.Summary, reason report.Reason) {
	t.Helper()
	for _, finding := range summary.Findings {
		if finding.Outcome == report.OutcomeDeferred && finding.Reason != reason {
			t.Fatalf("%s is deferred by %s, want %s", finding.Name, finding.Reason, reason)
		}
	}
}

// The status is given because no quota controller runs in the lab.
const podQuota = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: pods, namespace: default}
spec: {hard: {pods: "%[1]d"}}
status: {hard: {pods: "%[1]d"}, used: {pods: "0"}}
`

// setPodQuota allows that many more pods, and returns once the server enforces it.
func setPodQuota(t *testing.T, pods int) {
	t.Helper()
	must(t, cluster.Apply(t.Context(), fmt.Sprintf(podQuota, pods)))
	probe := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
	}
	must(t, lab.WaitFor(t.Context(), "the quota to take effect", func(ctx context.Context) (bool, error) {
		_, err := cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if apierrors.IsForbidden(err) {
			return pods == 0, nil
		}
		return pods > 0, err
	}))
}
