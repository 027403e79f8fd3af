//go:build e2e

package install_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

// operatorShell runs the binary through a link of that name, with none of the CronJob's variables.
type operatorShell struct {
	name, kubeconfig string
	env              []string
}

func (s operatorShell) exec(t *testing.T, wantExit int, args ...string) (stdout string) {
	t.Helper()
	path, err := binary()
	must(t, err)
	link := filepath.Join(t.TempDir(), s.name)
	must(t, os.Symlink(path, link))
	var out, log bytes.Buffer
	cmd := exec.CommandContext(t.Context(), link, args...)
	cmd.Env = slices.Concat(lab.Environ(), s.env, []string{"KUBECONFIG=" + s.kubeconfig})
	cmd.Stdout, cmd.Stderr = &out, &log
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != wantExit {
		t.Fatalf("%s %v: %v, want exit %d\n%s%s", s.name, args, err, wantExit, &log, &out)
	}
	return out.String()
}

func (s operatorShell) summary(t *testing.T, args ...string) report.Summary {
	t.Helper()
	stdout := s.exec(t, 0, append(args, "-o", "json")...)
	return labtest.Summary(t, stdout)
}

func warningWithCode(summary report.Summary, code report.NoticeCode) (messages string) {
	for _, warning := range summary.Warnings {
		if warning.Code == code {
			messages += warning.Message + "\n"
		}
	}
	return messages
}

// withoutNodeAddress keeps a run from reporting the stale pod that it does not select.
const withoutNodeAddress = "--checks=pod-ip,node-metadata"

// installForCalico leaves a stale pod that only the install's POD_SELECTOR selects.
func installForCalico(t *testing.T, m manifests) {
	t.Helper()
	m.install(t)
	t.Cleanup(func() {
		must(t, cluster.Admin.BatchV1().CronJobs(lab.Namespace).DeleteCollection(context.WithoutCancel(t.Context()), metav1.DeleteOptions{}, metav1.ListOptions{}))
	})
	must(t, cluster.Add(t.Context(),
		lab.Node{Name: "n1", Internal: []string{"10.0.0.2"}},
		lab.Pod{Name: "agent-0", Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.DaemonSet("agent"), Labels: calicoLabels},
	))
	output(t, "kubectl", "label", "pods", "-A", "nodemend.io/repair-", "--field-selector=metadata.name=agent-0")
}

