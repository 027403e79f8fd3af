package explain_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func withOnly(labels checktest.Labels) func(*corev1.Pod) {
	return func(pod *corev1.Pod) { pod.Labels = labels }
}

func TestAPodsVerdictIsThatOfAPlan(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("ds"), 2)...)
	s.Add(lab.Pod{Name: "bare", Node: "n1", IPs: oldIP},
		lab.Pod{Name: "loose", Node: "n1", IPs: oldIP, Owner: lab.DaemonSet("loose"), Unlabelled: true},
		lab.Pod{Name: "right", Node: "n1", IPs: []string{"10.0.1.1"}, Owner: lab.DaemonSet("right"), DownwardEnv: readsHost})

	findings := s.Run("--dry-run", "--checks=pod-ip").Findings
	checktest.WantEqual(t, "findings", len(findings), 3)
	for _, f := range findings {
		want := explain.Verdict{Acts: f.Outcome == report.OutcomePlanned, Code: f.Code, Outcome: f.Outcome, Reason: f.Reason, Message: f.Message, Hint: f.Hint}
		checktest.WantEqual(t, f.Name, ask[explain.Pod](s, "pod/default/"+f.Name).Verdict, want)
	}
	s.WantText(text(s, "pod/default/right"), "not-stale", "reads status.hostIP; it could have taken 10.0.1.1")
	s.WantText(text(s, "pod/default/loose", "--checks=pod-ip"), "not-selected", "although it holds 10.0.0.1", "workloads:")
	loose := ask[explain.Pod](s, "pod/default/loose")
	checktest.WantEqual(t, "code", loose.Verdict.Code, report.CodeUnselectedStalePod)
	checktest.WantEqual(t, "the overview's entries", ask[explain.Overview](s).Entries, []string{loose.Entry})
	s.WantText(loose.Verdict.Hint, loose.Entry)
	s.WantText(text(s, "pod/default/ds-1", "--checks=node-metadata"), "check-off")
	s.WantText(text(s, "pod/default/ds-1", "--nodes=n2"), "out-of-scope")

	s.Run("--timeout=6s")
	s.WantText(text(s, "pod/default/ds-2"), "pod on n1 was removed", "max-unavailable")
	s.Command("pause", "--nodes=n2", "--kubeconfig", s.Cluster.AdminKubeconfig)
	s.WantText(text(s, "pod/default/ds-2"), "paused on n2", "deferred (paused)")
	s.Command("pause", "--kubeconfig", s.Cluster.AdminKubeconfig)
	s.WantText(text(s, "pod/default/ds-2"), "Paused:", "deferred (paused)")
}

func fates(node explain.Node) map[string]nodemeta.Fate {
	all := map[string]nodemeta.Fate{}
	for _, key := range node.Keys {
		all[key.Key.Name] = key.Fate
	}
	return all
}

func TestTheFatesOfANodesKeysComeTrue(t *testing.T) {
	t.Parallel()
	node := checktest.With(checktest.ConfiguredNode, func(n *lab.Node) {
		n.Internal = oldIP
		n.Labels = checktest.Labels{"rack": "r1", "scratch": "x", "kubernetes.io/hostname": "n1"}
		n.Registered.Annotations = checktest.Labels{"token": "hunter2"}
		n.Annotations = checktest.Labels{"note": "a\x1b[2J\u009bb"}
	})
	s := checktest.New(t, node)
	policy := s.Policy(checktest.GoldRule + "\nremember: {annotations: [note], ignore: [scratch]}")
	s.WantText(text(s, "node/n1", policy), "once a run has recorded it", "label tier=gold", "(missing)")
	checktest.WantEqual(t, "a key that the node lacks", fates(ask[explain.Node](s, "node/n1", policy))["tier"], nodemeta.FateDeclared)
	for _, nameless := range []string{"node/", "node", "pod/default/", ""} {
		out := s.Command("explain", nameless)
		checktest.WantEqual(t, "the exit code of "+nameless, out.Exit, job.ExitBadInput)
		checktest.WantEqual(t, "the output of "+nameless, out.Stdout, "")
		s.WantText(out.Stderr, "node/NAME")
	}
	s.Run(policy)
	s.Must(s.Cluster.SetAddresses(t.Context(), "n1", newIP...))
	s.Run(policy)

	got := fates(ask[explain.Node](s, "node/n1", policy))
	for name, want := range map[string]nodemeta.Fate{
		"rack": nodemeta.FateRestored, "dedicated": nodemeta.FateRestored, "note": nodemeta.FateRestored, "tier": nodemeta.FateDeclared,
		"scratch": nodemeta.FateLost, "token": nodemeta.FateLost, "kubernetes.io/hostname": nodemeta.FateRewritten,
	} {
		checktest.WantEqual(t, name, got[name], want)
	}
	page := text(s, "node/n1", policy)
	s.WantText(page, "from 10.0.0.1 to 10.0.0.2", "main/#", "remember.ignore matches it")
	if both := page + text(s, "node/n1", policy, "-o", "json"); strings.Contains(both, "hunter2") || strings.ContainsAny(both, "\x1b\u009b") {
		t.Errorf("a value that is not remembered, or a control character, in %q", both)
	}
	checktest.WantEqual(t, "lost keys", ask[explain.Overview](s, policy).Keys.ByFate[nodemeta.FateLost], 2)

	s.Reregister(checktest.BareNode)
	s.Run(policy)
	s.WantNode("n1", checktest.Labels{"rack": "r1", "tier": "gold"}, checktest.EdgeTaint)
}

func TestKeysWaitOnAMachineThatWouldNotBeKnownAgain(t *testing.T) {
	t.Parallel()
	blank := lab.Node{Name: "blank", SystemUUID: "00000000-0000-0000-0000-000000000000", Labels: checktest.RackLabel}
	s := checktest.New(t, blank, checktest.ConfiguredNode, lab.Node{Name: "clone", SystemUUID: "machine-1"})
	s.Run()
	for name, words := range map[string]string{"blank": "a placeholder", "n1": "shared with clone"} {
		checktest.WantEqual(t, name, fates(ask[explain.Node](s, "node/"+name))["rack"], nodemeta.FateWaits)
		s.WantText(text(s, "node/"+name), words, "identity: name")
	}
	blank.Labels = nil
	s.Reregister(blank)
	s.WantText(text(s, "node/blank"), "has 1 key on record", "identity-changed", "The node has no label")
}
