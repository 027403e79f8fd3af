package engine_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// largeNode is n1 with more annotations than a list keeps, in bytes and in names. Their names sort before the given ones.
func largeNode(annotations checktest.Labels) lab.Node {
	node := lab.Node{Name: "n1", SystemUUID: "machine-1", Internal: []string{"10.0.0.1"}, Annotations: checktest.Labels{}}
	for i := range 300 {
		node.Annotations[fmt.Sprint("a.example/unused-", i)] = strings.Repeat("x", 100)
	}
	maps.Copy(node.Annotations, annotations)
	return node
}

func annotate(s *checktest.Scene, annotations checktest.Labels) {
	s.EditNode("n1", func(node *corev1.Node) { maps.Copy(node.Annotations, annotations) })
}

func TestARuleOnALargeNodeGivesBackWhatItReplaced(t *testing.T) {
	t.Parallel()
	before := strings.Repeat("before ", 500)
	s := checktest.New(t, largeNode(nil))
	annotate(s, checktest.Labels{"z.example/note": before, "z.old/stray": before})
	policy := s.Policy(`[{nodes: ["*"], annotations: {z.example/note: wanted}, exclusive: ["z.old/*"]}]`)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run(policy).Want(report.StatusClean)
	annotations := s.Node("n1").Annotations
	checktest.WantEqual(t, "the note", annotations["z.example/note"], "wanted")
	checktest.WantEqual(t, "annotations", len(annotations), 301)

	s.Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	checktest.WantEqual(t, "the note", s.Node("n1").Annotations["z.example/note"], before)
	checktest.WantEqual(t, "the stray", s.Node("n1").Annotations["z.old/stray"], before)
}

func TestALargeNodeGetsItsRememberedAnnotationsBack(t *testing.T) {
	t.Parallel()
	value := strings.Repeat("kept ", 500)
	s := checktest.New(t, largeNode(nil))
	annotate(s, checktest.Labels{"z.example/lost": value, "z.example/rewritten": "old"})
	policy := s.Policy("[]\nremember: {annotations: [\"z.example/*\"]}")
	s.Run(policy).Want(report.StatusClean)
	s.WantText(s.Command("explain", "node/n1", "--installed=false", policy).Stdout, "kept kept")

	// This run lacks the policy, and goes by the stored settings.
	s.Reregister(largeNode(checktest.Labels{"z.example/rewritten": "new"}))
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	annotations := s.Node("n1").Annotations
	checktest.WantEqual(t, "the lost one", annotations["z.example/lost"], value)
	checktest.WantEqual(t, "the rewritten one", annotations["z.example/rewritten"], "new")
}

func TestALargeNodeCanAskToBeSkipped(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, largeNode(checktest.Labels{"nodemend.io/skip": "True"}))
	s.Run(s.Policy(checktest.GoldRule))
	s.WantNode("n1", nil)
}

func TestAnOldAddressIsFoundInALargeAnnotation(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, largeNode(checktest.Labels{"z.example/routes": strings.Repeat("10.9.9.9 ", 1000) + "10.0.0.1"}))
	s.Enable(report.CheckNodeAddress)
	s.Run().Want(report.StatusClean)
	s.Must(s.Cluster.SetAddresses(t.Context(), "n1", "10.0.0.2"))
	var hint string
	for range 2 { // the run that sees the move, and a later one
		r := s.Run().Want(report.StatusAttention, "n1 address-left-over manual report-only")
		s.WantText(r.Findings[0].Message, "z.example/routes has 10.0.0.1")
		hint = r.Findings[0].Hint
	}

	name, value, _ := strings.Cut(hint[strings.LastIndex(hint, " ")+1:], "=")
	annotate(s, checktest.Labels{name: value})
	s.Run().Want(report.StatusClean)
}
