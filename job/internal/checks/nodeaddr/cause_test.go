package nodeaddr_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func (s scene) wantQuiet() {
	s.Helper()
	with, without := s.wantClean(), s.runWithoutCheck()
	s.WantOnlyLeaseWrites(with.Requests)
	checktest.WantEqual(s, "requests", len(with.Requests), len(without.Requests))
}

func TestAQuietMinuteCostsNoRequest(t *testing.T) {
	t.Parallel()
	s := examined(t, checktest.NodeAt("n1", oldIP), checktest.NodeAt("n2", "10.0.0.9"), agent("proxy", oldIP))
	s.wantQuiet()

	s.move(newIP)
	s.wantOpen("proxy" + unselected)
	open := s.wantOpen("proxy" + unselected)
	s.WantOnlyLeaseWrites(open.Requests)
	checktest.WantEqual(t, "lists", s.ownLists(open), []string{"spec.nodeName=n1"})
	checktest.WantEqual(t, "lists of nodes", len(open.Requests.On("nodes")), 1)

	s.deletePod("proxy-1")
	s.wantClean()
	s.wantQuiet()
}

func TestADryRunNeedsNoCause(t *testing.T) {
	t.Parallel()
	s := examined(t, checktest.NodeAt("n1", newIP))
	s.Add(agent("proxy", oldIP))
	s.wantClean()
	s.Run("--dry-run").Want(report.StatusAttention, "proxy"+unselected)
	s.Run("plan", "-o", "json").Want(report.StatusAttention, "proxy"+unselected)
}

func TestAChangeOfTheSelectionIsCause(t *testing.T) {
	t.Parallel()
	s := newScene(t, checktest.NodeAt("n1", newIP), agent("mon", oldIP))
	s.Run(s.workloads("- {name: mon, selector: app=mon, action: report}")).Want(report.StatusAttention, "mon-1 stale-pod-ip manual report-only")
	s.Run(s.workloads("- {name: mon, selector: app=other}")).Want(report.StatusAttention, "mon"+unselected)
}

func TestAMoveThatOneRunMissesIsExaminedByTheNext(t *testing.T) {
	t.Parallel()
	for name, miss := range map[string]func(scene){
		"without the check": func(s scene) { s.runWithoutCheck().WantIncidents("n1 moved open") },
		"out of scope":      func(s scene) { s.wantClean("--nodes=n2") },
		"a failed list": func(s scene) {
			s.Intercept(checktest.On("GET", "/pods", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.URL.Query().Has("labelSelector") {
					next.ServeHTTP(w, r)
				} else {
					lab.Refuse(http.StatusForbidden)(w, r, next)
				}
			}))
			failed := s.Run()
			checktest.WantEqual(s, "failed", failed.Exit != job.ExitOK && failed.Checks[report.CheckNodeAddress].State == report.StateFailed, true)
			s.Intercept(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := examined(t, checktest.NodeAt("n1", oldIP), checktest.NodeAt("n2", "10.0.0.9"), agent("proxy", oldIP), client("tracer"), client("crashed"))
			s.move(newIP)
			miss(s)
			s.Must(s.StartKubelet(lab.Behaviour{}).RestartContainers(s.Context(), "crashed-1"))
			s.wantOpen("proxy"+unselected, "tracer"+unselected, "crashed"+inDoubt)
			s.deletePod("crashed-1")
			s.wantOpen("proxy"+unselected, "tracer"+unselected)
		})
	}
}

func TestASecondLookFindsAPodThatALateKubeletStarted(t *testing.T) {
	t.Parallel()
	s := examined(t, checktest.NodeAt("n1", oldIP))
	s.Reregister(checktest.NodeAt("n1", newIP))
	s.wantClean()
	s.Add(agent("proxy", oldIP))

	s.Advance(3 * time.Minute)
	s.wantOpen("proxy" + unselected)
}

func TestASecondLookFindsAMirrorPodThatCameBack(t *testing.T) {
	t.Parallel()
	static := lab.Pod{Name: "static", Node: "n1", IPs: []string{oldIP}, Mirror: true, Unlabelled: true}
	s := newScene(t, checktest.NodeAt("n1", newIP), static)
	s.wantOpen("static unselected-stale-pod manual static-pod")
	s.deletePod("static")
	s.wantClean()
	s.Add(static)
	s.Advance(3 * time.Minute)
	s.wantOpen("static unselected-stale-pod manual static-pod")

	s.deletePod("static")
	s.wantClean()
	s.Advance(3 * time.Minute)
	checktest.WantEqual(t, "the second look", s.ownLists(s.wantClean()), []string{"spec.nodeName=n1"})
	s.Advance(3 * time.Minute)
	checktest.WantEqual(t, "lists after it", s.ownLists(s.wantClean()), nil)
}
