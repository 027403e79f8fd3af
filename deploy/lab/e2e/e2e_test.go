//go:build e2e

// Package e2e_test runs the built binary, under the shipped roles, beside the real
// controller manager and scheduler.
package e2e_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
	"github.com/nodemend/nodemend/report"
)

var (
	cluster *lab.Cluster
	binary  string
)

func TestMain(m *testing.M) {
	if err := runInLab(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runInLab(m *testing.M) (err error) {
	ctx := context.Background()
	if cluster, err = lab.Start(ctx, lab.Options{Controllers: true}); err != nil {
		return err
	}
	defer cluster.Stop()
	if binary, err = cluster.BuildNodemend(ctx); err != nil {
		return err
	}
	m.Run()
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// threeNodesRunning gives n1 to n3, at 10.0.0.1 to 10.0.0.3, a Ready pod of each owner.
func threeNodesRunning(t *testing.T, owners ...lab.Owner) *lab.Kubelet {
	t.Helper()
	ctx := t.Context()
	must(t, cluster.Reset(ctx))
	for n := 1; n <= 3; n++ {
		must(t, cluster.Add(ctx, lab.Node{Name: fmt.Sprint("n", n), Internal: []string{fmt.Sprint("10.0.0.", n)}}))
	}
	kubelet, err := cluster.StartKubelet(ctx, lab.Behaviour{})
	must(t, err)
	t.Cleanup(func() { must(t, kubelet.Stop()) })
	for _, owner := range owners {
		must(t, cluster.Add(ctx, owner))
		readyPods(t, owner)
	}
	return kubelet
}

// readyPods waits until the owner has exactly one Ready pod on each node, and returns them by node.
func readyPods(t *testing.T, owner lab.Owner) (byNode map[string]corev1.Pod) {
	t.Helper()
	must(t, lab.WaitFor(t.Context(), "three Ready pods of "+owner.Name, func(ctx context.Context) (bool, error) {
		pods, err := cluster.Pods(ctx, owner.Selector())
		byNode = map[string]corev1.Pod{}
		for _, pod := range pods {
			if lab.IsReady(&pod) {
				byNode[pod.Spec.NodeName] = pod
			}
		}
		return len(pods) == 3 && len(byNode) == 3, err
	}))
	return byNode
}

// addBudget waits until the disruption controller has counted the owner's pods.
func addBudget(t *testing.T, budget lab.Budget) {
	t.Helper()
	must(t, cluster.Add(t.Context(), budget))
	must(t, lab.WaitFor(t.Context(), "the budget's status", func(ctx context.Context) (bool, error) {
		live, err := cluster.Admin.PolicyV1().PodDisruptionBudgets(metav1.NamespaceDefault).Get(ctx, budget.Owner.Name, metav1.GetOptions{})
		return err == nil && live.Status.CurrentHealthy == 3, err
	}))
}

// run runs nodemend, which must exit 0, and returns its summary and the requests that it made.
func run(t *testing.T, args ...string) (summary report.Summary, requests lab.Requests) {
	t.Helper()
	mark, err := cluster.Mark()
	must(t, err)
	var stdout bytes.Buffer
	cmd := exec.Command(binary, append([]string{"run", "--kubeconfig", cluster.Kubeconfig}, args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = lab.Environ(), &stdout, t.Output()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	err = proc.Run(ctx, cmd)
	t.Log(stdout.String())
	must(t, err)
	must(t, json.Unmarshal(stdout.Bytes(), &summary))
	requests, err = cluster.RequestsSince(t.Context(), mark)
	must(t, err)
	return summary, requests
}

func expect(t *testing.T, summary report.Summary, status report.Status, counts report.Counts) {
	t.Helper()
	if summary.Status != status || summary.Counts != counts {
		t.Fatalf("got %s %+v, want %s %+v", summary.Status, summary.Counts, status, counts)
	}
}
