package job

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const tenantMoveFixed = "amber stale-tenant-ip fixed"

func TestTenantCleanRunDoesNotGrow(t *testing.T) {
	s := tenantAmberScene(t)
	s.addDefault()
	s.wantNoPatch(s.run().want(clean))
	small := s.run().want(clean).requests
	s.wantOnlyLeaseWrites(small)

	everyWorker := []int{1, 2, 3}
	for i := 4; i <= 12; i++ {
		name := fmt.Sprint("t", i)
		s.add(tenantWorker(i, name, "defaulttenant"))
		s.put(tenantOf(name, 100+i, i))
		everyWorker = append(everyWorker, i)
	}
	s.put(tenantOf("defaulttenant", 1, everyWorker...))
	wantEqual(t, "requests", len(s.run().want(clean).requests), len(small))
}

func TestTenantFollowsAMovedNode(t *testing.T) {
	s := tenantAmberScene(t)
	s.must(server.SetAddresses(s.ctx, "w1", "2001:db8::1", "192.0.2.21"))
	wantEqual(t, "writes of a dry run", s.run("--dry-run").want(pending, "amber stale-tenant-ip planned").requests.Writes(), nil)

	r := s.run().want(repaired, tenantMoveFixed)
	s.wantPatch(r, "test /spec/nodes/0/name w1", "replace /spec/nodes/0/nodeIP 192.0.2.21")
	s.wantAdvice(r, "stale-tenant-ip", "recycle w1", "unless it has rebooted")
	wantEqual(t, "node", r.Findings[0].Node, "w1")
	s.wantTenant(tenantAmberMoved())
	s.wantQuiet(clean)
}

func TestTenantAddressesThatStay(t *testing.T) {
	s := tenantAmberScene(t)
	s.must(server.SetAddresses(s.ctx, "w1", "192.0.2.21", "192.0.2.11"))
	s.reregister(with(tenantWorker(2, "amber"), func(n *lab.Node) { n.Internal, n.External = []string{"10.0.0.2"}, n.Internal }))
	s.wantNoPatch(s.run().want(clean))

	s.must(server.SetAddresses(s.ctx, "w1", "2001:db8::1"))
	s.wantAdvice(s.wantNoPatch(s.run().want(attention, "amber stale-tenant-ip manual unsupported")), "stale-tenant-ip", "IPv4")

	s.editNode("w1", func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{noSchedule("node.cloudprovider.kubernetes.io/uninitialized", "true")}
	})
	s.wantNoPatch(s.run().want(pending, "amber stale-tenant-ip deferred node-initializing"))
}

func TestTenantChangedBeforeThePatch(t *testing.T) {
	s := tenantAmberScene(t)
	s.moveW1()
	reordered := tenantOf("amber", 40, 1, 3, 2)
	s.before(http.MethodPatch, tenantAmberPath, func() error { return s.store(reordered) })
	r := s.run().want(pending, "amber stale-tenant-ip deferred changed")
	wantEqual(t, "status of the patch", r.requests.Writes().On("tenants")[0].Code, http.StatusUnprocessableEntity)
	s.wantTenant(reordered)
	s.run().want(repaired, tenantMoveFixed)
}

func TestTenantFixesOfManyNodesAreNoFight(t *testing.T) {
	s := tenantAmberScene(t)
	for i := range 6 {
		s.must(server.SetAddresses(s.ctx, fmt.Sprint("w", 1+i%3), fmt.Sprint("192.0.2.", 100+i)))
		s.run().want(repaired, tenantMoveFixed)
	}
}

func TestTenantLabels(t *testing.T) {
	s := tenantAmberScene(t)
	for _, value := range []string{"", "Disabled"} {
		s.label("w2", tenantAmberLabel, value)
		s.wantAdvice(s.run().want(repaired, "w2 tenant-label-missing fixed"), "tenant-label-missing", "FORWARD DROP", "recycle w2")
		s.wantNode("w2", tenantWorker(2, "amber").Labels)
		s.wantQuiet(clean)
	}

	s.label("w1", tenantLabelPrefix+"gone", "Enabled")
	s.put(tenantOf("amber", 40, 1, 2))
	r := s.run().want(repaired, "w1 tenant-label-left-over fixed", "w3 tenant-label-left-over fixed")
	s.wantAdvice(r, "tenant-label-left-over", "delete any pods")
	s.wantNode("w1", tenantWorker(1, "amber").Labels)
	s.wantNode("w3", tenantWorker(3).Labels)
	s.wantQuiet(clean)

	s.reregister(with(tenantWorker(2), func(n *lab.Node) { n.Ready = corev1.ConditionFalse }))
	s.wantQuiet(clean)
}

