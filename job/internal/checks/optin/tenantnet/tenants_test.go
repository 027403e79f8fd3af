package tenantnet_test

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const tenantMoveFixed = "amber stale-tenant-ip fixed"

func TestTenantCleanRunDoesNotGrow(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.addDefault()
	s.wantNoPatch(s.Run().Want(report.StatusClean))
	small := s.Run().Want(report.StatusClean).Requests
	s.WantOnlyLeaseWrites(small)

	everyWorker := []int{1, 2, 3}
	for i := 4; i <= 12; i++ {
		name := fmt.Sprint("t", i)
		s.Add(tenantWorker(i, name, "defaulttenant"))
		s.put(tenantOf(name, 100+i, i))
		everyWorker = append(everyWorker, i)
	}
	s.put(tenantOf("defaulttenant", 1, everyWorker...))
	s.wantNoPatch(s.Run()) // it records the new nodes' addresses
	checktest.WantEqual(t, "requests", len(s.Run().Want(report.StatusClean).Requests), len(small))
}

func TestTenantFollowsAMovedNode(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Must(s.Cluster.SetAddresses(s.Context(), "w1", "2001:db8::1", "192.0.2.21"))
	checktest.WantEqual(t, "writes of a dry run", s.Run("--dry-run").Want(report.StatusPending, "amber stale-tenant-ip planned").Requests.Writes(), nil)

	r := s.Run().Want(report.StatusRepaired, tenantMoveFixed)
	s.wantPatch(r, "test /spec/nodes/0/name w1", "replace /spec/nodes/0/nodeIP 192.0.2.21")
	s.wantAdvice(r, "stale-tenant-ip", "recycle w1", "unless it has rebooted")
	checktest.WantEqual(t, "node", r.Findings[0].Node, "w1")
	s.wantTenant(tenantAmberMoved())
	s.wantQuiet(report.StatusClean)
}

func TestTenantAddressesThatStay(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Must(s.Cluster.SetAddresses(s.Context(), "w1", "192.0.2.21", "192.0.2.11"))
	s.Reregister(checktest.With(tenantWorker(2, "amber"), func(n *lab.Node) { n.Internal, n.External = []string{"10.0.0.2"}, n.Internal }))
	s.wantNoPatch(s.Run().Want(report.StatusClean))

	s.Must(s.Cluster.SetAddresses(s.Context(), "w1", "2001:db8::1"))
	s.wantAdvice(s.wantNoPatch(s.Run().Want(report.StatusAttention, "amber stale-tenant-ip manual unsupported")), "stale-tenant-ip", "IPv4")

	s.EditNode("w1", func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{checktest.NoSchedule("node.cloudprovider.kubernetes.io/uninitialized", "true")}
	})
	s.wantNoPatch(s.Run().Want(report.StatusPending, "amber stale-tenant-ip deferred node-initializing"))
}

func TestTenantChangedBeforeThePatch(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.moveW1()
	reordered := tenantOf("amber", 40, 1, 3, 2)
	s.Before(http.MethodPatch, tenantAmberPath, func() error { return s.store(reordered) })
	r := s.Run().Want(report.StatusPending, "amber stale-tenant-ip deferred changed")
	checktest.WantEqual(t, "status of the patch", r.Requests.Writes().On("tenants")[0].Code, http.StatusUnprocessableEntity)
	s.wantTenant(reordered)
	s.Run().Want(report.StatusRepaired, tenantMoveFixed)
}

func TestTenantFixesOfManyNodesAreNoFight(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	for i := range 6 {
		s.Must(s.Cluster.SetAddresses(s.Context(), fmt.Sprint("w", 1+i%3), fmt.Sprint("192.0.2.", 100+i)))
		s.Run().Want(report.StatusRepaired, tenantMoveFixed)
	}
}

