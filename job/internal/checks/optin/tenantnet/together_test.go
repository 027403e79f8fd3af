package tenantnet_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func sceneWithEveryCheck(t *testing.T) scene {
	t.Helper()
	return amberScene(t, report.CheckPodIP, report.CheckNodeMetadata, report.CheckNamespacePolicy)
}

func TestTenantAndPodsFollowAMoveInOneRun(t *testing.T) {
	t.Parallel()
	s := sceneWithEveryCheck(t)
	s.Add(lab.Pod{Name: "exporter", Node: "w1", IPs: []string{"192.0.2.11"}, Owner: lab.DaemonSet("exporter")})
	s.Run().Want(report.StatusClean)
	s.moveW1()
	s.Run().Want(report.StatusRepaired, "exporter stale-pod-ip fixed", tenantMoveFixed)
	s.wantTenant(tenantAmberMoved())
	checktest.WantEqual(t, "pods", s.LivePods(), nil)
}

func TestTenantLabelAndPolicyLabelBothLand(t *testing.T) {
	t.Parallel()
	s := sceneWithEveryCheck(t)
	s.label("w2", tenantAmberLabel, "")
	s.Flags = append(s.Flags, s.Policy(`[{nodes: [w2], labels: {tier: gold}}]`))
	s.Run().Want(report.StatusRepaired, "w2 metadata-drift fixed", "w2 tenant-label-missing fixed")
	s.WantNode("w2", checktest.Labels{"rack": "r1", "tier": "gold", tenantAmberLabel: "Enabled"})
	s.wantQuiet(report.StatusClean)
}

func TestTenantLabelsAreNotNodeMetadatas(t *testing.T) {
	t.Parallel()
	s := sceneWithEveryCheck(t)
	for _, node := range []string{"w2", "w3"} {
		s.label(node, tenantAmberLabel, "")
		s.Must(s.Cluster.EditNodeAs(s.Context(), "tenantcnid", node, func(n *corev1.Node) { n.Labels[tenantAmberLabel] = "Enabled" }))
	}
	s.Flags = append(s.Flags, s.Policy(`[{nodes: [w1], labels: {tier: gold}, exclusive: "*"}]`+"\nremember: {}"))
	s.Run().Want(report.StatusRepaired, "w1 metadata-drift fixed")
	s.WantNode("w1", checktest.Labels{"tier": "gold", tenantAmberLabel: "Enabled"})
	keptTenantLabel := regexp.MustCompile(`"kept":{[^}]*` + tenantLabelPrefix)
	if stored := fmt.Sprint(s.LedgerData()); keptTenantLabel.MatchString(stored) || !strings.Contains(stored, "rack") {
		t.Fatalf("want the rack label kept in the ledger and no tenant label, got %s", stored)
	}

	// Both are rebuilt bare, and only w2 is still in the tenant. Its agent has published a new entry.
	s.put(checktest.With(tenantOf("amber", 40, 1, 2), func(t *tenantObject) { t.Spec.Nodes[1].VtepMAC = "02:00:00:00:01:02" }))
	for _, i := range []int{2, 3} {
		s.Reregister(checktest.With(tenantWorker(i), func(n *lab.Node) { n.Labels = nil }))
	}
	s.Run().Want(report.StatusRepaired, "w2 metadata-lost fixed", "w3 metadata-lost fixed", "w2 tenant-label-missing fixed")
	s.WantNode("w2", tenantWorker(2, "amber").Labels)
	s.WantNode("w3", tenantWorker(3).Labels)
	s.wantQuiet(report.StatusClean)
}
