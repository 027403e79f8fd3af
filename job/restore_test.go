package job

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	lostFixed = "n1 metadata-lost fixed"
	edgeTaint = "dedicated=edge:NoSchedule"
)

var (
	rackLabel = labelMap{"rack": "r1"}
	// bare is n1 as its kubelet registers it, and furnished as people have set it up.
	bare      = lab.Node{Name: "n1", SystemUUID: "machine-1"}
	furnished = with(bare, func(n *lab.Node) { n.Labels, n.Taints = rackLabel, []corev1.Taint{noSchedule("dedicated", "edge")} })
)

// recordedScene has had one run.
func recordedScene(t *testing.T, node lab.Node) *scene {
	t.Helper()
	s := newScene(t, node)
	s.run().wantExit(ExitOK)
	return s
}

func (s *scene) reregister(node lab.Node) {
	s.Helper()
	s.must(server.Reregister(s.ctx, node))
}

func (s *scene) deleteNode(name string) {
	s.Helper()
	s.must(server.Admin.CoreV1().Nodes().Delete(s.ctx, name, deleteNow))
}

func (s *scene) setLabels(name string, labels labelMap) {
	s.Helper()
	s.editNode(name, func(n *corev1.Node) { n.Labels = labels })
}

func (s *scene) remember(settings string) string { return s.policy("[]\nremember: " + settings) }

func TestARebuiltNodeGetsItsKeysBackOnce(t *testing.T) {
	s := recordedScene(t, furnished)
	s.deleteNode("n1")
	s.run().want(clean)
	s.add(bare)
	s.run("--dry-run").want(pending, "n1 metadata-lost planned")
	s.run().want(repaired, lostFixed)
	s.wantNode("n1", rackLabel, edgeTaint)
	s.wantOnlyLeaseWrites(s.run().want(clean).requests)

	s.setLabels("n1", nil)
	s.run().want(clean)
	s.reregister(bare)
	s.run().want(repaired, lostFixed)
	s.wantNode("n1", nil, edgeTaint)
}

func TestARecordIsRestoredOnlyToTheSameMachine(t *testing.T) {
	type identity struct{ provider, uuid string }
	for _, c := range []struct {
		name     string
		was, is  identity
		remember string
		status   report.Status
		want     []string
	}{
		{"same providerID", identity{"aws:///i-1", "a"}, identity{"aws:///i-1", "b"}, "{}", repaired, []string{lostFixed}},
		{"name reused by a cloud", identity{"aws:///i-1", "a"}, identity{"aws:///i-2", "a"}, "{}", clean, nil},
		{"same systemUUID", identity{"", "a"}, identity{"k3s://n1", "a"}, "{}", repaired, []string{lostFixed}},
		{"k3s, the same machine", identity{"k3s://n1", "a"}, identity{"k3s://n1", "a"}, "{}", repaired, []string{lostFixed}},
		{"k3s, another machine", identity{"k3s://n1", "a"}, identity{"k3s://n1", "b"}, "{}", attention, []string{"n1 metadata-lost manual identity-changed"}},
		{"RKE2, another machine", identity{"rke2://n1", "a"}, identity{"rke2://n1", "b"}, "{}", attention, []string{"n1 metadata-lost manual identity-changed"}},
		{"other systemUUID", identity{"", "a"}, identity{"", "b"}, "{}", attention, []string{"n1 metadata-lost manual identity-changed"}},
		{"no identity", identity{}, identity{}, "{}", attention, []string{"n1 metadata-lost manual identity-changed"}},
		{"by name", identity{"aws:///i-1", "a"}, identity{"aws:///i-2", "b"}, "{identity: name}", repaired, []string{lostFixed}},
		{"turned off", identity{"", "a"}, identity{"", "a"}, "{enabled: false}", clean, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t, with(furnished, func(n *lab.Node) { n.ProviderID, n.SystemUUID = c.was.provider, c.was.uuid }))
			policy := s.remember(c.remember)
			s.run(policy).want(clean)
			s.reregister(lab.Node{Name: "n1", ProviderID: c.is.provider, SystemUUID: c.is.uuid})
			if s.run(policy).want(c.status, c.want...); c.status == repaired {
				s.wantNode("n1", rackLabel, edgeTaint)
			} else {
				s.wantNode("n1", nil)
			}
		})
	}
}

func TestTheRestoreWaitsForTheCloudProvider(t *testing.T) {
	s := recordedScene(t, with(furnished, func(n *lab.Node) { n.ProviderID = "aws:///i-1" }))
	s.reregister(lab.Node{Name: "n1", Taints: []corev1.Taint{uninitialized, pendingTaint}})
	s.run().want(pending, "n1 metadata-lost deferred node-initializing", "n1 metadata-drift deferred node-initializing")
	s.editNode("n1", func(n *corev1.Node) { n.Spec.ProviderID, n.Spec.Taints = "aws:///i-1", []corev1.Taint{pendingTaint} })
	s.run().want(repaired, lostFixed)
	s.wantNode("n1", rackLabel, edgeTaint)
}

func TestRestoreAndForgetSettleAChangedIdentity(t *testing.T) {
	reflashed := lab.Node{Name: "n1", SystemUUID: "other"}
	s := recordedScene(t, furnished)
	s.reregister(reflashed)
	for range 2 {
		r := s.run().want(attention, "n1 metadata-lost manual identity-changed")
		s.wantText(r.Findings[0].Hint, "nodemend restore n1", "identity: name")
	}
	s.run("restore", "n1", "-o", "json").want(repaired, lostFixed).wantExit(ExitOK)
	s.wantNode("n1", rackLabel, edgeTaint)

	s.reregister(bare)
	s.run().want(attention, "n1 metadata-lost manual identity-changed")
	wantEqual(t, "writes of a dry forget", s.command("forget", "n1", "--dry-run").requests.Writes(), nil)
	wantEqual(t, "exit", s.command("forget", "n1").exit, ExitOK)
	s.run().want(clean)
	s.wantNode("n1", nil)
}

