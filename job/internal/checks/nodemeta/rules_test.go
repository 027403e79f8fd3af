package nodemeta_test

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
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestEveryFieldIsSetInOnePatch(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, lab.Node{Name: "n1", Labels: checktest.Labels{"tier": "silver", "mine": "x"}}))
	policy := s.Policy(`[{nodes: [n1], labels: {tier: gold, role: ""}, annotations: {rack: r12}, taints: ["edge:NoSchedule"], unschedulable: true}]`)
	r := s.Run(policy).Want(report.StatusRepaired, checktest.DriftFixed)
	checktest.WantEqual(t, "changes", r.Findings[0].Changes, []report.Change{
		{Field: report.FieldAnnotation, Key: "rack", To: new("r12")},
		{Field: report.FieldCordon, Key: "unschedulable", To: new("true")},
		{Field: report.FieldLabel, Key: "role", To: new("")},
		{Field: report.FieldLabel, Key: "tier", From: new("silver"), To: new("gold")},
		{Field: report.FieldTaint, Key: "edge:NoSchedule", To: new("")},
	})
	checktest.WantEqual(t, "patches", len(r.Requests.Writes().On("nodes")), 1)
	s.WantNode("n1", checktest.Labels{"tier": "gold", "role": "", "mine": "x"}, "edge:NoSchedule")
	node := s.Node("n1")
	if node.Annotations["rack"] != "r12" || !node.Spec.Unschedulable {
		t.Errorf("annotations %v, cordoned %v", node.Annotations, node.Spec.Unschedulable)
	}
	s.WantOnlyLeaseWrites(s.Run(policy).Want(report.StatusClean).Requests)
}

func TestOthersTaintsKeepTheirOrderAndTime(t *testing.T) {
	t.Parallel()
	added := metav1.NewTime(time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC))
	theirs := corev1.Taint{Key: "zone-down", Effect: corev1.TaintEffectNoExecute, TimeAdded: &added}
	s := withoutBrake(checktest.New(t, lab.Node{Name: "n1", Taints: []corev1.Taint{theirs, checktest.NoSchedule("gpu", "false"), checktest.NoSchedule("a", "")}}))
	s.Run(s.Policy(checktest.TaintRule)).Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil, "zone-down:NoExecute", "gpu=true:NoSchedule", "a:NoSchedule")
	checktest.WantEqual(t, "their taint", s.Node("n1").Spec.Taints[0], theirs)
}

func TestATaintAddedBeforeOurPatchSurvives(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, lab.Node{Name: "n1"}))
	s.Before(http.MethodPatch, "/nodes/n1", func() error {
		return s.Cluster.EditNode(s.Context(), "n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{checktest.NoSchedule("theirs", "")} })
	})
	s.Run(s.Policy(checktest.TaintRule), "--max-fixes=1").Want(report.StatusRepaired, checktest.DriftFixed)
	s.WantNode("n1", nil, "theirs:NoSchedule", "gpu=true:NoSchedule")
}

func TestANodeRecreatedBeforeOurPatchIsDeferred(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1"})
	s.Before(http.MethodPatch, "/nodes/n1", func() error { return s.Cluster.Reregister(s.Context(), lab.Node{Name: "n1"}) })
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusPending, "n1 metadata-drift deferred changed")
	s.WantNode("n1", nil)
}

func TestALabelPatchHasNoSpec(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1", Taints: []corev1.Taint{checktest.NoSchedule("theirs", "")}})
	version := s.Node("n1").ResourceVersion
	patch := s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed).Requests.Writes().On("nodes")[0]
	checktest.WantEqual(t, "patch", string(patch.Body), `{"metadata":{"resourceVersion":"`+version+`","labels":{"tier":"gold"}}}`)
	s.WantText(patch.URI, "fieldManager=nodemend")
	s.WantText(patch.UserAgent, "nodemend/")
}

