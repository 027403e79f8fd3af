package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestAnExportRebuildsTheCluster(t *testing.T) {
	t.Parallel()
	odd := checktest.Labels{"a": "010", "b": "yes", "c": ""}
	s := checktest.New(t, checktest.ConfiguredNode, lab.Node{Name: "n2", Labels: odd}, lab.Node{Name: "n3", Labels: checktest.Labels{"kubernetes.io/os": "linux"}})
	s.Run(s.Policy(`[{nodes: [n2], labels: {tier: gold}}]`)).WantExit(job.ExitOK)
	owned := s.Command("export", "--owned").Stdout
	if !strings.Contains(owned, "tier") || strings.Contains(owned, "rack") || strings.Contains(owned, "010") {
		t.Errorf("--owned printed:\n%s", owned)
	}
	s.DeleteNode("n1")
	s.WantText(s.Command("export", "n1").Stdout, "rack", checktest.EdgeTaint)
	exported := s.Command("export")
	checktest.WantEqual(t, "writes", exported.Requests.Writes(), nil)

	s.Must(s.Cluster.Reset(s.Context())) // new Nodes, and no ledger
	s.Add(checktest.BareNodes(3)...)
	s.Run("--policy", s.WriteFile("exported.yaml", exported.Stdout)).Want(report.StatusRepaired, checktest.DriftFixed, "n2 metadata-drift fixed")
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
	checktest.WantEqual(t, "the next export", s.Command("export").Stdout, exported.Stdout)
}

func TestCommandsNameWhatTheyKnow(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "worker-1"})
	digest := s.Run(s.Policy(checktest.GoldRule)).PolicyDigest
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"export", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"forget", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"restore", "wroker-1"}, `did you mean "worker-1"`},
		{[]string{"restore"}, "usage: nodemend restore NODE"},
		{[]string{"approve", "000000000000"}, digest},
	} {
		out := s.Command(c.args...)
		s.WantText(out.Stdout+out.Stderr, c.want)
		checktest.WantEqual(t, fmt.Sprint("exit of ", c.args), out.Exit, job.ExitBadInput)
		checktest.WantEqual(t, "writes to the ledger", out.Requests.Writes().On("configmaps"), nil)
	}

	s.Must(s.HoldLease(0))
	for _, args := range [][]string{{"forget", "worker-1"}, {"approve", digest}, {"restore", "worker-1"}} {
		out := s.Command(append(args, "--lock-wait=0s")...)
		if s.WantText(out.Stdout+out.Stderr, "other-run"); out.Exit == job.ExitOK || len(out.Requests.Writes()) > 0 {
			t.Errorf("%v without the Lease: exit %d, writes %v", args, out.Exit, out.Requests.Writes())
		}
	}
}

// The Lease's notes and the pause outlast a release too, and scripts read what status makes of them.
func TestStatusReadsAStoredLeaseAndPause(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	s.Must(s.Cluster.Apply(s.Context(), checktest.ReadAll(t, "testdata/lease-and-pause.yaml")))
	out := s.Command("status", "--output=json")
	printed := strings.Replace(out.Stdout+out.Stderr, s.Cluster.AdminConfig.Host, "SERVER", 1)
	checktest.WantEqual(t, "status", printed, checktest.ReadAll(t, "testdata/status.json"))
}
