package job

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	driftFixed = "n1 metadata-drift fixed"
	goldRule   = `[{nodes: ["*"], labels: {tier: gold}}]`
	taintRule  = `[{nodes: ["*"], taints: ["gpu=true:NoSchedule"]}]`
)

var pendingTaint = noSchedule("nodemend.io/pending", "")

func TestEveryFieldIsSetInOnePatch(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1", Labels: labelMap{"tier": "silver", "mine": "x"}})
	policy := s.policy(`[{nodes: [n1], labels: {tier: gold, role: ""}, annotations: {rack: r12}, taints: ["edge:NoSchedule"], unschedulable: true}]`)
	r := s.run(policy).want(repaired, driftFixed)
	wantEqual(t, "changes", r.Findings[0].Changes, []report.Change{
		{Field: report.FieldAnnotation, Key: "rack", To: new("r12")},
		{Field: report.FieldCordon, Key: "unschedulable", To: new("true")},
		{Field: report.FieldLabel, Key: "role", To: new("")},
		{Field: report.FieldLabel, Key: "tier", From: new("silver"), To: new("gold")},
		{Field: report.FieldTaint, Key: "edge:NoSchedule", To: new("")},
	})
	wantEqual(t, "patches", len(r.requests.Writes().On("nodes")), 1)
	s.wantNode("n1", labelMap{"tier": "gold", "role": "", "mine": "x"}, "edge:NoSchedule")
	node := s.node("n1")
	if node.Annotations["rack"] != "r12" || !node.Spec.Unschedulable {
		t.Errorf("annotations %v, cordoned %v", node.Annotations, node.Spec.Unschedulable)
	}
	s.wantOnlyLeaseWrites(s.run(policy).want(clean).requests)
}

