package engine_test

import (
	"fmt"
	"testing"

	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestStatusShowsARefusedRunAndSlackHearsOfItOnce(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"))
	in := listen(s, nil)
	refuse := func(flag string, toSlack bool) {
		t.Helper()
		r := s.Run(flag).WantExit(job.ExitBadInput)
		wantOnlyRecords(s, r)
		if r.Errors[0].Code == report.NoticeBadSetting {
			checktest.WantEqual(t, "requests", r.Requests, r.Requests.On("leases"))
		}
		if toSlack {
			s.WantText(in.take(t, "alertmanager", "pushgateway", "slack", "webhook")["slack"], "failed")
		} else {
			in.take(t, "alertmanager", "pushgateway", "webhook")
		}
		s.WantText(s.Command("status").Stdout, "Last run: failed", r.Errors[0].Message)
	}
	refuse("--policy=/absent", true)
	refuse("--policy=/absent", false)
	refuse("--max-fixes=many", true)

	s.Run().Want(report.StatusClean)
	in.take(t, "alertmanager", "heartbeat", "pushgateway")
	s.WantText(s.Command("status").Stdout, "Last run: clean")
	refuse("--max-fixes=many", true)
}

func TestOnlyARealRunOfTheJobNotesARefusal(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"))
	s.Run()
	for _, args := range [][]string{
		{"plan"}, {"validate"}, {"restore", "n1"}, {"--dry-run"}, {"--dry-run=perhaps"}, {"--dryrun"}, {"plna"}, {"plna", "--max-fixes=many"},
		{"--namespace=Not_One"}, {"--api-server=nowhere"}, {"--kubeconfig", s.Cluster.AdminKubeconfig},
	} {
		checktest.WantEqual(t, "exit of "+args[0], s.Command(append(args, "--policy=/absent")...).Exit, job.ExitBadInput)
		s.WantText(s.Command("status").Stdout, "Last run: clean")
	}
	s.Must(s.HoldLease(0))
	r := s.Run("--policy=/absent", "--lock-wait="+time.Hour.String()).WantExit(job.ExitBadInput)
	checktest.WantEqual(t, "writes while another run holds the Lease", r.Requests.Writes(), nil)
}

func wantOnlyRecords(s *checktest.Scene, r checktest.Result) {
	s.Helper()
	for _, write := range r.Requests.Writes() {
		if write.Namespace != lab.Namespace {
			s.Errorf("a refused run sent %s", write)
		}
	}
}

func TestARunWithABadPolicyFixesNothingAndStillRecords(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1", SystemUUID: "machine", Internal: []string{"10.0.0.1"}}, checktest.PodAt("p", "10.0.0.1"))
	s.Run().Want(report.StatusClean)
	want := checktest.Labels{}
	for i, mistake := range []string{s.Policy("[{nodez: n1}]"), "--policy=/absent"} {
		label := fmt.Sprint("set-", i)
		want[label] = "by-hand"
		s.EditNode("n1", func(n *corev1.Node) { metav1.SetMetaDataLabel(&n.ObjectMeta, label, "by-hand") })
		s.Must(s.Cluster.SetAddresses(s.Context(), "n1", fmt.Sprint("10.0.1.", i)))
		s.Advance(45 * time.Minute)
		wantOnlyRecords(s, s.Run(mistake).WantExit(job.ExitBadInput))
		s.WantText(s.Command("history", "n1").Stdout, label, fmt.Sprint("10.0.1.", i))
	}
	s.Reregister(lab.Node{Name: "n1", SystemUUID: "machine", Internal: []string{"10.0.0.1"}})
	s.Run().WantExit(job.ExitOK)
	s.WantNode("n1", want)
}

func TestADryRunSaysThatThePauseIsDamaged(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Must(s.Cluster.Apply(s.Context(), "{apiVersion: v1, kind: ConfigMap, metadata: {name: nodemend-pause, namespace: nodemend}, data: {until: soon}}"))
	for _, dryRun := range []string{"--dry-run=true", "--dry-run=false"} {
		s.Run(dryRun).Want(report.StatusFailed, "p stale-pod-ip deferred paused").WantNotice(report.NoticeLedgerDamaged, "nodemend-pause")
	}
}