func TestAValueOnTheNewNodeBeatsTheRecordAndARuleBeatsBoth(t *testing.T) {
	s := recordedScene(t, with(bare, func(n *lab.Node) { n.Labels = labelMap{"a": "old", "b": "old", "c": "old", "pool": "x"} }))
	s.reregister(with(bare, func(n *lab.Node) { n.Labels = labelMap{"a": "new", "b": "new"} }))
	r := s.run(s.policy(`[{nodes: [n1], labels: {b: rule}}, {selector: pool=x, labels: {d: rule}}]`)).want(repaired, lostFixed, driftFixed)
	wantEqual(t, "patches", len(r.requests.Writes().On("nodes")), 1)
	s.wantNode("n1", labelMap{"a": "new", "b": "rule", "c": "old", "d": "rule", "pool": "x"})
}

func TestWhatIsRemembered(t *testing.T) {
	people := labelMap{"rack": "r1", "vendor.example/x": "1", "node-role.kubernetes.io/worker": "", "topology.kubernetes.io/zone": "a"}
	all := labelMap{
		"kubernetes.io/os": "linux", "node-role.kubernetes.io/control-plane": "", "svccontroller.k3s.cattle.io/enablelb": "true",
		"from-talos": "1", "nodemend.io/note": "x", "jovik31.dev.tenantcni.amber": "Enabled",
	}
	for key, value := range people {
		all[key] = value
	}
	annotations := labelMap{"example.com/rack": "r1", "other": "x", "talos.dev/owned-labels": `["from-talos"]`}
	drain := func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Spec.Taints = true, append(n.Spec.Taints, noSchedule("maintenance", ""))
	}

	for _, c := range []struct {
		remember            string
		labels, annotations labelMap
		taints              []string
		cordoned            bool
	}{
		{remember: "{}", labels: people, taints: []string{edgeTaint}},
		{
			remember:    `{annotations: "example.com/*", cordon: true, ignore: ["vendor.example/*", "node-role*", "topology*"], include: ["svccontroller.k3s.cattle.io/*"]}`,
			labels:      labelMap{"rack": "r1", "svccontroller.k3s.cattle.io/enablelb": "true"},
			annotations: labelMap{"example.com/rack": "r1"}, taints: []string{edgeTaint, "maintenance:NoSchedule"}, cordoned: true,
		},
	} {
		s := newScene(t, with(furnished, func(n *lab.Node) { n.Labels, n.Annotations = all, annotations }))
		policy := s.remember(c.remember)
		s.run(policy).want(clean)
		s.editNode("n1", drain)
		s.run(policy).want(clean)
		s.run().want(clean) // a run from a laptop must not narrow the record
		s.reregister(bare)
		s.run(policy).want(repaired, lostFixed)
		s.wantNode("n1", c.labels, c.taints...)
		wantEqual(t, "annotations", s.node("n1").Annotations, c.annotations)
		wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, c.cordoned)
	}
}

func TestTheRecordOutlastsAFailedRestore(t *testing.T) {
	s := recordedScene(t, furnished)
	s.reregister(bare)
	s.intercept(on(http.MethodPatch, "/n1", lab.Refuse(http.StatusForbidden)))
	s.run().want(failed, "n1 metadata-lost failed Forbidden")
	s.reregister(bare)
	s.run("--nodes=other").want(clean)
	s.intercept(nil)
	s.run().want(repaired, lostFixed)
	s.wantNode("n1", rackLabel, edgeTaint)
}

func TestADepartedRecordIsKeptForItsTime(t *testing.T) {
	for away, want := range map[time.Duration][]string{719 * time.Hour: {lostFixed}, 721 * time.Hour: nil} {
		s := recordedScene(t, furnished)
		s.deleteNode("n1")
		s.run().want(clean)
		s.advance(away)
		s.add(bare)
		wantEqual(t, "restores", s.run().Counts.Fixed, len(want))
	}
}

func TestAFailedListForgetsAndRemovesNothing(t *testing.T) {
	s := newScene(t, furnished, lab.Pod{Name: "bare", Node: "n1", IPs: []string{"10.0.0.1"}})
	s.must(server.SetAddresses(s.ctx, "n1", "10.0.0.2"))
	s.run(s.policy(goldRule)).want(attention, driftFixed, "bare stale-pod-ip manual no-owner")
	stored := s.ledgerData()
	s.intercept(on(http.MethodGet, "/nodes", lab.Refuse(http.StatusInternalServerError)))
	s.advance(800 * time.Hour)
	s.wantOnlyLeaseWrites(s.run(s.policy("[]")).want(failed).requests)
	wantEqual(t, "ledger", s.ledgerData(), stored)
}

func TestHugeAnnotationsCostOnlyTheirRecord(t *testing.T) {
	s := newScene(t, with(furnished, func(n *lab.Node) { n.Annotations = labelMap{"blob": strings.Repeat("x", 200_000)} }),
		lab.Node{Name: "n2", SystemUUID: "2", Annotations: labelMap{"blob": "small"}})
	policy := s.remember(`{annotations: blob}`)
	s.run(policy).want(clean).wantNotice(report.NoticeRecordTooLarge, "n1", "annotations")
	s.reregister(bare)
	s.reregister(lab.Node{Name: "n2", SystemUUID: "2"})
	s.run(policy).want(repaired, lostFixed, "n2 metadata-lost fixed")
	s.wantNode("n1", rackLabel, edgeTaint)
	wantEqual(t, "annotations of n2", s.node("n2").Annotations, labelMap{"blob": "small"})
}