func TestTenantLabels(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	for _, value := range []string{"", "Disabled"} {
		s.label("w2", tenantAmberLabel, value)
		s.wantAdvice(s.Run().Want(report.StatusRepaired, "w2 tenant-label-missing fixed"), "tenant-label-missing", "FORWARD DROP", "recycle w2")
		s.WantNode("w2", tenantWorker(2, "amber").Labels)
		s.wantQuiet(report.StatusClean)
	}

	s.label("w1", tenantLabelPrefix+"gone", "Enabled")
	s.put(tenantOf("amber", 40, 1, 2))
	r := s.Run().Want(report.StatusRepaired, "w1 tenant-label-left-over fixed", "w3 tenant-label-left-over fixed")
	s.wantAdvice(r, "tenant-label-left-over", "delete any pods")
	s.WantNode("w1", tenantWorker(1, "amber").Labels)
	s.WantNode("w3", tenantWorker(3).Labels)
	s.wantQuiet(report.StatusClean)

	s.Reregister(checktest.With(tenantWorker(2), func(n *lab.Node) { n.Ready = corev1.ConditionFalse }))
	s.put(checktest.With(tenantOf("amber", 40, 1, 2), func(t *tenantObject) { t.Spec.Nodes[1].VtepMAC = "02:00:00:00:01:02" }))
	s.wantNoPatch(s.Run().Want(report.StatusClean))
}

func TestTenantLabelConflicts(t *testing.T) {
	t.Parallel()
	const leftOver = tenantLabelPrefix + "gone"
	for name, c := range map[string]struct {
		meanwhile func(scene) error
		retried   bool
	}{
		"another label": {func(s scene) error { return s.setLabel("w1", "rack", "r2") }, true},
		"tenant label":  {func(s scene) error { return s.setLabel("w1", tenantLabelPrefix+"new", "Enabled") }, false},
		"skip":          {func(s scene) error { return s.setLabel("w1", "nodemend.io/skip", "true") }, false},
		"new Node":      {func(s scene) error { return s.Cluster.Reregister(s.Context(), tenantWorker(1, "amber", "gone")) }, false},
		"not Ready": {func(s scene) error {
			return s.Cluster.EditNodeStatus(s.Context(), "w1", func(status *corev1.NodeStatus) { status.Conditions[0].Status = corev1.ConditionFalse })
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := amberScene(t)
			s.label("w1", leftOver, "Enabled")
			s.Before(http.MethodPatch, "/nodes/w1", func() error { return c.meanwhile(s) })
			if r := s.Run(); c.retried {
				r.Want(report.StatusRepaired, "w1 tenant-label-left-over fixed")
			} else {
				r.Want(report.StatusPending, "w1 tenant-label-left-over deferred changed")
			}
			_, kept := s.Node("w1").Labels[leftOver]
			checktest.WantEqual(t, "label kept", kept, !c.retried)
		})
	}
}

func TestTenantScopeAndSkip(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.moveW1()
	s.label("w1", tenantAmberLabel, "")
	s.DeleteNode("w3")
	s.wantNoPatch(s.Run("--nodes=w2", "--tenant-grace=0s").Want(report.StatusClean))

	s.Add(tenantWorker(3, "amber"))
	s.label("w1", "rack", "r2")
	s.wantNoPatch(s.Run("--node-selector=rack=r1").Want(report.StatusClean))

	s.label("w1", "nodemend.io/skip", "true")
	s.wantNoPatch(s.Run().Want(report.StatusAttention, "amber stale-tenant-ip manual skipped", "w1 tenant-label-missing manual skipped"))
}

func TestTenantWaitsForItsCRD(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Must(s.Cluster.RemoveCRD(s.Context(), "tenants.jovik31.dev"))
	r := s.wantNoPatch(s.Run()).WantNotice(report.NoticeCheckWaiting, "tenants.jovik31.dev")
	checktest.WantEqual(t, "state", r.Checks[report.CheckTenantNetwork].State, report.StateWaiting)
	checktest.WantEqual(t, "findings", r.Findings, nil)
}

func TestTenantFailedListWritesAndForgetsNothing(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.DeleteNode("w3")
	s.Run().Want(report.StatusPending, tenantInGrace)
	s.moveW1()
	s.label("w2", tenantLabelPrefix+"gone", "Enabled")
	for _, list := range []string{"/tenants", "/nodes", "/pods"} {
		s.Intercept(checktest.On(http.MethodGet, list, lab.Refuse(http.StatusForbidden)))
		s.wantNoPatch(s.Run().Want(report.StatusFailed)).WantNotice(report.NoticeForbidden, list[1:])
		s.wantTimed("w3")
	}
}

func TestTenantListsNodesFirst(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Before(http.MethodGet, "/nodes", func() error {
		if err := s.store(tenantOf("fresh", 41, 1)); err != nil {
			return err
		}
		return s.setLabel("w1", tenantLabelPrefix+"fresh", "Enabled")
	})
	s.wantNoPatch(s.Run().Want(report.StatusClean))
}