func TestRules(t *testing.T) {
	t.Parallel()
	const rivals = `{selector: pool=a, labels: {tier: gold, one: "1"}}, {selector: pool, labels: {tier: silver, two: "2"}}`
	for _, c := range []struct {
		name, rules string
		status      report.Status
		want        []string
		labels      checktest.Labels
	}{
		{"conflict", "[" + rivals + "]", report.StatusAttention, []string{checktest.DriftFixed, "n1 metadata-drift manual rule-conflict"}, checktest.Labels{"pool": "a", "one": "1", "two": "2"}},
		{"exact name decides", "[" + rivals + `, {nodes: [n1], labels: {tier: bronze}}]`, report.StatusRepaired, []string{checktest.DriftFixed}, checktest.Labels{"pool": "a", "one": "1", "two": "2", "tier": "bronze"}},
		{"selector sees rules by name", `[{selector: pool=b, labels: {tier: gold}}, {selector: pool=a, labels: {old: x}}, {nodes: ["n*"], labels: {pool: b}}]`, report.StatusRepaired, []string{checktest.DriftFixed}, checktest.Labels{"pool": "b", "tier": "gold"}},
		{"nodes and selector must both match", `[{nodes: [n1], selector: pool=b, labels: {tier: gold}}, {nodes: [n2], selector: pool=a, labels: {tier: gold}}]`, report.StatusClean, nil, checktest.Labels{"pool": "a"}},
		{"values as typed", `[{nodes: [n1], labels: {a: 010, b: 1.10, c: yes, d: true, e: 2026-01-01}}]`, report.StatusRepaired, []string{checktest.DriftFixed}, checktest.Labels{"pool": "a", "a": "010", "b": "1.10", "c": "yes", "d": "true", "e": "2026-01-01"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, lab.Node{Name: "n1", Labels: checktest.Labels{"pool": "a"}, Taints: []corev1.Taint{}})
			s.Run(s.Policy(c.rules)).Want(c.status, c.want...)
			s.WantNode("n1", c.labels)
		})
	}
}

func TestSomeonesCordonStays(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1", Cordoned: true})
	s.Run(s.Policy(`[{nodes: [n1], unschedulable: false}]`)).Want(report.StatusClean)
	checktest.WantEqual(t, "cordoned", s.Node("n1").Spec.Unschedulable, true)
}

func TestPendingNodesGoFirstAndLoseTheTaint(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1"}, lab.Node{Name: "n2", Taints: []corev1.Taint{checktest.PendingTaint}})
	policy := s.Policy(`[{nodes: ["*"], labels: {tier: gold, odd: a}}, {nodes: ["*2"], labels: {odd: b}}]`)
	r := s.Run(policy, "--max-fixes=1").Want(report.StatusAttention, "n1 metadata-drift deferred max-fixes", "n2 metadata-drift fixed", "n2 metadata-drift manual rule-conflict")
	checktest.WantEqual(t, "patches", len(r.Requests.Writes().On("nodes")), 1)
	s.WantNode("n2", checktest.Labels{"tier": "gold"})
}

func TestASkippedNodeIsOnlyReported(t *testing.T) {
	t.Parallel()
	skip := checktest.Labels{"nodemend.io/skip": "true"}
	s := checktest.New(t, lab.Node{Name: "n1", Labels: skip})
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusAttention, "n1 metadata-drift manual skipped").WantExit(job.ExitOK)
	s.WantNode("n1", skip)
}

func TestARefusedPatchFailsOnlyItsFinding(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "frozen"}, lab.Node{Name: "n1"})
	// A webhook, because Kubernetes 1.29 has no ValidatingAdmissionPolicy by default.
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		s.NoError(json.NewDecoder(r.Body).Decode(&review))
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: review.Request.Name != "frozen",
			Result: &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "this node is frozen"},
		}
		s.NoError(json.NewEncoder(w).Encode(review))
	}))
	defer webhook.Close()
	s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: frozen}
webhooks:
  - name: frozen.example.com
    clientConfig: {url: %q, caBundle: %s}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}]
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore`, webhook.URL, base64.StdEncoding.EncodeToString(checktest.AuthorityOf(webhook)))))
	s.Must(lab.WaitFor(s.Context(), "the admission policy", func(ctx context.Context) (bool, error) {
		_, refusal := s.Cluster.Admin.CoreV1().Nodes().Patch(ctx, "frozen", types.MergePatchType,
			[]byte(`{"metadata":{"labels":{"a":"b"}}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return refusal != nil, nil
	}))

	r := s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusFailed, "frozen metadata-drift failed Forbidden", checktest.DriftFixed).WantExit(job.ExitFailed)
	s.WantText(r.Stdout, "this node is frozen")
	s.WantNode("n1", checktest.Labels{"tier": "gold"})
}

func TestAnEmptyOrMissingPolicyChangesNothing(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1"})
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed)
	for _, path := range []string{s.WriteFile("empty.yaml", ""), s.TempDir(), s.TempDir() + "/gone"} {
		r := s.Run("--policy", path).Want(report.StatusFailed).WantExit(job.ExitBadInput).WantNotice(report.NoticeBadPolicy, path)
		checktest.WantEqual(t, "writes to nodes", r.Requests.Writes().On("nodes"), nil)
	}
	s.Run().Want(report.StatusClean)
	s.WantNode("n1", checktest.Labels{"tier": "gold"})
}
