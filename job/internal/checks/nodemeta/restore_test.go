package nodemeta_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func setLabels(s *checktest.Scene, name string, labels checktest.Labels) {
	s.Helper()
	s.EditNode(name, func(n *corev1.Node) { n.Labels = labels })
}

func remember(s *checktest.Scene, settings string) string {
	return s.Policy("[]\nremember: " + settings)
}

func TestARebuiltNodeGetsItsKeysBackOnce(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.DeleteNode("n1")
	s.Run().Want(report.StatusClean)
	s.Add(checktest.BareNode)
	s.Run("--dry-run").Want(report.StatusPending, "n1 metadata-lost planned")
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
	s.WantOnlyLeaseWrites(s.Run().Want(report.StatusClean).Requests)

	setLabels(s, "n1", nil)
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", nil, checktest.EdgeTaint)
}

func TestARecordIsRestoredOnlyToTheSameMachine(t *testing.T) {
	t.Parallel()
	const placeholder = "03000200-0400-0500-0006-000700080009"
	type identity struct{ provider, uuid string }
	for _, c := range []struct {
		name     string
		was, is  identity
		remember string
		status   report.Status
		want     []string
	}{
		{"same providerID", identity{"aws:///i-1", "a"}, identity{"aws:///i-1", "b"}, "{}", report.StatusRepaired, []string{checktest.LostFixed}},
		{"name reused by a cloud", identity{"aws:///i-1", "a"}, identity{"aws:///i-2", "b"}, "{}", report.StatusClean, nil},
		{"a new providerID", identity{"metal3://1", "a"}, identity{"metal3://2", "A"}, "{}", report.StatusRepaired, []string{checktest.LostFixed}},
		{"a placeholder", identity{"", placeholder}, identity{"", placeholder}, "{}", report.StatusAttention, []string{identityChanged}},
		{"same systemUUID", identity{"", "a"}, identity{"k3s://n1", "a"}, "{}", report.StatusRepaired, []string{checktest.LostFixed}},
		{"k3s, the same machine", identity{"k3s://n1", "a"}, identity{"k3s://n1", "a"}, "{}", report.StatusRepaired, []string{checktest.LostFixed}},
		{"k3s, another machine", identity{"k3s://n1", "a"}, identity{"k3s://n1", "b"}, "{}", report.StatusAttention, []string{"n1 metadata-lost manual identity-changed"}},
		{"RKE2, another machine", identity{"rke2://n1", "a"}, identity{"rke2://n1", "b"}, "{}", report.StatusAttention, []string{"n1 metadata-lost manual identity-changed"}},
		{"other systemUUID", identity{"", "a"}, identity{"", "b"}, "{}", report.StatusAttention, []string{"n1 metadata-lost manual identity-changed"}},
		{"no identity", identity{}, identity{}, "{}", report.StatusAttention, []string{"n1 metadata-lost manual identity-changed"}},
		{"by name", identity{"aws:///i-1", "a"}, identity{"aws:///i-2", "b"}, "{identity: name}", report.StatusRepaired, []string{checktest.LostFixed}},
		{"turned off", identity{"", "a"}, identity{"", "a"}, "{enabled: false}", report.StatusClean, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.ProviderID, n.SystemUUID = c.was.provider, c.was.uuid }))
			policy := remember(s, c.remember)
			s.Run(policy).Want(report.StatusClean)
			s.Reregister(lab.Node{Name: "n1", ProviderID: c.is.provider, SystemUUID: c.is.uuid})
			if s.Run(policy).Want(c.status, c.want...); c.status == report.StatusRepaired {
				s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
			} else {
				s.WantNode("n1", nil)
			}
		})
	}
}

func TestTheRestoreWaitsForTheCloudProvider(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.ProviderID = "aws:///i-1" }))
	s.Reregister(lab.Node{Name: "n1", Taints: []corev1.Taint{checktest.Uninitialized, checktest.PendingTaint}})
	s.Run().Want(report.StatusPending, "n1 metadata-lost deferred node-initializing", "n1 metadata-drift deferred node-initializing")
	s.EditNode("n1", func(n *corev1.Node) {
		n.Spec.ProviderID, n.Spec.Taints = "aws:///i-1", []corev1.Taint{checktest.PendingTaint}
	})
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestRestoreAndForgetSettleAChangedIdentity(t *testing.T) {
	t.Parallel()
	reflashed := lab.Node{Name: "n1", SystemUUID: "other"}
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.Reregister(reflashed)
	for range 2 {
		r := s.Run().Want(report.StatusAttention, "n1 metadata-lost manual identity-changed")
		s.WantText(r.Findings[0].Hint, "nodemend restore n1", "identity: name")
	}
	s.Run("restore", "n1", "-o", "json").Want(report.StatusRepaired, checktest.LostFixed).WantExit(job.ExitOK)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)

	s.Reregister(checktest.BareNode)
	s.Run().Want(report.StatusAttention, "n1 metadata-lost manual identity-changed")
	checktest.WantEqual(t, "writes of a dry forget", s.Command("forget", "n1", "--dry-run").Requests.Writes(), nil)
	checktest.WantEqual(t, "exit", s.Command("forget", "n1").Exit, job.ExitOK)
	s.Run().Want(report.StatusClean)
	s.WantNode("n1", nil)
}

