package tenantnet_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	tenantInGrace = "amber tenant-node-gone deferred waiting"
	tenantPruned  = "amber tenant-node-gone fixed"
	tenantKept    = "amber tenant-node-gone manual unsupported"
)

// outlastGrace deletes the nodes, lets a run see that, and passes the grace period.
func (s scene) outlastGrace(nodes ...string) {
	s.Helper()
	for _, node := range nodes {
		s.DeleteNode(node)
	}
	s.wantNoPatch(s.Run())
	s.wantTimed(nodes...)
	s.Advance(40 * time.Minute)
	s.wantNoPatch(s.Run())
	s.Advance(21 * time.Minute)
}

func TestOneWrongClockPrunesNoEntry(t *testing.T) {
	t.Parallel()
	const fortyDays = 40 * 24 * time.Hour
	s := amberScene(t)
	s.Run().Want(report.StatusClean)
	s.DeleteNode("w3")
	// The grace starts under a clock that is behind, and then meets one that is ahead.
	for _, step := range []time.Duration{-fortyDays, fortyDays, 0, fortyDays, -fortyDays, 2 * time.Hour} {
		s.Advance(step)
		s.Run().Want(report.StatusPending, tenantInGrace)
	}
	s.Run().Want(report.StatusRepaired, tenantPruned)
}

func TestTenantGraceStartsAgainForANodeThatReturned(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.DeleteNode("w3")
	s.Run().Want(report.StatusPending, tenantInGrace)
	s.wantTimed("w3")
	s.Advance(50 * time.Minute)
	s.wantQuiet(report.StatusPending, tenantInGrace)

	s.Add(tenantWorker(3, "amber"))
	s.Run().Want(report.StatusClean)
	s.wantTimed()

	s.Advance(20 * time.Minute)
	s.DeleteNode("w3")
	s.Run().Want(report.StatusPending, tenantInGrace)
	s.wantTenant(tenantAmber())
}

func TestTenantPrunesFromTheEnd(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.outlastGrace("w2", "w3")
	s.moveW1()
	r := s.Run().Want(report.StatusRepaired, tenantMoveFixed, tenantPruned, tenantPruned)
	s.wantPatch(r, "test /spec/nodes/0/name w1", "replace /spec/nodes/0/nodeIP 192.0.2.21",
		"test /spec/nodes/2/name w3", "remove /spec/nodes/2", "test /spec/nodes/1/name w2", "remove /spec/nodes/1")
	s.wantAdvice(r, "tenant-node-gone", "route, ARP and FDB", "add it again by hand")
	s.wantTenant(checktest.With(tenantAmberMoved(), func(t *tenantObject) { t.Spec.Nodes = t.Spec.Nodes[:1] }))
	s.wantTimed()
	s.wantQuiet(report.StatusClean)
}

func TestASecondPlanCountsATenantsOpenFindingsOnce(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Add(lab.Pod{Name: "agent", Node: "w2"})
	s.outlastGrace("w2", "w3")
	s.Before(http.MethodGet, "/nodes/w3", func() error { return s.Cluster.Add(s.Context(), tenantWorker(3, "amber")) })
	s.Run().Want(report.StatusAttention, tenantKept, "amber tenant-node-gone deferred changed")
}

func TestTenantClockLastsUntilTheLastEntryIsPruned(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.addDefault()
	s.outlastGrace("w3")
	s.Run("--max-fixes=1").Want(report.StatusPending, tenantPruned, "defaulttenant tenant-node-gone deferred max-fixes")
	s.wantTimed("w3")
	s.Run().Want(report.StatusRepaired, "defaulttenant tenant-node-gone fixed")
	s.wantQuiet(report.StatusClean)
}

func TestTenantEntriesThatAreNotPruned(t *testing.T) {
	t.Parallel()
	t.Run("a pod is bound", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.Add(lab.Pod{Name: "agent", Node: "w3"})
		s.outlastGrace("w3")
		s.wantAdvice(s.wantNoPatch(s.Run().Want(report.StatusAttention, tenantKept)), "tenant-node-gone", "still bound to w3")
	})
	t.Run("the fresh read finds it", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.outlastGrace("w3")
		s.moveW1()
		s.Before(http.MethodGet, "/nodes/w3", func() error { return s.Cluster.Add(s.Context(), tenantWorker(3, "amber")) })
		s.Run().Want(report.StatusPending, tenantMoveFixed, "amber tenant-node-gone deferred changed")
		s.wantTenant(tenantAmberMoved())
		s.wantTimed()
	})
	t.Run("the fresh read gets a proxy's 404", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.outlastGrace("w3")
		s.Intercept(checktest.On(http.MethodGet, "/nodes/w3", lab.Refuse(http.StatusNotFound)))
		s.wantNoPatch(s.Run().Want(report.StatusFailed, "amber tenant-node-gone failed NotFound"))
	})
	t.Run("another entry is incomplete", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.put(checktest.With(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes[1].VtepMAC = "" }))
		s.outlastGrace("w3")
		r := s.wantNoPatch(s.Run().Want(report.StatusAttention, tenantKept, "amber tenant-entry-incomplete manual invalid"))
		s.wantAdvice(r, "tenant-node-gone", "w2 is incomplete")
	})
	t.Run("none would remain", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.outlastGrace("w1", "w2", "w3")
		s.wantAdvice(s.wantNoPatch(s.Run().Want(report.StatusAttention, tenantKept, tenantKept, tenantKept)), "tenant-node-gone", "delete the Tenant")
	})
	t.Run("it never was a node", func(t *testing.T) {
		t.Parallel()
		s := amberScene(t)
		s.put(checktest.With(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes = append(t.Spec.Nodes, tenantEntry{Name: "w9"}) }))
		r := s.wantNoPatch(s.Run("--tenant-grace=0s").Want(report.StatusAttention, "amber tenant-unknown-node manual invalid"))
		s.wantAdvice(r, "tenant-unknown-node", "correct spec.nodes")
		s.wantTimed()
	})
}
