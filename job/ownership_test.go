package job

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func labelled(labels labelMap) lab.Node { return with(bare, func(n *lab.Node) { n.Labels = labels }) }

func TestAKeyThatLeavesThePolicyGoesBack(t *testing.T) {
	s := newScene(t, labelled(labelMap{"hand": "set", "was": "before", "same": "v"}))
	s.run(s.policy(`[{nodes: [n1], labels: {ours: v, was: v, same: v, edited: v}, taints: "gpu:NoSchedule", unschedulable: true}]`)).want(repaired, driftFixed)
	s.editNode("n1", func(n *corev1.Node) { n.Labels["edited"] = "by-hand" })
	s.run(s.policy("[]")).want(repaired, driftFixed)
	s.wantNode("n1", labelMap{"hand": "set", "was": "before", "same": "v", "edited": "by-hand"})
	wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, false)
	s.wantOnlyLeaseWrites(s.run(s.policy("[]")).want(clean).requests)
}

func TestOwnershipSurvivesARebuild(t *testing.T) {
	for name, loaded := range map[string]bool{"with the policy": true, "without it": false} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, labelled(labelMap{"was": "before"}))
			policy := s.policy(`[{nodes: [n1], labels: {ours: v, was: v}}]`)
			s.run(policy).want(repaired, driftFixed)
			if s.reregister(bare); loaded {
				s.run(policy).want(repaired, driftFixed)
			} else {
				s.run().want(repaired, lostFixed)
			}
			s.wantNode("n1", labelMap{"ours": "v", "was": "v"})
			s.run(s.policy("[]")).want(repaired, driftFixed)
			s.wantNode("n1", labelMap{"was": "before"})
		})
	}
}

func TestATrialCannotStripAnotherPolicy(t *testing.T) {
	s := newScene(t, bare)
	s.run(s.policy(`[{nodes: [n1], labels: {a: prod, b: prod}}]`)).want(repaired, driftFixed)
	s.run(s.namedPolicy("trial", `[{nodes: [n1], labels: {b: trial, c: trial}, exclusive: "*"}]`)).want(repaired, driftFixed)
	s.wantNode("n1", labelMap{"a": "prod", "b": "trial", "c": "trial"})
	s.run(s.namedPolicy("trial", "[]")).want(repaired, driftFixed)
	s.wantNode("n1", labelMap{"a": "prod", "b": "prod"})
	s.run(s.policy("[]")).want(repaired, driftFixed)
	s.wantNode("n1", nil)
}

func TestSeveralPoliciesWorkTogether(t *testing.T) {
	s := newScene(t, bare)
	both := func(first, second string) string {
		return "--policy=" + s.file("both.yaml", policyText("first", first)+"---\n"+policyText("second", second))
	}
	s.run(both(goldRule, taintRule)).want(repaired, driftFixed)
	s.run(both("[]", goldRule)).want(repaired, driftFixed) // the label moves to the second, and stays
	s.wantNode("n1", labelMap{"tier": "gold"})
	s.run(s.namedPolicy("first", "[]")).want(clean)
	s.run(s.namedPolicy("second", "[]")).want(repaired, driftFixed)
	s.wantNode("n1", nil)
}

func TestExclusiveSparesSystemKeys(t *testing.T) {
	system := labelMap{"kubernetes.io/os": "linux", "jovik31.dev.tenantcni.amber": "Enabled", "nodemend.io/skip": "false"}
	s := newScene(t, with(furnished, func(n *lab.Node) { n.Labels, n.Cordoned = system, true }))
	s.editNode("n1", func(n *corev1.Node) { n.Labels["stray"] = "x" })
	s.run(s.policy(`[{nodes: [n1], labels: {tier: gold}, exclusive: ["*"]}]`)).want(repaired, driftFixed)
	s.run(s.policy("[]")).want(repaired, driftFixed) // what exclusive removed does not return
	s.wantNode("n1", system)
	wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, true)
}

func TestAOnceRuleHasOneTurnOnEachNode(t *testing.T) {
	s := newScene(t, bare)
	policy := s.policy(`[{nodes: [n1], taints: "startup:NoSchedule", once: true}]`)
	s.run(policy).want(repaired, driftFixed)
	s.editNode("n1", func(n *corev1.Node) { n.Spec.Taints = nil })
	s.run(policy).want(clean)
	s.reregister(bare)
	s.run(policy).want(repaired, driftFixed)
	s.wantNode("n1", nil, "startup:NoSchedule")
}

func TestOnlyOurOwnCordonIsUndone(t *testing.T) {
	s := newScene(t, bare)
	cordon, uncordon := s.policy(`[{nodes: [n1], unschedulable: true}]`), s.policy(`[{nodes: [n1], unschedulable: false}]`)
	s.run(cordon).want(repaired, driftFixed)
	s.run(uncordon).want(repaired, driftFixed)
	wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, false)

	s.run(cordon).want(repaired, driftFixed)
	s.editNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	s.run().want(clean)
	s.editNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = true }) // a drain
	s.run(uncordon).want(clean)
}

