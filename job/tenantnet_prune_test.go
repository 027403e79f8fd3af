package job

import (
	"net/http"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
)

const (
	tenantInGrace = "amber tenant-node-gone deferred waiting"
	tenantPruned  = "amber tenant-node-gone fixed"
	tenantKept    = "amber tenant-node-gone manual unsupported"
)

// outlastGrace deletes the nodes, lets a run see that, and passes the grace period.
func (s tenantScene) outlastGrace(nodes ...string) {
	s.Helper()
	for _, node := range nodes {
		s.deleteNode(node)
	}
	s.wantNoPatch(s.run())
	s.wantTimed(nodes...)
	s.advance(61 * time.Minute)
}

func TestTenantGraceStartsAgainForANodeThatReturned(t *testing.T) {
	s := tenantAmberScene(t)
	s.deleteNode("w3")
	s.run().want(pending, tenantInGrace)
	s.wantTimed("w3")
	s.advance(50 * time.Minute)
	s.wantQuiet(pending, tenantInGrace)

	s.add(tenantWorker(3, "amber"))
	s.run().want(clean)
	s.wantTimed()

	s.advance(20 * time.Minute)
	s.deleteNode("w3")
	s.run().want(pending, tenantInGrace)
	s.wantTenant(tenantAmber())
}

func TestTenantPrunesFromTheEnd(t *testing.T) {
	s := tenantAmberScene(t)
	s.outlastGrace("w2", "w3")
	s.moveW1()
	r := s.run().want(repaired, tenantMoveFixed, tenantPruned, tenantPruned)
	s.wantPatch(r, "test /spec/nodes/0/name w1", "replace /spec/nodes/0/nodeIP 192.0.2.21",
		"test /spec/nodes/2/name w3", "remove /spec/nodes/2", "test /spec/nodes/1/name w2", "remove /spec/nodes/1")
	s.wantAdvice(r, "tenant-node-gone", "route, ARP and FDB", "add it again by hand")
	s.wantTenant(with(tenantAmberMoved(), func(t *tenantObject) { t.Spec.Nodes = t.Spec.Nodes[:1] }))
	s.wantTimed()
	s.wantQuiet(clean)
}

func TestTenantClockLastsUntilTheLastEntryIsPruned(t *testing.T) {
	s := tenantAmberScene(t)
	s.addDefault()
	s.outlastGrace("w3")
	s.run("--max-fixes=1").want(pending, tenantPruned, "defaulttenant tenant-node-gone deferred max-fixes")
	s.wantTimed("w3")
	s.run().want(repaired, "defaulttenant tenant-node-gone fixed")
	s.wantQuiet(clean)
}

func TestTenantEntriesThatAreNotPruned(t *testing.T) {
	t.Run("a pod is bound", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.add(lab.Pod{Name: "agent", Node: "w3"})
		s.outlastGrace("w3")
		s.wantAdvice(s.wantNoPatch(s.run().want(attention, tenantKept)), "tenant-node-gone", "still bound to w3")
	})
	t.Run("the fresh read finds it", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.outlastGrace("w3")
		s.moveW1()
		s.before(http.MethodGet, "/nodes/w3", func() error { return server.Add(s.ctx, tenantWorker(3, "amber")) })
		s.run().want(pending, tenantMoveFixed, "amber tenant-node-gone deferred changed")
		s.wantTenant(tenantAmberMoved())
		s.wantTimed()
	})
	t.Run("the fresh read gets a proxy's 404", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.outlastGrace("w3")
		s.intercept(on(http.MethodGet, "/nodes/w3", lab.Refuse(http.StatusNotFound)))
		s.wantNoPatch(s.run().want(failed, "amber tenant-node-gone failed NotFound"))
	})
	t.Run("another entry is incomplete", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.put(with(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes[1].VtepMAC = "" }))
		s.outlastGrace("w3")
		r := s.wantNoPatch(s.run().want(attention, tenantKept, "amber tenant-entry-incomplete manual invalid"))
		s.wantAdvice(r, "tenant-node-gone", "w2 is incomplete")
	})
	t.Run("none would remain", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.outlastGrace("w1", "w2", "w3")
		s.wantAdvice(s.wantNoPatch(s.run().want(attention, tenantKept, tenantKept, tenantKept)), "tenant-node-gone", "delete the Tenant")
	})
	t.Run("it never was a node", func(t *testing.T) {
		s := tenantAmberScene(t)
		s.put(with(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes = append(t.Spec.Nodes, tenantEntry{Name: "w9"}) }))
		r := s.wantNoPatch(s.run("--tenant-grace=0s").want(attention, "amber tenant-unknown-node manual invalid"))
		s.wantAdvice(r, "tenant-unknown-node", "correct spec.nodes")
		s.wantTimed()
	})
}
