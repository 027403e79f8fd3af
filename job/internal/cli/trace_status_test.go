package cli_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

func TestTraceJudgesByTheInstallAndDoesWithoutABadOne(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", "10.7.0.1"), checktest.PodAt("p", "10.7.0.1"))
	s.Must(s.Cluster.Grant(s.Context(), lab.Rule("*", "*", "list"), lab.Rule("batch", "cronjobs", "get")))
	uninstall := func() {
		cronJobs := s.Cluster.Admin.BatchV1().CronJobs(lab.Namespace)
		s.NoError(cronJobs.DeleteCollection(context.WithoutCancel(s.Context()), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
	t.Cleanup(uninstall)
	for args, words := range map[string][]string{
		"--pod-selector=a=b, --fail-on-drift": {"Needs a person: 1 object", "not-selected"},
		"--dry-run":                           {"Needs a person: 1 object", "DRY_RUN is on"},
		"--max-fixes=many":                    {"nodemend would heal: 1 object", "Note: the settings of", "are bad"},
		"--policy=/absent":                    {"nodemend would heal: 1 object", "Note: the installed policy could not be read"},
	} {
		uninstall()
		s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf(`{apiVersion: batch/v1, kind: CronJob, metadata: {name: nodemend, namespace: nodemend},
  spec: {schedule: "* * * * *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: nodemend, image: a, args: [%s]}]}}}}}}`, args)))
		out := s.Command("trace", "10.7.0.0/24")
		s.WantText(out.Stdout+out.Stderr, words...)
		checktest.WantEqual(t, "exit with "+args, out.Exit, job.ExitOK)
	}

	for name, writer := range map[string]string{"by-hand": "me", "managed": "endpointslice-controller.k8s.io"} {
		s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [10.7.1.1]}],
  metadata: {name: %s, namespace: default, labels: {kubernetes.io/service-name: %[1]s, endpointslice.kubernetes.io/managed-by: %s}}}`, name, writer)))
		s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf(`{apiVersion: v1, kind: Endpoints, metadata: {name: %s, namespace: default}, subsets: [{addresses: [{ip: 10.7.1.1}]}]}`, name)))
	}
	forPeople, rest, _ := strings.Cut(s.Command("trace", "10.7.1.1").Stdout, "Follows by itself")
	checktest.WantEqual(t, "in "+forPeople+rest, []int{strings.Count(forPeople, "default/by-hand"), strings.Count(rest, "default/managed")}, []int{2, 2})
}

func TestStatusStaysShortAndAnOldRunVouchesForNothing(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.Job("j"), 30)...)
	s.Add(lab.Pod{Name: "z-bare", Node: "n1", IPs: []string{"10.0.0.1"}})
	s.Run()
	s.Must(s.HoldLease(0))
	page := s.Command("status").Stdout
	s.WantText(page, "A run is at work: other-run", "Open findings: 31", "Pod default/z-bare", "and 21 more")
	if lines := strings.Count(page, "\n"); lines > 30 {
		t.Errorf("%d lines:\n%s", lines, page)
	}

	s.Advance(10 * time.Minute)
	s.Must(s.Cluster.Admin.CoreV1().Pods("default").DeleteCollection(s.Context(), checktest.DeleteNow, metav1.ListOptions{}))
	s.Run()
	checktest.WantEqual(t, "exit after a good run", s.Command("status", "--fail-on-drift").Exit, job.ExitOK)
	s.Advance(2 * time.Hour)
	checktest.WantEqual(t, "exit long after it", s.Command("status", "--fail-on-drift").Exit, job.ExitDrift)
}