func TestALaptopSpeaksForTheInstalledJob(t *testing.T) {
	const selector = "k8s-app=calico-node"
	m := variant{values: "settings.POD_SELECTOR=" + selector}.helm(t)
	installForCalico(t, m)
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the job's sink was told") }))
	defer sink.Close()
	jobs := m.pod(t, "nodemend").with("NODEMEND_DRY_RUN=true").run(t, 0)
	must(t, cluster.Apply(t.Context(), fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: nodemend-sinks, namespace: nodemend},
  stringData: {NODEMEND_WEBHOOK_URL: %q, NODEMEND_CLUSTER_NAME: prod}}`, sink.URL)))
	defer output(t, "kubectl", "delete", "secret", "nodemend-sinks", "-n", lab.Namespace)
	laptop := operatorShell{name: "nodemend", kubeconfig: cluster.AdminKubeconfig}
	plugin := operatorShell{name: "kubectl-nodemend", kubeconfig: cluster.AdminKubeconfig, env: []string{"NODEMEND_POD_SELECTOR=a=b"}}

	own := laptop.summary(t, "plan", withoutNodeAddress)
	if warning := warningWithCode(own, report.NoticeSettingsDiffer); len(own.Findings) > 0 || !strings.Contains(warning, "POD_SELECTOR") || !strings.Contains(warning, jobs.PolicyDigest) {
		t.Errorf("with its own settings: %+v", own)
	}
	for _, got := range []report.Summary{laptop.summary(t, "plan", "--installed"), plugin.summary(t, "plan")} {
		if got.Counts.Planned != 1 || got.PolicyDigest != jobs.PolicyDigest || got.Cluster != "prod" || warningWithCode(got, report.NoticeSettingsDiffer) != "" {
			t.Errorf("with the job's settings: %+v", got)
		}
	}
	if got := plugin.summary(t, "plan", "--pod-selector", "a=b"); got.Counts.Planned > 0 {
		t.Errorf("the flag did not win: %+v", got)
	}
	if got := laptop.summary(t, "run", withoutNodeAddress); warningWithCode(got, report.NoticeSettingsDiffer) != "" {
		t.Errorf("a clean run asked for the CronJob: %+v", got)
	}
	for args, want := range map[string]string{
		"explain":                     "DaemonSet/agent 1 1 " + selector + " repair",
		"explain pod/default/agent-0": "stale-pod-ip, planned",
		"explain node/n1":             "Pod default/agent-0",
	} {
		stdout := laptop.exec(t, 0, strings.Fields(args)...)
		if !strings.Contains(strings.Join(strings.Fields(stdout), " "), want) {
			t.Errorf("%s: want %q in:\n%s", args, want, stdout)
		}
	}
	if help := plugin.exec(t, 0); !strings.Contains(help, "kubectl nodemend [command]") {
		t.Errorf("alone, the plugin printed:\n%s", help)
	}
	plugin.exec(t, 2, "-n", lab.Namespace)
	if got := plugin.summary(t, "run"); got.Counts.Fixed != 1 {
		t.Errorf("the plugin's run: %+v", got)
	}
}

func TestACallerWhoMayNotReadTheCronJob(t *testing.T) {
	installForCalico(t, standard.kustomize(t))
	laptop := operatorShell{name: "nodemend", kubeconfig: cluster.Kubeconfig}
	plugin := operatorShell{name: "kubectl-nodemend", kubeconfig: cluster.Kubeconfig}
	if got := laptop.summary(t, "plan", "--pod-selector=*"); len(got.Warnings) > 0 {
		t.Errorf("without --installed: %+v", got)
	}
	if got := plugin.summary(t, "plan", withoutNodeAddress); got.Status == report.StatusClean || !strings.Contains(warningWithCode(got, report.NoticeNotRead), "CronJob") {
		t.Errorf("the plugin's plan: %+v", got)
	}
	if stdout := plugin.exec(t, 1, "run", "--pod-selector=*"); labtest.Summary(t, stdout).Counts.Fixed > 0 {
		t.Errorf("it wrote without the job's settings: %s", stdout)
	}
	plugin.exec(t, 0, "pause")
	plugin.exec(t, 0, "resume")
}

func TestARenamedInstallWithoutItsPolicy(t *testing.T) {
	renamed := strings.ReplaceAll(string(standard.kustomize(t)), "kind: CronJob\nmetadata:\n  name: ", "kind: CronJob\nmetadata:\n  name: prod-")
	installForCalico(t, manifests(renamed))
	for _, name := range []string{"nodemend", "nodemend-maintenance"} {
		output(t, "kubectl", "delete", "cronjob", name, "-n", lab.Namespace, "--ignore-not-found")
	}
	plugin := operatorShell{name: "kubectl-nodemend", kubeconfig: cluster.AdminKubeconfig}
	if stdout := plugin.exec(t, 0, "validate"); !strings.Contains(stdout, "ConfigMap nodemend/nodemend-policy") {
		t.Errorf("validate printed %s", stdout)
	}

	output(t, "kubectl", "delete", "configmap", "nodemend-policy", "-n", lab.Namespace)
	if got := plugin.summary(t, "plan", withoutNodeAddress); got.Status == report.StatusClean || !strings.Contains(warningWithCode(got, report.NoticeNotRead), "nodemend-policy") {
		t.Errorf("the plan: %+v", got)
	}
	plugin.exec(t, 1, "run")

	output(t, "kubectl", "set", "env", "cronjob/prod-nodemend", "-n", lab.Namespace, "NODEMEND_POD_ACTION=shred")
	if stdout := plugin.exec(t, 2, "plan"); !strings.Contains(stdout, "CronJob nodemend/prod-nodemend: NODEMEND_POD_ACTION") {
		t.Errorf("a bad setting of the job gave %s", stdout)
	}
	plugin.exec(t, 0, "pause")
	plugin.exec(t, 0, "resume")
}