func TestOthersTaintsKeepTheirOrderAndTime(t *testing.T) {
	added := metav1.NewTime(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	theirs := corev1.Taint{Key: "zone-down", Effect: corev1.TaintEffectNoExecute, TimeAdded: &added}
	s := newScene(t, lab.Node{Name: "n1", Taints: []corev1.Taint{theirs, noSchedule("gpu", "false"), noSchedule("a", "")}})
	s.run(s.policy(taintRule)).want(repaired, driftFixed)
	s.wantNode("n1", nil, "zone-down:NoExecute", "gpu=true:NoSchedule", "a:NoSchedule")
	wantEqual(t, "their taint", s.node("n1").Spec.Taints[0], theirs)
}

func TestATaintAddedBeforeOurPatchSurvives(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1"})
	s.before(http.MethodPatch, "/nodes/n1", func() error {
		return server.EditNode(s.ctx, "n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{noSchedule("theirs", "")} })
	})
	s.run(s.policy(taintRule), "--max-fixes=1").want(repaired, driftFixed)
	s.wantNode("n1", nil, "theirs:NoSchedule", "gpu=true:NoSchedule")
}

func TestANodeRecreatedBeforeOurPatchIsDeferred(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1"})
	s.before(http.MethodPatch, "/nodes/n1", func() error { return server.Reregister(s.ctx, lab.Node{Name: "n1"}) })
	s.run(s.policy(goldRule)).want(pending, "n1 metadata-drift deferred changed")
	s.wantNode("n1", nil)
}

func TestALabelPatchHasNoSpec(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1", Taints: []corev1.Taint{noSchedule("theirs", "")}})
	version := s.node("n1").ResourceVersion
	patch := s.run(s.policy(goldRule)).want(repaired, driftFixed).requests.Writes().On("nodes")[0]
	wantEqual(t, "patch", string(patch.Body), `{"metadata":{"resourceVersion":"`+version+`","labels":{"tier":"gold"}}}`)
	s.wantText(patch.URI, "fieldManager=nodemend")
	s.wantText(patch.UserAgent, "nodemend/")
}

func TestRules(t *testing.T) {
	const rivals = `{selector: pool=a, labels: {tier: gold, one: "1"}}, {selector: pool, labels: {tier: silver, two: "2"}}`
	for _, c := range []struct {
		name, rules string
		status      report.Status
		want        []string
		labels      labelMap
	}{
		{"conflict", "[" + rivals + "]", attention, []string{driftFixed, "n1 metadata-drift manual rule-conflict"}, labelMap{"pool": "a", "one": "1", "two": "2"}},
		{"exact name decides", "[" + rivals + `, {nodes: [n1], labels: {tier: bronze}}]`, repaired, []string{driftFixed}, labelMap{"pool": "a", "one": "1", "two": "2", "tier": "bronze"}},
		{"selector sees rules by name", `[{selector: pool=b, labels: {tier: gold}}, {selector: pool=a, labels: {old: x}}, {nodes: ["n*"], labels: {pool: b}}]`, repaired, []string{driftFixed}, labelMap{"pool": "b", "tier": "gold"}},
		{"nodes and selector must both match", `[{nodes: [n1], selector: pool=b, labels: {tier: gold}}, {nodes: [n2], selector: pool=a, labels: {tier: gold}}]`, clean, nil, labelMap{"pool": "a"}},
		{"values as typed", `[{nodes: [n1], labels: {a: 010, b: 1.10, c: yes, d: true, e: 2026-01-01}}]`, repaired, []string{driftFixed}, labelMap{"pool": "a", "a": "010", "b": "1.10", "c": "yes", "d": "true", "e": "2026-01-01"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t, lab.Node{Name: "n1", Labels: labelMap{"pool": "a"}, Taints: []corev1.Taint{}})
			s.run(s.policy(c.rules)).want(c.status, c.want...)
			s.wantNode("n1", c.labels)
		})
	}
}

func TestSomeonesCordonStays(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1", Cordoned: true})
	s.run(s.policy(`[{nodes: [n1], unschedulable: false}]`)).want(clean)
	wantEqual(t, "cordoned", s.node("n1").Spec.Unschedulable, true)
}

func TestPendingNodesGoFirstAndLoseTheTaint(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1"}, lab.Node{Name: "n2", Taints: []corev1.Taint{pendingTaint}})
	policy := s.policy(`[{nodes: ["*"], labels: {tier: gold, odd: a}}, {nodes: ["*2"], labels: {odd: b}}]`)
	r := s.run(policy, "--max-fixes=1").want(attention, "n1 metadata-drift deferred max-fixes", "n2 metadata-drift fixed", "n2 metadata-drift manual rule-conflict")
	wantEqual(t, "patches", len(r.requests.Writes().On("nodes")), 1)
	s.wantNode("n2", labelMap{"tier": "gold"})
}

func TestASkippedNodeIsOnlyReported(t *testing.T) {
	skip := labelMap{"nodemend.io/skip": "true"}
	s := newScene(t, lab.Node{Name: "n1", Labels: skip})
	s.run(s.policy(goldRule)).want(attention, "n1 metadata-drift manual skipped").wantExit(ExitOK)
	s.wantNode("n1", skip)
}

func TestARefusedPatchFailsOnlyItsFinding(t *testing.T) {
	s := newScene(t, lab.Node{Name: "frozen"}, lab.Node{Name: "n1"})
	// A webhook, because Kubernetes 1.29 has no ValidatingAdmissionPolicy by default.
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		s.check(json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: review.Request.Name != "frozen",
			Result: &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "this node is frozen"},
		}
		s.check(json.NewEncoder(w).Encode(review))
	}))
	defer webhook.Close()
	s.must(server.Apply(s.ctx, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: frozen}
webhooks:
  - name: frozen.example.com
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore`, webhook.URL, base64.StdEncoding.EncodeToString(authorityOf(webhook)))))
	s.must(lab.WaitFor(s.ctx, "the admission policy", func(ctx context.Context) (bool, error) {
		_, refusal := server.Admin.CoreV1().Nodes().Patch(ctx, "frozen", types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return refusal != nil, nil
	}))

	r := s.run(s.policy(goldRule)).want(failed, "frozen metadata-drift failed Forbidden", driftFixed).wantExit(ExitFailed)
	s.wantText(r.stdout, "this node is frozen")
	s.wantNode("n1", labelMap{"tier": "gold"})
}

func TestAnEmptyOrMissingPolicyChangesNothing(t *testing.T) {
	s := newScene(t, lab.Node{Name: "n1"})
	s.run(s.policy(goldRule)).want(repaired, driftFixed)
	for _, path := range []string{s.file("empty.yaml", ""), s.TempDir(), s.TempDir() + "/gone"} {
		r := s.run("--policy", path).want(failed).wantExit(ExitBadInput).wantNotice(report.NoticeBadPolicy, path)
		wantEqual(t, "requests", r.requests, nil)
	}
	s.run().want(clean)
	s.wantNode("n1", labelMap{"tier": "gold"})
}
