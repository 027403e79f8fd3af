//go:build e2e

package bounds_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
)

// It waits out the real limit, with time to spare in the run.
func TestARunDoesNotBlameTimeoutForOneSlowRequest(t *testing.T) {
	t.Parallel()
	proxy, err := labtest.Borrow(t).StartProxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/leases") {
				lab.Hang(w, r, next)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	exit := job.Main(t.Context(), []string{"--kubeconfig", proxy.Kubeconfig, "--timeout=2m"}, &stdout, &stderr)
	said := stdout.String() + stderr.String()
	isHelpful := strings.Contains(said, "no answer in 12s") && strings.Contains(said, "admission webhook")
	if exit != job.ExitFailed || !isHelpful || strings.Contains(said, "TIMEOUT") {
		t.Errorf("exit %d: %s", exit, said)
	}
}
