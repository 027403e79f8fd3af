package nodemeta_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// guarded is a rebuilt node with a name that no other test uses, behind a mutating webhook.
type guarded struct {
	*checktest.Scene
	name string
	// off lets everything pass.
	off atomic.Bool
}

var guardedLabels = checktest.Labels{"a": "1", "b": "1", "guarded": "1", "y": "1", "z": "1"}

func newGuarded(t *testing.T, name string, judge func(*corev1.Node, *admissionv1.AdmissionResponse)) *guarded {
	t.Helper()
	node := lab.Node{Name: name, SystemUUID: "machine", Labels: guardedLabels, Taints: checktest.ConfiguredNode.Taints}
	g := &guarded{Scene: checktest.NewWithRecordedNode(t, node), name: name}
	g.Reregister(lab.Node{Name: name, SystemUUID: "machine", Taints: pending})

	var asked atomic.Bool
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		var node corev1.Node
		g.NoError(json.NewDecoder(r.Body).Decode(&review))
		g.NoError(json.Unmarshal(review.Request.Object.Raw, &node))
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
		if !g.off.Load() {
			judge(&node, review.Response)
		}
		asked.Store(true)
		g.NoError(json.NewEncoder(w).Encode(review))
	}))
	t.Cleanup(webhook.Close)
	g.Must(g.Cluster.Apply(g.Context(), fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %s}
webhooks:
  - name: guard.example.org
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    matchConditions: [{name: only-this-node, expression: "object.metadata.name == '%[1]s'"}]
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [nodes]}]`,
		name, webhook.URL, base64.StdEncoding.EncodeToString(checktest.AuthorityOf(webhook)))))
	g.Must(lab.WaitFor(g.Context(), "the webhook", func(ctx context.Context) (bool, error) {
		_, err := g.Cluster.Admin.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, []byte(`{}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return asked.Load(), err
	}))
	return g
}

// wantAllButOne checks that the other keys land, and that the last does once the webhook lets it.
func (g *guarded) wantAllButOne(status report.Status, verdict string) {
	g.Helper()
	open := g.name + " metadata-lost " + verdict
	r := g.Run().Want(status, g.name+" metadata-lost fixed", open)
	for _, finding := range r.Findings {
		hasGuarded := strings.Contains(fmt.Sprint(finding.Changes), "guarded")
		checktest.WantEqual(g, "the finding with the guarded label is open", hasGuarded, finding.Outcome != report.OutcomeFixed)
	}
	g.WantNode(g.name, checktest.Labels{"a": "1", "b": "1", "y": "1", "z": "1"}, checktest.EdgeTaint)

	g.EditNode(g.name, func(n *corev1.Node) { delete(n.Labels, "a") })
	g.Run().Want(status, open)
	g.off.Store(true)
	g.Run().Want(report.StatusRepaired, g.name+" metadata-lost fixed")
	g.WantNode(g.name, checktest.Labels{"b": "1", "guarded": "1", "y": "1", "z": "1"}, checktest.EdgeTaint)
	g.Run().Want(report.StatusClean)
}

func TestAKeyThatAWebhookStripsIsNotFixedAndNotForgotten(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, "stripped", func(node *corev1.Node, response *admissionv1.AdmissionResponse) {
		if node.Labels["guarded"] != "" {
			response.PatchType = new(admissionv1.PatchTypeJSONPatch)
			response.Patch = []byte(`[{"op": "remove", "path": "/metadata/labels/guarded"}]`)
		}
	})
	g.wantAllButOne(report.StatusAttention, "manual stripped")
}

func TestAKeyThatAdmissionRefusesHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, "refused", func(node *corev1.Node, response *admissionv1.AdmissionResponse) {
		response.Allowed = node.Labels["guarded"] == ""
		response.Result = &metav1.Status{Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden, Message: "not that label"}
	})
	g.wantAllButOne(report.StatusFailed, "failed Forbidden")
}

func TestThePendingTaintStaysIfAdmissionRefusesATaint(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, "untainted", func(node *corev1.Node, response *admissionv1.AdmissionResponse) {
		response.Allowed = !strings.Contains(fmt.Sprint(node.Spec.Taints), "dedicated")
	})
	checktest.WantEqual(t, "status", g.Run().Status, report.StatusFailed)
	g.WantNode(g.name, guardedLabels, pendingText)
}

func TestThePendingTaintStaysIfAWebhookStripsATaint(t *testing.T) {
	t.Parallel()
	g := newGuarded(t, "stripped-taint", func(node *corev1.Node, response *admissionv1.AdmissionResponse) {
		if i := slices.IndexFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "dedicated" }); i >= 0 {
			response.PatchType = new(admissionv1.PatchTypeJSONPatch)
			response.Patch = fmt.Appendf(nil, `[{"op": "remove", "path": "/spec/taints/%d"}]`, i)
		}
	})
	for range 2 {
		checktest.WantEqual(t, "status", g.Run().Status, report.StatusAttention)
		g.WantNode(g.name, guardedLabels, pendingText)
	}
	g.off.Store(true)
	checktest.WantEqual(t, "status", g.Run().Status, report.StatusRepaired)
	g.WantNode(g.name, guardedLabels, checktest.EdgeTaint)
}
