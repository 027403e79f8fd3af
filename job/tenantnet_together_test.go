package job

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func tenantSceneWithEveryCheck(t *testing.T) tenantScene {
	t.Helper()
	return tenantAmberScene(t, report.CheckPodIP, report.CheckNodeMetadata, report.CheckNamespacePolicy)
}

func TestTenantAndPodsFollowAMoveInOneRun(t *testing.T) {
	s := tenantSceneWithEveryCheck(t)
	s.add(lab.Pod{Name: "exporter", Node: "w1", IPs: []string{"192.0.2.11"}, Owner: lab.DaemonSet("exporter")})
	s.run().want(clean)
	s.moveW1()
	s.run().want(repaired, "exporter stale-pod-ip fixed", tenantMoveFixed)
	s.wantTenant(tenantAmberMoved())
	wantEqual(t, "pods", s.livePods(), nil)
}

func TestTenantLabelAndPolicyLabelBothLand(t *testing.T) {
	s := tenantSceneWithEveryCheck(t)
	s.label("w2", tenantAmberLabel, "")
	s.flags = append(s.flags, s.policy(`[{nodes: [w2], labels: {tier: gold}}]`))
	s.run().want(repaired, "w2 metadata-drift fixed", "w2 tenant-label-missing fixed")
	s.wantNode("w2", labelMap{"rack": "r1", "tier": "gold", tenantAmberLabel: "Enabled"})
	s.wantQuiet(clean)
}

func TestTenantLabelsAreNotNodeMetadatas(t *testing.T) {
	s := tenantSceneWithEveryCheck(t)
	s.flags = append(s.flags, s.policy(`[{nodes: [w1], labels: {tier: gold}, exclusive: "*"}]`+"\nremember: {}"))
	s.run().want(repaired, "w1 metadata-drift fixed")
	s.wantNode("w1", labelMap{"tier": "gold", tenantAmberLabel: "Enabled"})
	if stored := fmt.Sprint(s.ledgerData()); strings.Contains(stored, tenantLabelPrefix) || !strings.Contains(stored, "rack") {
		t.Fatalf("want the rack label in the ledger and no tenant label, got %s", stored)
	}

	// Both are rebuilt bare, and only w2 is still in the tenant.
	s.put(tenantOf("amber", 40, 1, 2))
	for _, i := range []int{2, 3} {
		s.reregister(with(tenantWorker(i), func(n *lab.Node) { n.Labels = nil }))
	}
	s.run().want(repaired, "w2 metadata-lost fixed", "w3 metadata-lost fixed", "w2 tenant-label-missing fixed")
	s.wantNode("w2", tenantWorker(2, "amber").Labels)
	s.wantNode("w3", tenantWorker(3).Labels)
	s.wantQuiet(clean)
}
