package engine_test

import (
	"testing"
	"time"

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
		checktest.WantEqual(t, "requests", r.Requests, r.Requests.On("leases"))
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