func TestAValueOnTheNewNodeBeatsTheRecordAndARuleBeatsBoth(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.With(checktest.BareNode, func(n *lab.Node) { n.Labels = checktest.Labels{"a": "old", "b": "old", "c": "old", "pool": "x"} }))
	s.Reregister(checktest.With(checktest.BareNode, func(n *lab.Node) { n.Labels = checktest.Labels{"a": "new", "b": "new"} }))
	r := s.Run(s.Policy(`[{nodes: [n1], labels: {b: rule}}, {selector: pool=x, labels: {d: rule}}]`)).Want(report.StatusRepaired, checktest.LostFixed, checktest.DriftFixed)
	checktest.WantEqual(t, "patches", len(r.Requests.Writes().On("nodes")), 1)
	s.WantNode("n1", checktest.Labels{"a": "new", "b": "rule", "c": "old", "d": "rule", "pool": "x"})
}

func TestWhatIsRemembered(t *testing.T) {
	t.Parallel()
	people := checktest.Labels{"rack": "r1", "vendor.example/x": "1", "node-role.kubernetes.io/worker": "", "topology.kubernetes.io/zone": "a"}
	all := checktest.Labels{
		"kubernetes.io/os": "linux", "from-talos": "1", "nodemend.io/note": "x", "jovik31.dev.tenantcni.amber": "Enabled",
	}
	for key, value := range people {
		all[key] = value
	}
	annotations := checktest.Labels{"example.com/rack": "r1", "other": "x"}
	drain := func(n *corev1.Node) {
		n.Spec.Unschedulable, n.Spec.Taints = true, append(n.Spec.Taints, checktest.NoSchedule("maintenance", ""))
	}

	for _, c := range []struct {
		remember            string
		labels, annotations checktest.Labels
		taints              []string
		cordoned            bool
	}{
		{remember: "{}", labels: people, annotations: checktest.Labels{"example.com/rack": "r1", "other": "x"}, taints: []string{checktest.EdgeTaint}},
		{
			remember:    `{cordon: true, ignore: [other, "vendor.example/*", "node-role*", "topology*"], include: ["anything.k3s.cattle.io/*"]}`,
			labels:      checktest.Labels{"rack": "r1", "anything.k3s.cattle.io/x": "true"},
			annotations: checktest.Labels{"example.com/rack": "r1"}, taints: []string{checktest.EdgeTaint, "maintenance:NoSchedule"}, cordoned: true,
		},
	} {
		s := checktest.New(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) {
			n.Labels, n.Annotations = all, annotations
			n.Registered.Annotations = checktest.Labels{"talos.dev/owned-labels": `["from-talos"]`}
			n.Registered.Labels = checktest.Labels{"node-role.kubernetes.io/control-plane": "", "anything.k3s.cattle.io/x": "true"}
		}))
		policy := remember(s, c.remember)
		s.Run(policy).Want(report.StatusClean)
		s.EditNode("n1", drain)
		s.Run(policy).Want(report.StatusClean)
		s.Run().Want(report.StatusClean) // a run from a laptop must not narrow the record
		s.Reregister(checktest.BareNode)
		s.WantText(needsPerson(s.Run(policy).Want(report.StatusAttention, checktest.LostFixed, leftOff)), "label nodemend.io/note")
		s.WantNode("n1", c.labels, c.taints...)
		checktest.WantEqual(t, "annotations", s.Node("n1").Annotations, c.annotations)
		checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, c.cordoned)
	}
}

func TestTheRecordOutlastsAFailedRestore(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.Reregister(checktest.BareNode)
	s.Intercept(checktest.On(http.MethodPatch, "/n1", lab.Refuse(http.StatusForbidden)))
	s.Run().Want(report.StatusFailed, "n1 metadata-lost failed Forbidden")
	s.Reregister(checktest.BareNode)
	s.Run("--nodes=other").Want(report.StatusClean)
	s.Intercept(nil)
	s.Run().Want(report.StatusRepaired, checktest.LostFixed)
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
}

func TestADepartedRecordIsKeptForItsTime(t *testing.T) {
	t.Parallel()
	for away, want := range map[time.Duration][]string{719 * time.Hour: {checktest.LostFixed}, 721 * time.Hour: nil} {
		s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
		s.DeleteNode("n1")
		s.Run().Want(report.StatusClean)
		s.Advance(away)
		s.Add(checktest.BareNode)
		checktest.WantEqual(t, "restores", s.Run().Counts.Fixed, len(want))
	}
}

func TestAFailedListForgetsAndRemovesNothing(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.ConfiguredNode, lab.Pod{Name: "bare", Node: "n1", IPs: []string{"10.0.0.1"}})
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2"))
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusAttention, checktest.DriftFixed, "bare stale-pod-ip manual no-owner")
	stored := s.LedgerData()
	s.Intercept(checktest.On(http.MethodGet, "/nodes", lab.Refuse(http.StatusInternalServerError)))
	s.Advance(800 * time.Hour)
	s.WantOnlyLeaseWrites(s.Run(s.Policy("[]")).Want(report.StatusFailed).Requests)
	checktest.WantEqual(t, "ledger", s.LedgerData(), stored)
}

func TestHugeAnnotationsCostOnlyTheirRecord(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.With(checktest.ConfiguredNode, func(n *lab.Node) { n.Annotations = checktest.Labels{"blob": strings.Repeat("x", 200_000)} }),
		lab.Node{Name: "n2", SystemUUID: "2", Annotations: checktest.Labels{"blob": "small"}})
	policy := remember(s, `{annotations: blob}`)
	s.Run(policy).Want(report.StatusClean).WantNotice(report.NoticeRecordTooLarge, "n1", "annotations")
	s.Reregister(checktest.BareNode)
	s.Reregister(lab.Node{Name: "n2", SystemUUID: "2"})
	s.Run(policy).Want(report.StatusRepaired, checktest.LostFixed, "n2 metadata-lost fixed")
	s.WantNode("n1", checktest.RackLabel, checktest.EdgeTaint)
	checktest.WantEqual(t, "annotations of n2", s.Node("n2").Annotations, checktest.Labels{"blob": "small"})
}
