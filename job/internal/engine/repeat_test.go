package engine_test

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// settle stands for the shipped 90 s.
// settle is the default of SETTLE.
const settle = 90 * time.Second

// beforeALateMove is a maintenance Job's view of a node that has moved, but is yet to say so.
func beforeALateMove(t *testing.T) *checktest.Scene {
	t.Helper()
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.1"), checktest.PodAt("p", "10.0.0.1"))
	s.StartKubelet(lab.Behaviour{})
	s.Clock = &checktest.SkippingClock{}
	s.Flags = append(s.Flags, "--until-clean", "--fail-on-drift", "--timeout=5m")
	return s
}

// midway gives one list of nodes to the fault: the first that comes half a SETTLE after the run's first.
// The function that it returns tells how long ago that was.
func midway(s *checktest.Scene, fault lab.Fault) (ago func() time.Duration) {
	firstList := sync.OnceValue(s.Clock.Now)
	var happened atomic.Pointer[time.Time]
	s.Intercept(checktest.On(http.MethodGet, "/nodes", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		now := s.Clock.Now()
		if now.Sub(firstList()) < settle/2 || !happened.CompareAndSwap(nil, &now) {
			next.ServeHTTP(w, r)
			return
		}
		fault(w, r, next)
	}))
	return func() time.Duration { return s.Clock.Now().Sub(*happened.Load()) }
}

func after(act func()) lab.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		act()
		next.ServeHTTP(w, r)
	}
}

func reportTheMove(s *checktest.Scene) lab.Fault {
	return after(func() { s.NoError(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2")) })
}

// wantTheMoveClosed also shows that what one pass has closed outlasts the later ones.
func wantTheMoveClosed(s *checktest.Scene, r checktest.Result) {
	s.Helper()
	r.WantIncidents("n1 moved closed")
	checktest.WantEqual(s, "warnings", len(r.Warnings), 0)
}

func TestAMaintenanceJobRepairsAMoveThatTheNodeReportsLate(t *testing.T) {
	t.Parallel()
	s := beforeALateMove(t)
	s.Run("--settle=0").Want(report.StatusClean)

	sinceTheReport := midway(s, reportTheMove(s))
	r := s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed").WantExit(job.ExitOK)
	wantTheMoveClosed(s, r)
	checktest.WantEqual(t, "the wait started again", sinceTheReport() >= settle, true)
}

func TestAManualFindingDoesNotEndTheWait(t *testing.T) {
	t.Parallel()
	s := beforeALateMove(t)
	s.Add(checktest.NodeAt("n2", "10.0.0.3"), lab.Pod{Name: "bare", Node: "n2", IPs: []string{"10.0.0.4"}})
	midway(s, reportTheMove(s))
	r := s.Run().WantExit(job.ExitDrift)
	checktest.WantEqual(t, "status", r.Status, report.StatusAttention)
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 2, Fixed: 1, Manual: 1})
	wantTheMoveClosed(s, r)
}

func TestAFailedListStartsTheWaitAgain(t *testing.T) {
	t.Parallel()
	s := beforeALateMove(t)
	sinceTheFailure := midway(s, lab.Refuse(http.StatusForbidden))
	s.Run().Want(report.StatusClean).WantNotice(report.NoticeForbidden, "earlier pass")
	checktest.WantEqual(t, "the wait started again", sinceTheFailure() >= settle, true)
}

func TestAMissingPermissionIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	s.Intercept(checktest.On(http.MethodGet, "/nodes", lab.Refuse(http.StatusForbidden)))
	s.Run("--until-clean", "--settle=1h", "--timeout=2h").Want(report.StatusFailed).WantNotice(report.NoticeForbidden)
}

func TestADryRunWaitsUntilItFindsSomething(t *testing.T) {
	t.Parallel()
	s := beforeALateMove(t)
	s.Run("plan", "-o=json", "--settle=1h", "--timeout=2h").Want(report.StatusClean)
	s.Run("--dry-run").Want(report.StatusClean).WantExit(job.ExitOK)

	midway(s, reportTheMove(s))
	r := s.Run("--dry-run", "--timeout=2h").Want(report.StatusPending, "p stale-pod-ip planned").WantExit(job.ExitDrift)
	checktest.WantEqual(t, "writes", r.Requests.Writes(), nil)
}

func TestAWaitThatIsCutOffIsPending(t *testing.T) {
	t.Parallel()
	wantPending := func(r checktest.Result) {
		r.Want(report.StatusPending).WantExit(job.ExitDrift).WantNotice(report.NoticeNotSettled)
	}
	t.Run("by the timeout", func(t *testing.T) {
		t.Parallel()
		s := beforeALateMove(t)
		s.Clock = parallel.SystemClock{} // a deadline goes by real time
		wantPending(s.Run("--settle=1999ms", "--timeout=2s"))
	})
	t.Run("by a pause", func(t *testing.T) {
		t.Parallel()
		s := beforeALateMove(t)
		midway(s, after(func() { s.Invoke(s.Context(), "pause") }))
		wantPending(s.Run())
	})
	t.Run("by a signal", func(t *testing.T) {
		t.Parallel()
		s := beforeALateMove(t)
		ctx, signal := context.WithCancel(s.Context())
		defer signal()
		midway(s, after(signal))
		wantPending(s.Parse(s.Invoke(ctx, "--settle=1h", "--timeout=2h")))
	})
}

func TestSettleNeedsUntilCleanAndTheTime(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	s.Run("--settle=1h").Want(report.StatusClean)
	r := s.Run("--settle=1h", "--until-clean").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, "SETTLE", "TIMEOUT")
	checktest.WantEqual(t, "requests", r.Requests, r.Requests.On("leases"))
}
