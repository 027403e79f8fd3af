//go:build e2e

package install_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

// evictingPolicy returns the variable for a policy that would evict the pods of n1.
func evictingPolicy(t *testing.T) string {
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	must(t, os.WriteFile(policy, []byte(`{apiVersion: nodemend.io/v1, kind: Policy, metadata: {name: main}, rules: [{nodes: [n1], taints: ["storage:NoExecute"]}]}`), 0o600))
	return "NODEMEND_POLICY=" + policy
}

func TestTheRoleOfNodeMetadataLetsTheBrakeCountPods(t *testing.T) {
	m := onlyNodeMetadata.kustomize(t)
	m.install(t)
	must(t, cluster.Add(t.Context(),
		lab.Node{Name: "n1", Internal: []string{"10.0.0.1"}},
		lab.Pod{Name: "ceph-0", Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.StatefulSet("ceph", 1)}))
	summary := m.pod(t, "nodemend").with(evictingPolicy(t)).run(t, 0)
	if len(summary.Findings) != 1 || len(summary.Warnings) > 0 {
		t.Fatalf("want one finding and no warning, got %+v", summary)
	}
	finding := summary.Findings[0]
	if finding.Reason != report.ReasonBrake || !strings.Contains(finding.Hint, "StatefulSet default/ceph (1 pod)") {
		t.Errorf("want it held, got %+v", finding)
	}
}
