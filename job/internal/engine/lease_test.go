package engine_test

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestTwoRunsNeverBothWrite(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	s.Add(lab.Node{Name: "n1"})
	for round := range 5 { // the first races to create the Lease, the others to update it
		// The winner's patch is held until the loser has finished, so that they overlap for certain.
		oneDone := make(chan struct{})
		finished := sync.OnceFunc(func() { close(oneDone) })
		var patches atomic.Int64
		s.Intercept(checktest.On(http.MethodPatch, "/nodes/n1", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if patches.Add(1) == 1 {
				<-oneDone
			}
			next.ServeHTTP(w, r)
		}))
		policy := s.Policy(fmt.Sprintf(`[{nodes: [n1], labels: {round: r%d}}]`, round))
		var outputs [2]checktest.Output
		var runs sync.WaitGroup
		for i := range outputs {
			runs.Go(func() { defer finished(); outputs[i] = s.Invoke(s.Context(), policy, "--lock-wait=0s") })
		}
		runs.Wait()
		statuses := map[report.Status]int{s.Parse(outputs[0]).Status: outputs[0].Exit, s.Parse(outputs[1]).Status: outputs[1].Exit}
		checktest.WantEqual(t, "statuses and exit codes", statuses, map[report.Status]int{report.StatusRepaired: job.ExitOK, report.StatusSkipped: job.ExitOK})
		checktest.WantEqual(t, "patches", patches.Load(), 1)
	}
}

func TestARunWithoutTheLeaseDoesNotWrite(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Must(s.HoldLease(0))
	r := s.Run("--lock-wait=300ms", "--fail-on-drift").Want(report.StatusSkipped).WantExit(job.ExitDrift).WantNotice(report.NoticeLeaseHeld, "other-run")
	checktest.WantEqual(t, "writes", r.Requests.Writes(), nil)
	s.Run("--dry-run").Want(report.StatusPending, "p stale-pod-ip planned")

	s.Must(s.HoldLease(39 * time.Second)) // a killed holder, about to expire
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
}

func TestARunThatLosesTheLeaseStopsWriting(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(2)...)
	s.Before(http.MethodPatch, "/nodes/n1", func() error { return s.HoldLease(0) })
	s.Run(s.Policy(checktest.GoldRule), "--batch-size=1").Want(report.StatusFailed, checktest.DriftFixed, "n2 metadata-drift deferred waiting").WantNotice(report.NoticeLeaseLost)
	s.WantNode("n2", nil)
	s.Run("--lock-wait=0s").Want(report.StatusSkipped) // the new holder's Lease was left alone
}