func TestTenantLabelConflicts(t *testing.T) {
	const leftOver = tenantLabelPrefix + "gone"
	for name, c := range map[string]struct {
		meanwhile func(tenantScene) error
		retried   bool
	}{
		"another label": {func(s tenantScene) error { return s.setLabel("w1", "rack", "r2") }, true},
		"tenant label":  {func(s tenantScene) error { return s.setLabel("w1", tenantLabelPrefix+"new", "Enabled") }, false},
		"skip":          {func(s tenantScene) error { return s.setLabel("w1", "nodemend.io/skip", "true") }, false},
		"new Node":      {func(s tenantScene) error { return server.Reregister(s.ctx, tenantWorker(1, "amber", "gone")) }, false},
		"not Ready": {func(s tenantScene) error {
			return server.EditNodeStatus(s.ctx, "w1", func(status *corev1.NodeStatus) { status.Conditions[0].Status = corev1.ConditionFalse })
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := tenantAmberScene(t)
			s.label("w1", leftOver, "Enabled")
			s.before(http.MethodPatch, "/nodes/w1", func() error { return c.meanwhile(s) })
			if r := s.run(); c.retried {
				r.want(repaired, "w1 tenant-label-left-over fixed")
			} else {
				r.want(pending, "w1 tenant-label-left-over deferred changed")
			}
			_, kept := s.node("w1").Labels[leftOver]
			wantEqual(t, "label kept", kept, !c.retried)
		})
	}
}

func TestTenantScopeAndSkip(t *testing.T) {
	s := tenantAmberScene(t)
	s.moveW1()
	s.label("w1", tenantAmberLabel, "")
	s.deleteNode("w3")
	s.wantNoPatch(s.run("--nodes=w2", "--tenant-grace=0s").want(clean))

	s.add(tenantWorker(3, "amber"))
	s.label("w1", "rack", "r2")
	s.wantNoPatch(s.run("--node-selector=rack=r1").want(clean))

	s.label("w1", "nodemend.io/skip", "true")
	s.wantNoPatch(s.run().want(attention, "amber stale-tenant-ip manual skipped", "w1 tenant-label-missing manual skipped"))
}

func TestTenantWaitsForItsCRD(t *testing.T) {
	s := tenantAmberScene(t)
	s.must(server.RemoveCRD(s.ctx, "tenants.jovik31.dev"))
	r := s.wantNoPatch(s.run()).wantNotice(report.NoticeCheckWaiting, "tenants.jovik31.dev")
	wantEqual(t, "state", r.Checks[report.CheckTenantNetwork].State, report.StateWaiting)
	wantEqual(t, "findings", r.Findings, nil)
}

func TestTenantFailedListWritesAndForgetsNothing(t *testing.T) {
	s := tenantAmberScene(t)
	s.deleteNode("w3")
	s.run().want(pending, tenantInGrace)
	s.moveW1()
	s.label("w2", tenantLabelPrefix+"gone", "Enabled")
	for _, list := range []string{"/tenants", "/nodes", "/pods"} {
		s.intercept(on(http.MethodGet, list, lab.Refuse(http.StatusForbidden)))
		s.wantNoPatch(s.run().want(failed)).wantNotice(report.NoticeForbidden, list[1:])
		s.wantTimed("w3")
	}
}

func TestTenantListsNodesFirst(t *testing.T) {
	s := tenantAmberScene(t)
	s.before(http.MethodGet, "/nodes", func() error {
		if err := s.store(tenantOf("fresh", 41, 1)); err != nil {
			return err
		}
		return s.setLabel("w1", tenantLabelPrefix+"fresh", "Enabled")
	})
	s.wantNoPatch(s.run().want(clean))
}
