package podip_test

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
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// awaitEviction tries a dry eviction of a pod until its error is as wanted. Admission follows changes with a delay.
func awaitEviction(s *checktest.Scene, namespace string, wanted func(error) bool) {
	s.Helper()
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: namespace, Name: "p"},
		DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
	}
	s.Must(lab.WaitFor(s.Context(), "admission to refuse an eviction", func(ctx context.Context) (bool, error) {
		return wanted(s.Cluster.Admin.PolicyV1().Evictions(namespace).Evict(ctx, eviction)), nil
	}))
}

func TestAPodInATerminatingNamespaceIsNoFailure(t *testing.T) {
	t.Parallel()
	// No controller here finishes a namespace, so each use needs a new one.
	namespace := fmt.Sprint("leaving-", time.Now().UnixNano())
	pod := checktest.With(checktest.PodAt("p", "10.0.0.1"), func(p *lab.Pod) { p.Owner = p.Owner.In(namespace) })
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), pod)
	s.Must(s.Cluster.Admin.CoreV1().Namespaces().Delete(s.Context(), namespace, metav1.DeleteOptions{}))
	awaitEviction(s, namespace, apierrors.IsForbidden)
	r := s.Run().Want(report.StatusPending, "p stale-pod-ip deferred changed").WantExit(job.ExitOK)
	s.WantText(r.Stdout, "going anyway")
}

func TestAWebhookThatAnswers429DefersThePod(t *testing.T) {
	t.Parallel()
	webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			t.Error(err)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Code: http.StatusTooManyRequests, Message: "migrating"}}
		_ = json.NewEncoder(w).Encode(review)
	}))
	defer webhook.Close()
	// The webhook is confined to a namespace, since the next test may start before the server has dropped it.
	pod := checktest.With(checktest.PodAt("p", "10.0.0.1"), func(p *lab.Pod) { p.Owner = p.Owner.In("guarded") })
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), pod)
	s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - name: guard.example.org
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: %q, caBundle: %s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: guarded}}
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]`,
		webhook.URL, base64.StdEncoding.EncodeToString(checktest.AuthorityOf(webhook)))))
	awaitEviction(s, "guarded", apierrors.IsTooManyRequests)

	r := s.Run().Want(report.StatusPending, "p stale-pod-ip deferred disruption-budget").WantExit(job.ExitOK)
	s.WantText(r.Findings[0].Message, "guard.example.org", "migrating")
	s.Advance(16 * time.Minute)
	s.WantText(s.Run().Want(report.StatusAttention, "p stale-pod-ip manual disruption-budget").Findings[0].Hint, "that webhook")
}

func TestAThrottledEvictionIsDeferred(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Intercept(checktest.On(http.MethodPost, "/eviction", lab.Refuse(http.StatusTooManyRequests)))
	s.Run().Want(report.StatusPending, "p stale-pod-ip deferred waiting").WantExit(job.ExitOK)
}
