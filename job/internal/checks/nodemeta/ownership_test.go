package nodemeta_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func labelled(labels checktest.Labels) lab.Node {
	return checktest.With(checktest.BareNode, func(n *lab.Node) { n.Labels = labels })
}

func TestAKeyThatLeavesThePolicyGoesBack(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, labelled(checktest.Labels{"hand": "set", "was": "before", "same": "v"})))
	s.Run(s.Policy(`[{nodes: [n1], labels: {ours: v, was: v, same: v, edited: v}, taints: "gpu:NoSchedule", unschedulable: true}]`)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.EditNode("n1", func(n *corev1.Node) { n.Labels["edited"] = "by-hand" })
	s.Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"hand": "set", "was": "before", "same": "v", "edited": "by-hand"})
	checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, false)
	s.WantOnlyLeaseWrites(s.Run(s.Policy("[]")).Want(report.StatusClean).Requests)
}

func TestOwnershipSurvivesARebuild(t *testing.T) {
	t.Parallel()
	for name, loaded := range map[string]bool{"with the policy": true, "without it": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, labelled(checktest.Labels{"was": "before"}))
			policy := s.Policy(`[{nodes: [n1], labels: {ours: v, was: v}}]`)
			s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
			if s.Reregister(checktest.BareNode); loaded {
				s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
			} else {
				s.Run().Want(report.StatusRepaired, checktest.LostFixed)
			}
			s.WantNode("n1", checktest.Labels{"ours": "v", "was": "v"})
			s.Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
			s.WantNode("n1", checktest.Labels{"was": "before"})
		})
	}
}

func TestATrialCannotStripAnotherPolicy(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	s.Run(s.Policy(`[{nodes: [n1], labels: {a: prod, b: prod}}]`)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run(s.NamedPolicy("trial", `[{nodes: [n1], labels: {b: trial, c: trial}, exclusive: "*"}]`)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"a": "prod", "b": "trial", "c": "trial"})
	s.Run(s.NamedPolicy("trial", "[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"a": "prod", "b": "prod"})
	s.Run(s.Policy("[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil)
}

func TestSeveralPoliciesWorkTogether(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, checktest.BareNode))
	both := func(first, second string) string {
		return "--policy=" + s.WriteFile("both.yaml", checktest.PolicyText("first", first)+"---\n"+checktest.PolicyText("second", second))
	}
	s.Run(both(checktest.GoldRule, checktest.TaintRule)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run(both("[]", checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed) // the label moves to the second, and stays
	s.WantNode("n1", checktest.Labels{"tier": "gold"})
	s.Run(s.NamedPolicy("first", "[]")).Want(report.StatusClean)
	s.Run(s.NamedPolicy("second", "[]")).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil)
}

func TestExclusiveSparesSystemKeys(t *testing.T) {
	t.Parallel()
	system := checktest.Labels{"kubernetes.io/os": "linux", "jovik31.dev.tenantcni.amber": "Enabled", "nodemend.io/skip": "false"}
	s := checktest.New(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.Labels, n.Cordoned = system, true }))
	s.EditNode("n1", func(n *corev1.Node) { n.Labels["stray"] = "x" })
	s.Run(s.Policy(`[{nodes: [n1], labels: {tier: gold}, exclusive: ["*"]}]`)).Want(report.StatusRepaired, checktest.DriftFixed)
	system["tier"] = "gold"
	s.WantNode("n1", system)
	checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, true)
}

func TestAOnceRuleHasOneTurnOnEachNode(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, checktest.BareNode))
	policy := s.Policy(`[{nodes: [n1], taints: "startup:NoSchedule", once: true}]`)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Taints = nil })
	s.Run(policy).Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil, "startup:NoSchedule")
}

func TestOnlyOurOwnCordonIsUndone(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, checktest.BareNode))
	cordon, uncordon := s.Policy(`[{nodes: [n1], unschedulable: true}]`), s.Policy(`[{nodes: [n1], unschedulable: false}]`)
	s.Run(cordon).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run(uncordon).Want(report.StatusRepaired, checktest.DriftFixed)
	checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, false)

	s.Run(cordon).Want(report.StatusRepaired, checktest.DriftFixed)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	s.Run().Want(report.StatusClean)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = true }) // a drain
	s.Run(uncordon).Want(report.StatusClean)
}

