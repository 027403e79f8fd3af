package nodemeta_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	identityChanged = "n1 metadata-lost manual identity-changed"
	renamed         = "n2 metadata-lost manual renamed"
	pendingText     = "nodemend.io/pending:NoSchedule"
)

var (
	pending     = []corev1.Taint{checktest.PendingTaint}
	sameMachine = lab.Node{Name: "n2", SystemUUID: checktest.BareNode.SystemUUID}
)

func stopReporting(s *checktest.Scene, name string) {
	s.Helper()
	s.Must(s.Cluster.EditNodeStatus(s.Context(), name, func(status *corev1.NodeStatus) {
		status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	}))
}

func TestAUUIDThatSeveralNodesShareProvesNothing(t *testing.T) {
	t.Parallel()
	for name, siblingLeaves := range map[string]bool{"beside its clone": false, "after its clone has left": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.ConfiguredNode, sameMachine)
			s.Enable(report.CheckNodeMetadata)
			s.Run().Want(report.StatusClean)
			stopReporting(s, "n1")
			s.Run().Want(report.StatusClean)
			s.DeleteNode("n1")
			s.Run().Want(report.StatusClean)
			if siblingLeaves {
				s.DeleteNode("n2")
				s.Run().Want(report.StatusClean)
			}
			s.Add(checktest.BareNode)
			s.Run().Want(report.StatusAttention, identityChanged)
		})
	}
}

func TestAReusedNameErasesNoRecord(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.ProviderID = "aws:///i-1" }))
	s.Reregister(lab.Node{Name: "n1", ProviderID: "aws:///i-2", SystemUUID: "other", Taints: pending})
	s.Run().Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil)
	s.WantOnlyLeaseWrites(s.Run().Want(report.StatusClean).Requests)
	s.Run("restore", "n1", "-o", "json").Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestThePendingTaintStaysWhileTheIdentityIsInDoubt(t *testing.T) {
	t.Parallel()
	for command, want := range map[string][]string{"restore": {checktest.EdgeTaint}, "forget": nil} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
			s.Reregister(lab.Node{Name: "n1", SystemUUID: "other", Taints: pending})
			s.Run().Want(report.StatusAttention, identityChanged, "n1 metadata-drift manual identity-changed")
			s.WantNode("n1", nil, pendingText)
			checktest.WantEqual(t, "exit", s.Command(command, "n1").Exit, job.ExitOK)
			s.Run()
			s.Run().Want(report.StatusClean)
			s.WantNode("n1", s.Node("n1").Labels, want...)
		})
	}
}

func TestTheSameMachineUnderANewName(t *testing.T) {
	t.Parallel()
	for name, leave := range map[string]func(*checktest.Scene, string){"the old Node is gone": (*checktest.Scene).DeleteNode, "it lingers": stopReporting} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.NewWithRecordedNode(t, checktest.BareNode)
			s.Enable(report.CheckNodeMetadata)
			write(s, "kubectl", "label anything.cattle.io/rack", "taint edge")
			write(s, "acme-operator", "label acme.example/ready")
			s.Run().Want(report.StatusClean)
			leave(s, "n1")
			s.Add(checktest.With(sameMachine, func(n *lab.Node) { n.Taints = pending }))
			for range 2 {
				r := s.Run().Want(report.StatusAttention, renamed, "n2 metadata-drift manual renamed")
				s.WantText(r.Findings[0].Hint, "nodemend restore n2 --from n1")
			}
			s.Run("restore", "n2", "-o", "json").WantExit(job.ExitDrift).WantNotice(report.NoticeNothingToRestore, "--from n1")
			checktest.WantEqual(t, "writes of a dry run", s.Command("restore", "n2", "--from", "n1", "--dry-run").Requests.Writes(), nil)
			s.WantNode("n2", nil, pendingText)

			r := s.Run("restore", "n2", "--from", "n1", "-o", "json").Want(report.StatusRepaired, "n2 metadata-lost fixed")
			r.WantNotice(report.NoticeNotRestored, "acme.example/ready")
			s.WantNode("n2", checktest.Labels{"anything.cattle.io/rack": "x"}, "edge=x:NoSchedule")
			s.Run().Want(report.StatusClean)

			// The keys have moved, with their writers.
			s.Reregister(sameMachine)
			s.Run().Want(report.StatusRepaired, "n2 metadata-lost fixed")
			s.WantNode("n2", checktest.Labels{"anything.cattle.io/rack": "x"}, "edge=x:NoSchedule")
		})
	}
}

