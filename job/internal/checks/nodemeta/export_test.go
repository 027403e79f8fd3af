package nodemeta_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func manyLabels(count int, value string) checktest.Labels {
	labels := checktest.Labels{}
	for i := range count {
		labels[fmt.Sprintf("acme.example/label-%04d", i)] = value
	}
	return labels
}

func TestAnExportOfAThousandLabelsCanBeFedBack(t *testing.T) {
	t.Parallel()
	labels := manyLabels(1000, "some-value")
	s := checktest.NewWithRecordedNode(t, lab.Node{Name: "n1", SystemUUID: "m1", Labels: labels})
	out := s.Command("export")
	checktest.WantEqual(t, "warnings", out.Stderr, "")
	policy := "--policy=" + s.WriteFile("exported.yaml", out.Stdout)
	s.Run(policy).Want(report.StatusClean)

	// In a new cluster the policy claims every key. The second rebuild has those claims on record too.
	loseLedger(s)
	for range 2 {
		s.Reregister(lab.Node{Name: "n1", SystemUUID: "m1"})
		s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
		s.WantNode("n1", labels)
		s.Run(policy).Want(report.StatusClean)
	}
}

func TestAnExportThatIsTooLargeForTheLedgerSaysSo(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1", Labels: manyLabels(3000, strings.Repeat("v", 63))})
	out := s.Command("export")
	checktest.WantEqual(t, "exit code", out.Exit, job.ExitOK)
	s.WantText(out.Stderr, "node n1 has 3000 keys", "too large for the ledger")

	s.Reregister(lab.Node{Name: "n1"})
	s.Run("--policy="+s.WriteFile("exported.yaml", out.Stdout)).Want(report.StatusAttention, "n1 metadata-drift manual ledger-full")
}

func TestAnExportLeavesOutWhatNoRuleMaySet(t *testing.T) {
	t.Parallel()
	const fenced = "node.kubernetes.io/out-of-service"
	s := checktest.New(t, lab.Node{Name: "n1", Labels: goldInRack, Taints: []corev1.Taint{checktest.NoSchedule(fenced, "")}})
	out := s.Command("export", s.Policy("[]\nremember: {include: ["+fenced+"]}"))
	if out.Exit != job.ExitOK || strings.Contains(out.Stdout, fenced) || !strings.Contains(out.Stdout, "gold") {
		t.Fatalf("exit code %d: %s%s", out.Exit, out.Stdout, out.Stderr)
	}
}