func TestMetisFileAsItIs(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, labelled(checktest.Labels{"other": "kept"})))
	policy := "--policy=" + s.WriteFile("desired.json",
		`{"n1": {"node": "n1", "hostname": "n1", "captured_at": "2026-05-05T08:00:00Z", "labels": {"board": ""}, "taints": ["dedicated=edge:NoSchedule"], "unschedulable": true}}`)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", checktest.Labels{"board": "", "other": "kept"}, checktest.EdgeTaint)
	checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, true)
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	s.Run(policy).Want(report.StatusClean)
}

func TestThePendingTaintWaitsForAPolicyThatOthersLoad(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, checktest.BareNode))
	s.Enable(report.CheckNodeMetadata)
	s.Run(s.Policy(checktest.TaintRule)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.Add(lab.Node{Name: "n2", Taints: []corev1.Taint{checktest.PendingTaint}})
	s.Run().Want(report.StatusPending, "n2 metadata-drift deferred waiting")
	s.Advance(61 * time.Minute)
	s.Run().Want(report.StatusRepaired, "n2 metadata-drift fixed")
	s.WantNode("n2", nil)
}

func TestAFightEndsAsContested(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, labelled(checktest.Labels{"tier": "tin"})) // the server tracks managers only on an object that has some
	policy := s.Policy(checktest.GoldRule)
	s.Enable(report.CheckNodeMetadata)
	undo := func() {
		_, err := s.Cluster.Admin.CoreV1().Nodes().Patch(s.Context(), "n1", types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"tier":"tin"}}}`), metav1.PatchOptions{FieldManager: "rival-operator"})
		s.Must(err)
	}
	for range 5 {
		s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
		undo()
	}
	r := s.Run(s.Policy(`[{nodes: ["*"], labels: {tier: gold, other: x}}]`)).Want(report.StatusAttention, checktest.DriftFixed, "n1 metadata-drift manual contested")
	s.WantText(r.Stdout, "rival-operator")
	s.WantNode("n1", checktest.Labels{"tier": "tin", "other": "x"})
	s.Advance(61 * time.Minute)
	s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)

	s.Advance(61 * time.Minute) // forgetting old fixes is no reason to write
	s.WantOnlyLeaseWrites(s.Run(policy).Want(report.StatusClean).Requests)
}

func TestTheBrakeHolds(t *testing.T) {
	t.Parallel()
	const rules = `[{nodes: ["*"], labels: {tier: gold}, taints: "gpu:NoExecute"}]`
	for _, release := range []string{"command", "setting", "off"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.BareNodes(4)...)
			policy := s.Policy(rules)
			// All four count, although this run may fix only one.
			r := s.Run(policy, "--nodes=n1").Want(report.StatusAttention, brakedN1)
			s.WantText(r.Stdout, "nodemend approve "+r.PolicyDigest)
			s.Add(lab.Node{Name: "new", Taints: []corev1.Taint{checktest.PendingTaint}})
			checktest.WantEqual(t, "counts", s.Run(policy).Counts, report.Counts{Found: 5, Manual: 5})
			s.WantNode("n1", nil)
			s.WantNode("new", nil, "nodemend.io/pending:NoSchedule")

			var flags []string
			switch release {
			case "command":
				checktest.WantEqual(t, "exit", s.Command("approve", r.PolicyDigest).Exit, job.ExitOK)
			case "setting":
				flags = []string{"--approve", r.PolicyDigest}
			default:
				flags = []string{"--brake=off"}
			}
			checktest.WantEqual(t, "fixed", s.Run(append(flags, policy, "--max-fixes=1")...).Counts.Fixed, 1)
			// The approval is stored, and covers the same rules in another layout.
			checktest.WantEqual(t, "counts", s.Run(s.Policy(strings.ReplaceAll(rules, ", ", ",\n    "))).Counts, report.Counts{Found: 4, Fixed: 4})
			s.WantNode("new", checktest.Labels{"tier": "gold"}, "gpu:NoExecute")
			checktest.WantEqual(t, "counts on retiring", s.Run(s.Policy("[]")).Counts, report.Counts{Found: 5, Manual: 5})
		})
	}
}

func TestADigestAtTheLimitIsAcceptedForLaterNodes(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(3)...)
	s.Flags = append(s.Flags, "--brake=3")
	policy := s.Policy(checktest.TaintRule)
	checktest.WantEqual(t, "fixed", s.Run(policy).Counts.Fixed, 3)
	for i := range 5 {
		s.Add(lab.Node{Name: fmt.Sprint("later", i)})
	}
	checktest.WantEqual(t, "counts", s.Run(policy).Counts, report.Counts{Found: 5, Fixed: 5})
}