func TestMetisFileAsItIs(t *testing.T) {
	s := newScene(t, labelled(labelMap{"other": "kept"}))
	policy := "--policy=" + s.file("desired.json",
		`{"n1": {"node": "n1", "hostname": "n1", "captured_at": "2026-05-05T08:00:00Z", "labels": {"board": ""}, "taints": ["dedicated=edge:NoSchedule"], "unschedulable": true}}`)
	s.run(policy).want(repaired, driftFixed)
	s.wantNode("n1", labelMap{"board": "", "other": "kept"}, edgeTaint)
	wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, true)
	s.editNode("n1", func(n *corev1.Node) { n.Spec.Unschedulable = false })
	s.run(policy).want(clean)
}

func TestThePendingTaintWaitsForAPolicyThatOthersLoad(t *testing.T) {
	s := newScene(t, bare)
	s.run(s.policy(taintRule)).want(repaired, driftFixed)
	s.add(lab.Node{Name: "n2", Taints: []corev1.Taint{pendingTaint}})
	s.run().want(pending, "n2 metadata-drift deferred waiting")
	s.advance(61 * time.Minute)
	s.run().want(repaired, "n2 metadata-drift fixed")
	s.wantNode("n2", nil)
}

func TestAFightEndsAsContested(t *testing.T) {
	s := newScene(t, labelled(labelMap{"tier": "tin"})) // the server tracks managers only on an object that has some
	policy := s.policy(goldRule)
	undo := func() {
		_, err := server.Admin.CoreV1().Nodes().Patch(s.ctx, "n1", types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"tier":"tin"}}}`), metav1.PatchOptions{FieldManager: "rival-operator"})
		s.must(err)
	}
	for range 5 {
		s.run(policy).want(repaired, driftFixed)
		undo()
	}
	r := s.run(s.policy(`[{nodes: ["*"], labels: {tier: gold, other: x}}]`)).want(attention, driftFixed, "n1 metadata-drift manual contested")
	s.wantText(r.stdout, "rival-operator")
	s.wantNode("n1", labelMap{"tier": "tin", "other": "x"})
	s.advance(61 * time.Minute)
	s.run(policy).want(repaired, driftFixed)

	s.advance(61 * time.Minute) // forgetting old fixes is no reason to write
	s.wantOnlyLeaseWrites(s.run(policy).want(clean).requests)
}

func TestTheBrakeHolds(t *testing.T) {
	const rules = `[{nodes: ["*"], labels: {tier: gold}, taints: "gpu:NoExecute"}]`
	for _, release := range []string{"command", "setting", "off"} {
		t.Run(release, func(t *testing.T) {
			s := newScene(t, bareNodes(4)...)
			policy := s.policy(rules)
			// All four count, although this run may fix only one.
			r := s.run(policy, "--nodes=n1").want(attention, driftFixed, "n1 metadata-drift manual brake")
			s.wantText(r.stdout, "nodemend approve "+r.PolicyDigest)
			s.add(lab.Node{Name: "new", Taints: []corev1.Taint{pendingTaint}})
			wantEqual(t, "counts", s.run(policy).Counts, report.Counts{Found: 9, Fixed: 4, Manual: 5})
			s.wantNode("n1", labelMap{"tier": "gold"})
			s.wantNode("new", labelMap{"tier": "gold"}, "nodemend.io/pending:NoSchedule")

			var flags []string
			switch release {
			case "command":
				wantEqual(t, "exit", s.command("approve", r.PolicyDigest).exit, ExitOK)
			case "setting":
				flags = []string{"--approve", r.PolicyDigest}
			default:
				flags = []string{"--brake=off"}
			}
			wantEqual(t, "fixed", s.run(append(flags, policy, "--max-fixes=1")...).Counts.Fixed, 1)
			// The approval is stored, and covers the same rules in another layout.
			wantEqual(t, "counts", s.run(s.policy(strings.ReplaceAll(rules, ", ", ",\n    "))).Counts, report.Counts{Found: 4, Fixed: 4})
			s.wantNode("new", labelMap{"tier": "gold"}, "gpu:NoExecute")
			wantEqual(t, "counts on retiring", s.run(s.policy("[]")).Counts, report.Counts{Found: 5, Manual: 5})
		})
	}
}

func TestADigestAtTheLimitIsAcceptedForLaterNodes(t *testing.T) {
	s := newScene(t, bareNodes(3)...)
	policy := s.policy(taintRule)
	wantEqual(t, "fixed", s.run(policy).Counts.Fixed, 3)
	for i := range 5 {
		s.add(lab.Node{Name: fmt.Sprint("later", i)})
	}
	wantEqual(t, "counts", s.run(policy).Counts, report.Counts{Found: 5, Fixed: 5})
}

func TestARestoreGoesOnUnderTheBrake(t *testing.T) {
	s := recordedScene(t, furnished)
	s.reregister(bare)
	s.run(s.policy(`[{nodes: [n1], exclusive: "*"}]`), "--brake=0").want(attention, lostFixed, "n1 metadata-drift manual brake")
	s.wantNode("n1", rackLabel, edgeTaint)
}
