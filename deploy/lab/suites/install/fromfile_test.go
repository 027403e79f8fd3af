//go:build e2e

package install_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/report"
)

func TestPlanFromKubectlsOutputEqualsALivePlan(t *testing.T) {
	must(t, cluster.Reset(t.Context()))
	// A live plan would compare its settings with those of a CronJob that another test has left.
	output(t, "kubectl", "delete", "cronjobs", "--all", "--namespace", lab.Namespace)
	for i := 1; i <= 7; i++ {
		node := lab.Node{Name: fmt.Sprint("n", i), Internal: []string{fmt.Sprint("10.0.1.", i)}, Cordoned: i == 2}
		if i == 3 {
			node.Taints = []corev1.Taint{{Key: "storage", Effect: corev1.TaintEffectNoSchedule}}
		}
		must(t, cluster.Add(t.Context(), node, lab.Pod{Name: fmt.Sprint("agent-", i), Node: node.Name, IPs: []string{fmt.Sprint("10.0.0.", i)}, Owner: lab.DaemonSet("agent")}))
	}
	must(t, cluster.Add(t.Context(),
		lab.Pod{Name: "web-a", Node: "n2", IPs: []string{"10.0.0.2"}, Owner: lab.ReplicaSet("web", 1)},
		lab.Pod{Name: "db-0", Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.OrderedStatefulSet("db", 2)},
		lab.Pod{Name: "db-1", Node: "n4", IPs: []string{"10.0.0.4"}, Owner: lab.OrderedStatefulSet("db", 2)},
		lab.Pod{Name: "bare", Node: "n1", IPs: []string{"10.0.0.1"}},
		lab.Pod{Name: "unselected", Node: "n5", IPs: []string{"10.0.0.5"}, Owner: lab.DaemonSet("other"), Unlabelled: true},
		lab.Pod{Name: "app", Node: "n7", IPs: []string{"10.244.0.5"}, Owner: lab.ReplicaSet("app", 1), PodNetwork: true, Unlabelled: true},
	))

	save := func(text string) string {
		path := filepath.Join(t.TempDir(), "saved")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return path
	}
	dump := func(args ...string) string {
		return output(t, "kubectl", append([]string{"get"}, args...)...)
	}
	policy := save(`{apiVersion: nodemend.io/v1, kind: Policy, metadata: {name: main},
  rules: [{nodes: [n1], labels: {tier: gold}}, {nodes: [n7], taints: ["drain=now:NoExecute"]}]}`)
	plan := func(t *testing.T, wantExit int, args ...string) string {
		t.Helper()
		var stdout, stderr bytes.Buffer
		shared := []string{"plan", "--policy", policy, "--checks=pod-ip,node-metadata,node-address", "--brake=off", "--brake-pods=100", "--max-fixes=100"}
		if exit := job.Main(t.Context(), slices.Concat(shared, args), &stdout, &stderr); exit != wantExit {
			t.Fatalf("exit code %d, want %d\n%s%s", exit, wantExit, &stdout, &stderr)
		}
		return stdout.String()
	}
	wantText := func(t *testing.T, text string, words ...string) {
		t.Helper()
		for _, word := range words {
			if !strings.Contains(text, word) {
				t.Errorf("want %q in:\n%s", word, text)
			}
		}
	}

	live := labtest.Summary(t, plan(t, job.ExitOK, "--kubeconfig", cluster.AdminKubeconfig, "--output=json"))
	if live.Counts.Planned < 5 || live.Counts.Manual < 2 {
		t.Fatalf("the scene should have planned and manual findings: %+v", live)
	}
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { t.Errorf("a plan from a file sent %s", req.URL) }))
	t.Cleanup(listener.Close)
	t.Setenv("NODEMEND_WEBHOOK_URL", listener.URL)
	offline := func(text string, more ...string) []string {
		return append([]string{"--from-file", save(text), "--kubeconfig=/no/such/file", "--api-server", listener.URL, "--notify-dry-run"}, more...)
	}

	asYAML := dump("nodes,pods", "-A", "-o", "yaml")
	for name, text := range map[string]string{
		"YAML":                asYAML,
		"JSON":                dump("nodes,pods", "-A", "-o", "json"),
		"with managed fields": dump("nodes,pods", "-A", "-o", "yaml", "--show-managed-fields"),
		"with the owners":     dump("nodes,pods,daemonsets,replicasets,statefulsets", "-A", "-o", "yaml"),
		"the server's lists":  dump("--raw", "/api/v1/nodes") + dump("--raw", "/api/v1/pods"),
	} {
		t.Run(name, func(t *testing.T) {
			got := labtest.Summary(t, plan(t, job.ExitOK, offline(text, "--output=json")...))
			if diff := cmp.Diff(live.Findings, got.Findings, cmp.Comparer(sameFinding)); diff != "" || got.Scanned != live.Scanned || got.Status != live.Status {
				t.Errorf("%s with %+v, want %s with %+v; findings (-live +file):\n%s", got.Status, got.Scanned, live.Status, live.Scanned, diff)
			}
			for _, warning := range live.Warnings {
				if !slices.Contains(got.Warnings, warning) {
					t.Errorf("the live plan warns %+v, and this one only %+v", warning, got.Warnings)
				}
			}
		})
	}
	t.Run("says what it cannot know", func(t *testing.T) {
		wantText(t, plan(t, job.ExitOK, offline(asYAML)...), "saved (7 nodes, 13 pods)", "no ledger")
		wantText(t, plan(t, job.ExitOK, offline(dump("nodes", "-o", "yaml"), "--checks=tenant-network")...),
			"pod-ip is waiting: the file holds no pod", "tenant-network is waiting: it needs a cluster")
	})
	t.Run("cut between two items", func(t *testing.T) {
		wantText(t, plan(t, job.ExitBadInput, offline(asYAML[:strings.LastIndex(asYAML, "- apiVersion: v1\n  kind: Pod")])...), "truncated")
	})
}

// sameFinding compares all but the time of the plan.
func sameFinding(a, b report.Finding) bool {
	a.Since = b.Since
	return cmp.Equal(a, b)
}
