package job

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	clean     = report.StatusClean
	repaired  = report.StatusRepaired
	pending   = report.StatusPending
	attention = report.StatusAttention
	failed    = report.StatusFailed
)

func TestPodAddresses(t *testing.T) {
	moved := nodeAt("n1", "10.0.0.2")
	stale := podAt("p", "10.0.0.1")
	external := func(node lab.Node, ip string) lab.Node { node.External = []string{ip}; return node }
	pod := func(edit func(*lab.Pod)) []lab.Pod { return []lab.Pod{with(stale, edit)} }
	node := func(edit func(*lab.Node)) lab.Node { return with(moved, edit) }
	skip := labelMap{"nodemend.io/skip": "true"}
	const recreated = "p stale-pod-ip fixed"

	for _, c := range []struct {
		name   string
		node   lab.Node
		pods   []lab.Pod
		status report.Status
		want   []string
	}{
		{"same address", nodeAt("n1", "10.0.0.1"), []lab.Pod{stale}, clean, nil},
		{"stale beside healthy", moved, []lab.Pod{stale, podAt("healthy", "10.0.0.2")}, repaired, []string{recreated}},
		{"three owners", moved, []lab.Pod{stale, podAt("q", "10.0.0.1"), podAt("r", "10.0.0.1")}, repaired, []string{recreated, "q stale-pod-ip fixed", "r stale-pod-ip fixed"}},
		{"node absent", nodeAt("other", "10.0.0.2"), []lab.Pod{stale}, clean, nil},
		{"pod network", moved, pod(func(p *lab.Pod) { p.PodNetwork, p.IPs = true, []string{"10.244.0.5"} }), clean, nil},
		{"unlabelled", moved, pod(func(p *lab.Pod) { p.Unlabelled = true }), clean, nil},
		{"node without addresses", nodeAt("n1"), []lab.Pod{stale}, clean, nil},
		{"node with an invalid address", nodeAt("n1", "not-an-address"), []lab.Pod{stale}, clean, nil},
		{"pod without addresses", moved, []lab.Pod{podAt("p")}, clean, nil},
		{"external only", external(nodeAt("n1"), "203.0.113.1"), []lab.Pod{podAt("kept", "203.0.113.1"), podAt("p", "203.0.113.9")}, repaired, []string{recreated}},
		{"external beside internal", external(nodeAt("n1", "10.0.0.1"), "203.0.113.1"), []lab.Pod{podAt("p", "203.0.113.1")}, repaired, []string{recreated}},
		{"one stale family", nodeAt("n1", "10.0.0.1", "fd00::2"), []lab.Pod{podAt("p", "10.0.0.1", "fd00::1")}, repaired, []string{recreated}},
		{"pod lacks a family", nodeAt("n1", "10.0.0.1", "fd00::1"), []lab.Pod{stale}, clean, nil},
		{"families in another order", nodeAt("n1", "fd00::1", "10.0.0.1"), []lab.Pod{podAt("p", "10.0.0.1", "fd00::1")}, clean, nil},
		{"another spelling", nodeAt("n1", "FD00:0:0::01"), []lab.Pod{podAt("p", "fd00::1")}, clean, nil},
		{"second internal address", nodeAt("n1", "10.0.0.7", "10.0.0.1"), []lab.Pod{stale}, clean, nil},
		{"external for the other family", external(nodeAt("n1", "10.0.0.1"), "2001:db8::1"), []lab.Pod{podAt("p", "10.0.0.1", "2001:db8::1")}, clean, nil},
		{"finished", moved, pod(func(p *lab.Pod) { p.Edit = func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded } }), clean, nil},
		{"both default labels", moved, pod(func(p *lab.Pod) { p.Labels = labelMap{"operator.tigera.io/host-networked": "true"} }), repaired, []string{recreated}},
		{"node not ready", node(func(n *lab.Node) { n.Ready = corev1.ConditionFalse }), []lab.Pod{stale}, repaired, []string{recreated}},
		{"no owner", moved, pod(func(p *lab.Pod) { p.Owner = lab.Owner{} }), attention, []string{"p stale-pod-ip manual no-owner"}},
		{"mirror pod", nodeAt("n1", "fd00::2"), []lab.Pod{{Name: "p", Node: "n1", IPs: []string{"fd00::1"}, Mirror: true}}, attention, []string{"p stale-pod-ip manual static-pod"}},
		{"job pod", moved, pod(func(p *lab.Pod) { p.Owner = lab.Job("batch") }), attention, []string{"p stale-pod-ip manual job-pod"}},
		{"family dropped", nodeAt("n1", "10.0.0.1"), []lab.Pod{podAt("p", "10.0.0.1", "fd00::1")}, attention, []string{"p stale-pod-ip manual family-dropped"}},
		{"skip label on the pod", moved, pod(func(p *lab.Pod) { p.Labels = skip }), attention, []string{"p stale-pod-ip manual skipped"}},
		{"skip annotation on the pod", moved, pod(func(p *lab.Pod) { p.Annotations = skip }), attention, []string{"p stale-pod-ip manual skipped"}},
		{"skip on its node", node(func(n *lab.Node) { n.Annotations = skip }), []lab.Pod{stale}, attention, []string{"p stale-pod-ip manual skipped"}},
		{"node unreachable", node(func(n *lab.Node) { n.Ready = corev1.ConditionUnknown }), []lab.Pod{stale}, pending, []string{"p stale-pod-ip deferred node-unreachable"}},
		{"node initializing", node(func(n *lab.Node) { n.Taints = []corev1.Taint{uninitialized} }), []lab.Pod{stale}, pending, []string{"p stale-pod-ip deferred node-initializing"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t, c.node)
			var kept []string
			for _, pod := range c.pods {
				s.add(pod)
				if !slices.Contains(c.want, pod.Name+" stale-pod-ip fixed") {
					kept = append(kept, pod.Name)
				}
			}
			s.run().want(c.status, c.want...).wantExit(ExitOK)
			wantEqual(t, "pods left", s.livePods(), kept)
		})
	}
}