func TestRestoreFromMovesTheRecordAndRefusesALivingNode(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.Add(lab.Node{Name: "n2", SystemUUID: "a-new-motherboard"})
	s.Run("restore", "n2", "--from", "n1", "-o", "json").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, "kubectl delete node n1")
	s.WantText(s.Command("history", "n2").Stdout, "first-seen")
	s.Run("restore", "n2", "--from", "n11", "-o", "json").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, `did you mean "n1"`)
	s.DeleteNode("n1")
	s.Command("pause")
	s.Run("restore", "n2", "--from", "n1", "-o", "json").WantExit(job.ExitDrift)
	s.Command("resume")
	s.Run("restore", "n2", "--from", "n1", "-o", "json").Want(report.StatusRepaired, "n2 metadata-lost fixed")
	s.Add(checktest.BareNode)
	s.Run().Want(report.StatusClean)
}

func TestARestoreWithNothingToRestoreSaysWhy(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	out := s.Command("restore", "n1")
	checktest.WantEqual(t, "exit", out.Exit, job.ExitOK)
	s.WantText(out.Stdout, "nothing is restored to node n1", "--at")
}

func TestOneWrongReadingOfTheClockCostsARebuiltNodeNothing(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.DeleteNode("n1")
	s.Run().Want(report.StatusClean)
	s.Add(checktest.With(checktest.BareNode, func(n *lab.Node) { n.Taints = pending }))
	s.Advance(40 * 24 * time.Hour)
	s.Run().Want(report.StatusPending, "n1 metadata-drift deferred waiting")
	s.Advance(-40 * 24 * time.Hour)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestAnOldNodeThatIsStillReadyIsNoClone(t *testing.T) {
	t.Parallel()
	for overlap, want := range map[time.Duration][]string{30 * time.Second: {renamed}, 5 * time.Minute: nil} {
		s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
		s.Enable(report.CheckNodeMetadata)
		s.Add(sameMachine)
		s.Run().Want(report.StatusClean)
		s.Advance(overlap)
		s.Run().Want(report.StatusClean)
		stopReporting(s, "n1")
		if want == nil {
			s.Run().Want(report.StatusClean)
		} else {
			s.Run().Want(report.StatusAttention, want...)
		}
	}
}

func TestFromAndAtBringNoKeysOfAnEarlierMachine(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1")
	s.Advance(3 * time.Hour)
	s.Reregister(lab.Node{Name: "n1", SystemUUID: "second", Labels: checktest.Labels{"own": "x", "team": "a"}})
	for range 2 { // before and after a run has seen the second machine
		askToRestore(s, "n1", "--at=2h").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, "another machine")
	}
	s.Advance(3 * time.Hour)
	labelAs(s, "kubectl-label", "n1", `{"own": null}`)
	s.Run().Want(report.StatusAttention, identityChanged)
	askToRestore(s, "n1", "--at=2h")
	s.WantNode("n1", checktest.Labels{"own": "x", "team": "a"})

	s.DeleteNode("n1")
	s.Add(lab.Node{Name: "n2", SystemUUID: "second"})
	checktest.WantEqual(t, "keys offered", len(s.Run().Want(report.StatusAttention, renamed).Findings[0].Changes), 2)
	askToRestore(s, "n2", "--from=n1", "--key=own").Want(report.StatusRepaired, "n2 metadata-lost fixed")
	s.WantNode("n2", checktest.Labels{"own": "x"})
	for range 2 {
		askToRestore(s, "n2", "--from=n1").WantExit(job.ExitOK)
		s.WantNode("n2", checktest.Labels{"own": "x", "team": "a"})
	}

	s.Add(bareMachine("n1"))
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", goldInRack)
}
