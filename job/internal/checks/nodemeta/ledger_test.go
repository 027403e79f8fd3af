package nodemeta_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const oneDay = 24 * time.Hour

// changeShardOf edits the shard in which the records of that name belong.
func changeShardOf(s *checktest.Scene, name string, edit func(*corev1.ConfigMap)) {
	s.Helper()
	shards := s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace)
	shard, err := shards.Get(s.Context(), fmt.Sprintf("nodemend-ledger-%02d", ledger.ShardOf(name)), metav1.GetOptions{})
	s.Must(err)
	edit(shard)
	_, err = shards.Update(s.Context(), shard, metav1.UpdateOptions{})
	s.Must(err)
}

func longLabels(count int) checktest.Labels {
	labels := checktest.Labels{}
	for i := range count {
		labels[fmt.Sprintf("platform.example.com/attribute-%04d", i)] = strings.Repeat("v", 40)
	}
	return labels
}

func TestOneWrongClockDeletesNoDepartedRecord(t *testing.T) {
	t.Parallel()
	for name, offset := range map[string]time.Duration{"1970": time.Until(time.Unix(3600, 0)), "behind": -40 * oneDay, "ahead": 40 * oneDay} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
			s.DeleteNode("n1")
			// The first wrong run sees the node go, and the second meets its record.
			for range 2 {
				for _, step := range []time.Duration{offset, -offset, 0} {
					s.Advance(step)
					s.Run().Want(report.StatusClean)
				}
			}
			s.WantText(fmt.Sprint(s.LedgerData()), "addresses.json")
			s.Add(checktest.BareNode)
			s.Run().Want(report.StatusRepaired, checktest.LostFixed)
		})
	}
}

func TestNothingIsDroppedWhileRememberIsUnreadable(t *testing.T) {
	t.Parallel()
	noted := checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.Annotations = checktest.Labels{"note": "kept"} })
	s := checktest.New(t, noted, lab.Node{Name: "n2", SystemUUID: "2", Labels: checktest.RackLabel})
	s.Enable(report.CheckNodeMetadata)
	policy := s.Policy("[]\nremember: {annotations: note, keepFor: 8760h}")
	s.Run(policy).Want(report.StatusClean)
	s.DeleteNode("n2")
	s.Run(policy).Want(report.StatusClean)

	changeShardOf(s, "remember", func(shard *corev1.ConfigMap) { shard.Data["settings.json"] = "{" })
	s.Advance(40 * oneDay)
	for range 2 {
		s.Run().Want(report.StatusFailed).WantNotice(report.NoticeLedgerDamaged)
	}

	changeShardOf(s, "remember", func(shard *corev1.ConfigMap) { delete(shard.Data, "settings.json") })
	s.Reregister(checktest.BareNode)
	s.Add(lab.Node{Name: "n2", SystemUUID: "2"})
	s.Run(policy).Want(report.StatusRepaired, checktest.LostFixed, "n2 metadata-lost fixed")
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, noted.Annotations)
}

func TestAShardThatLostItsLabelIsFoundByName(t *testing.T) {
	t.Parallel()
	for _, lease := range []string{"kept", "deleted"} {
		t.Run("Lease "+lease, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.ConfiguredNode, lab.Node{Name: "n2"})
			s.Run().Want(report.StatusClean)
			s.DeleteNode("n1")
			s.Run().Want(report.StatusClean)
			usual := len(s.Run().Requests.On("configmaps"))
			checktest.WantEqual(t, "a clean run's reads of the ledger and the pause", usual, 2)
			shards := len(s.Shards())
			changeShardOf(s, "n1", func(shard *corev1.ConfigMap) { shard.Labels = nil })
			if lease == "deleted" {
				s.Must(s.Cluster.Admin.CoordinationV1().Leases(lab.Namespace).Delete(s.Context(), "nodemend", checktest.DeleteNow))
			}

			s.WantText(s.Command("export").Stdout, "n1", "rack")
			s.WantText(s.Command("history", "n1").Stdout, "first-seen")
			s.WantText(s.Command("doctor").Stdout, "has lost the label")
			s.Run().Want(report.StatusClean)
			checktest.WantEqual(t, "labelled shards", len(s.Shards()), shards)
			checktest.WantEqual(t, "requests afterwards", len(s.Run().Requests.On("configmaps")), usual)
			s.Add(checktest.BareNode)
			s.Run().Want(report.StatusRepaired, checktest.LostFixed)
		})
	}
}

func TestTheBrakeHoldsAnEmptyPolicyThatComesBack(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(4)...)
	s.Enable(report.CheckNodeMetadata)
	empty, tainting := s.Policy("[]"), s.Policy(checktest.TaintRule)
	s.Run(empty).Want(report.StatusClean)
	checktest.WantEqual(t, "tainted", s.Run(tainting, "--brake=off").Counts.Fixed, 4)
	s.Advance(90 * oneDay)
	var held checktest.Result
	for range 2 {
		held = s.Run(empty)
		checktest.WantEqual(t, "counts", held.Counts, report.Counts{Found: 4, Manual: 4})
	}
	s.WantOnlyLeaseWrites(held.Requests)
	checktest.WantEqual(t, "exit", s.Command("approve", held.PolicyDigest).Exit, job.ExitOK)
	checktest.WantEqual(t, "fixed once approved", s.Run(empty).Counts.Fixed, 4)
}

func TestAConflictCountsOpenFindingsOnce(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	policy := s.Policy(`[{nodes: ["*"], labels: {tier: gold, rack: a}}, {nodes: ["n*"], labels: {rack: b}}]`)
	s.Before(http.MethodPatch, "/n1", func() error {
		return s.Cluster.EditNode(s.Context(), "n1", func(n *corev1.Node) { n.Labels = checktest.Labels{"other": "x"} })
	})
	r := s.Run(policy).Want(report.StatusAttention, checktest.DriftFixed, "n1 metadata-drift manual rule-conflict")
	checktest.WantEqual(t, "patches", len(r.Requests.Writes().On("nodes")), 2)
}

func TestAPolicyOfAThousandLabelsWorks(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	for _, value := range []string{strings.Repeat("a", 40), strings.Repeat("b", 40)} {
		var labels []string
		for name := range longLabels(1000) {
			labels = append(labels, name+": "+value)
		}
		policy := s.Policy("[{nodes: n1, labels: {" + strings.Join(labels, ", ") + "}}]")
		s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
		checktest.WantEqual(t, "warnings", s.Run(policy, "--checks=node-metadata").Want(report.StatusClean).Warnings, nil)
	}
	s.Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil)
}

func TestANodeThatCannotBeRecordedIsAFindingAndStopsNothing(t *testing.T) {
	t.Parallel()
	const notRecorded = "n1 not-recorded manual ledger-full"
	s := checktest.New(t, checktest.With(checktest.BareNode, func(n *lab.Node) { n.Labels = longLabels(4000) }))
	policy := s.Policy(checktest.GoldRule)
	s.Run(policy).Want(report.StatusAttention, notRecorded, checktest.DriftFixed)
	s.Run(policy).Want(report.StatusAttention, notRecorded)
	s.WantOnlyLeaseWrites(s.Run(policy).Want(report.StatusAttention, notRecorded).Requests)

	// Labels that are left off are the first thing that a record does without.
	s.Run(s.Policy(checktest.GoldRule+"\nremember: {ignore: platform.example.com/*}")).Want(report.StatusClean).WantNotice(report.NoticeRecordTooLarge, "n1", "leaves off")
}
