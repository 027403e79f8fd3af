//go:build e2e

package install_test

import (
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestAnUnselectedWorkloadNeedsAttentionUntilTheValuesSelectIt(t *testing.T) {
	m := standard.helm(t)
	m.install(t)
	must(t, cluster.Add(t.Context(),
		lab.Node{Name: "n1", Internal: []string{"10.0.0.2"}},
		lab.Pod{Name: "agent-0", Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.DaemonSet("agent"), Unlabelled: true}))
	summary := m.pod(t, "nodemend-maintenance").with("NODEMEND_SETTLE=0").run(t, 3)
	if summary.Status != report.StatusAttention || summary.Findings[0].Code != report.CodeUnselectedStalePod {
		t.Errorf("want an unselected workload, got %+v", summary)
	}

	m = variant{values: "policy.workloads[0].name=agent,policy.workloads[0].selector=app=agent,policy.workloads[0].maxUnavailable=1"}.helm(t)
	must(t, cluster.Apply(t.Context(), string(m)))
	if summary := m.pod(t, "nodemend").run(t, 0); summary.Status != report.StatusRepaired {
		t.Errorf("want a repair, got %+v", summary)
	}
}
