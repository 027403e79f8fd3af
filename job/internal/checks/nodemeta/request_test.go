package nodemeta_test

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func askToRestore(s *checktest.Scene, args ...string) checktest.Result {
	s.Helper()
	return s.Run(append([]string{"restore", "--output=json"}, args...)...)
}

func TestARestoreOfSomeKeysOnSomeNodes(t *testing.T) {
	t.Parallel()
	names := []string{"a1", "a2", "b1", "c1"}
	s := recordedMachines(t, names...)
	s.Enable(report.CheckNodeMetadata)
	s.Advance(3 * time.Hour)
	for _, name := range names {
		labelAs(s, "kubectl-label", name, `{"tier": null, "rack": null}`)
	}
	s.Add(bareMachine("a3"))
	s.Run().Want(report.StatusClean)

	askToRestore(s, "a*", "z*", "--at=2h").WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, `"z*" matches no node`)
	askToRestore(s, "a*", "--at=9h").WantExit(job.ExitBadInput)
	askToRestore(s, "c*", "--at=2h", "--key=nosuch").Want(report.StatusClean).WantNotice(report.NoticeNothingToRestore)
	r := askToRestore(s, "a*", "b1", "--at=2h", "--key=r?ck", "--key=other")
	r.Want(report.StatusRepaired, "a1 metadata-lost fixed", "a2 metadata-lost fixed", "b1 metadata-lost fixed").WantNotice(report.NoticeNothingToRestore, "a3")
	s.WantNode("a2", checktest.Labels{"rack": "r1"})
	s.WantNode("c1", nil)
}

func TestKeysThatAreNotChosenGoOnWaiting(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1", "n2")
	s.Reregister(lab.Node{Name: "n1", SystemUUID: "another"})
	s.Reregister(checktest.With(bareMachine("n2"), func(n *lab.Node) { n.Taints = pending }))
	askToRestore(s, "n*", "--key=rack").WantExit(job.ExitDrift)
	s.WantNode("n1", nil) // a glob vouches for no machine
	s.WantNode("n2", checktest.Labels{"rack": "r1"}, pendingText)
	askToRestore(s, "n1", "--key=rack").WantExit(job.ExitDrift)
	s.WantNode("n1", checktest.Labels{"rack": "r1"})

	s.Run().Want(report.StatusAttention, identityChanged, "n2 metadata-lost fixed")
	askToRestore(s, "n1").Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", goldInRack)
	s.WantNode("n2", goldInRack)
}

func TestASelectorSeesTheLabelsThatARebuildLost(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1", "n2")
	labelAs(s, "kubectl-label", "n2", `{"tier": "tin"}`)
	s.Run()
	for _, name := range []string{"n1", "n2"} {
		s.Reregister(checktest.With(bareMachine(name), func(n *lab.Node) { n.Taints = pending }))
	}
	r := s.Run("--node-selector=tier=gold", "--checks=node-metadata").Want(report.StatusRepaired, checktest.LostFixed)
	checktest.WantEqual(t, "warnings", r.Warnings, nil)
	s.WantNode("n1", goldInRack)
	s.WantNode("n2", nil, pendingText)
}

func TestWhateverStopsTheFixesStillRecords(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"NODES":           {"--nodes=other"},
		"NODE_SELECTOR":   {"--node-selector=pool=other"},
		"another restore": {"restore", "other"},
		"a mistyped one":  {"restore", "nosuch"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := recordedMachines(t, "n1", "n2", "other")
			policy := s.Policy("[{nodes: n2, labels: {tier: declared}}]")
			labelAs(s, "acme-operator", "n2", `{"acme.example/ready": "true"}`)
			s.Run(policy).Want(report.StatusRepaired, "n2 metadata-drift fixed")

			labelAs(s, "kubectl-label", "n1", `{"team": "a"}`)
			s.Reregister(checktest.With(bareMachine("n2"), func(n *lab.Node) { n.Taints = pending }))
			for range 3 { // for longer than keepFor
				checktest.WantEqual(t, "patches", s.Command(args...).Requests.Writes().On("nodes"), nil)
				s.Advance(40 * oneDay)
			}

			s.Reregister(bareMachine("n1"))
			s.WantText(notRestored(s.Run(policy)), "acme.example/ready")
			s.WantNode("n1", checktest.Labels{"tier": "gold", "rack": "r1", "team": "a"})
			s.WantNode("n2", checktest.Labels{"tier": "declared", "rack": "r1"})
			s.Run(s.Policy("[]"), "--brake=off")
			s.WantNode("n2", goldInRack)
		})
	}
}

func TestARebuildOutlastsAPauseLongerThanKeepFor(t *testing.T) {
	t.Parallel()
	s := recordedMachines(t, "n1")
	s.Enable(report.CheckNodeMetadata)
	s.Command("pause", "--for=2400h")
	s.Reregister(bareMachine("n1"))
	for range 3 {
		s.Run().Want(report.StatusPending, "n1 metadata-lost deferred paused")
		s.Advance(31 * oneDay)
	}
	s.Command("resume")
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", goldInRack)
}

func TestDaysOfABadPolicyLoseNothing(t *testing.T) {
	t.Parallel()
	noted := checktest.With(bareMachine("n1"), func(n *lab.Node) { n.Labels, n.Annotations = goldInRack, checktest.Labels{"note": "kept"} })
	s := checktest.New(t, noted, bareMachine("n2"), bareMachine("n3"), bareMachine("n4"))
	s.Enable(report.CheckNodeMetadata)
	const remember = "\nremember: {annotations: note, keepFor: 48h}"
	good := s.Policy(`[{nodes: "*", labels: {tier: declared}, taints: ["edge=x:NoSchedule"]}]` + remember)
	checktest.WantEqual(t, "fixed", s.Run(good, "--brake=off").Counts.Fixed, 4)

	bad := s.Policy(`[{nodez: "*"}]`)
	labelAs(s, "kubectl-label", "n1", `{"team": "a"}`)
	s.Run(bad).WantExit(job.ExitBadInput)
	for _, name := range []string{"n1", "n2", "n3", "n4"} {
		s.Reregister(checktest.With(bareMachine(name), func(n *lab.Node) { n.Taints = pending }))
	}
	for range 4 {
		checktest.WantEqual(t, "patches", s.Run(bad).WantExit(job.ExitBadInput).Requests.Writes().On("nodes"), nil)
		s.Advance(3 * oneDay)
	}

	checktest.WantEqual(t, "held by the brake", s.Run(good).Counts.Manual, 0)
	s.WantNode("n1", checktest.Labels{"tier": "declared", "rack": "r1", "team": "a"}, "edge=x:NoSchedule")
	checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, noted.Annotations)
	s.Run(s.Policy("[]"+remember), "--brake=off")
	s.WantNode("n1", checktest.Labels{"tier": "gold", "rack": "r1", "team": "a"})
}