var uninitialized = noSchedule("node.cloudprovider.kubernetes.io/uninitialized", "true")

func staleScene(t *testing.T) *scene {
	t.Helper()
	return newScene(t, nodeAt("n1", "10.0.0.2"), podAt("p", "10.0.0.1"))
}

func TestEvictionCarriesThePodsUID(t *testing.T) {
	s := staleScene(t)
	pods, err := server.Pods(s.ctx, "")
	s.must(err)
	writes := s.run().want(repaired, "p stale-pod-ip fixed").requests.Writes().On("pods")
	wantEqual(t, "writes to pods", len(writes), 1)
	var eviction policyv1.Eviction
	s.must(json.Unmarshal(writes[0].Body, &eviction))
	wantEqual(t, "options", eviction.DeleteOptions, metav1.NewPreconditionDeleteOptions(string(pods[0].UID)))
}

func TestPodIsKeptWhenThingsChangeAfterTheList(t *testing.T) {
	replace := func(s *scene) error {
		if err := server.Admin.CoreV1().Pods("default").Delete(s.ctx, "p", *metav1.NewDeleteOptions(0)); err != nil {
			return err
		}
		return server.Add(s.ctx, podAt("p", "10.0.0.2"))
	}
	for _, c := range []struct {
		name, method, path, action string
		act                        func(*scene) error
	}{
		{"address flips back", http.MethodGet, "/pods/p", "evict", func(s *scene) error { return server.SetAddresses(s.ctx, "n1", "10.0.0.1") }},
		{"node is re-created", http.MethodGet, "/pods/p", "evict", func(s *scene) error { return server.Reregister(s.ctx, nodeAt("n1", "10.0.0.1")) }},
		{"pod replaced before the read", http.MethodGet, "/pods/p", "evict", replace},
		{"pod replaced before the eviction", http.MethodPost, "/eviction", "evict", replace},
		{"pod replaced before the deletion", http.MethodDelete, "/pods/p", "delete", replace},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := staleScene(t)
			s.must(server.Grant(s.ctx, lab.Rule("", "pods", "delete")))
			s.before(c.method, c.path, func() error { return c.act(s) })
			s.run("--pod-action", c.action).want(pending, "p stale-pod-ip deferred changed")
			wantEqual(t, "pods left", s.livePods(), []string{"p"})
			s.run().want(clean)
		})
	}
}

func TestPodGate(t *testing.T) {
	s := staleScene(t)
	s.flags = append(s.flags, "--pod-gate=installations.example.org/default")
	s.must(server.Grant(s.ctx, lab.Rule("example.org", "installations", "get")))
	wantWaiting := func(why string) {
		t.Helper()
		r := s.run().want(pending).wantNotice(report.NoticeCheckWaiting, why)
		wantEqual(t, "state", r.Checks[report.CheckPodIP].State, report.StateWaiting)
		wantEqual(t, "pods left", s.livePods(), []string{"p"})
	}

	wantWaiting("does not exist")
	s.must(server.InstallCRD(s.ctx, `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: installations.example.org}
spec:
  group: example.org
  scope: Cluster
  names: {kind: Installation, plural: installations}
  versions: [{name: v3, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`))
	wantWaiting("does not exist")
	const installation = "apiVersion: example.org/v3\nkind: Installation\nmetadata: {name: default}\n"
	s.must(server.Apply(s.ctx, installation))
	wantWaiting("no status")
	s.must(server.Apply(s.ctx, installation+"status: {variant: Calico}"))
	s.run().want(repaired, "p stale-pod-ip fixed")
}

func TestPodSelector(t *testing.T) {
	s := newScene(t, nodeAt("n1", "10.0.0.2"), with(podAt("p", "10.0.0.1"), func(p *lab.Pod) { p.Unlabelled = true }))
	s.run("--dry-run").want(clean).wantNotice(report.NoticeNoMatch, "POD_SELECTOR")
	s.run("--dry-run", "--pod-selector=app=p;app=typo").want(pending, "p stale-pod-ip planned").wantNotice(report.NoticeNoMatch, "app=typo")
	s.run("--pod-selector=*").want(repaired, "p stale-pod-ip fixed")
}

func TestScopeLimitsPodsToTheirNodes(t *testing.T) {
	s := newScene(t, renumbered(lab.DaemonSet("a"), 3)...)
	s.editNode("n3", func(n *corev1.Node) { n.Labels = labelMap{"pool": "edge"} })
	s.run("--dry-run", "--nodes=n2,gone-*").want(pending, "a-2 stale-pod-ip planned").wantNotice(report.NoticeNoMatch, "gone-*")
	s.run("--node-selector=pool=edge").want(repaired, "a-3 stale-pod-ip fixed")
	wantEqual(t, "pods left", s.livePods(), []string{"a-1", "a-2"})
}
