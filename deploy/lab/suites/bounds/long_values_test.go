//go:build e2e

package bounds_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

func TestALongValueForManyNodesIsWrittenWholeAndReportedCut(t *testing.T) {
	t.Parallel()
	const nodes, key = 1500, "acme.example/data"
	value := strings.Repeat("x", 50<<10)
	cluster := labtest.Borrow(t)
	addEach(t, cluster, nodes, func(i int) []lab.Object { return []lab.Object{lab.Node{Name: fmt.Sprint("n", i)}} })
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	text := fmt.Sprintf("apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\nrules: [{nodes: ['*'], annotations: {%s: %s}}]\n", key, value)
	if err := os.WriteFile(policy, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var sent atomic.Int64
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		bytes, _ := io.Copy(io.Discard, r.Body)
		sent.Store(bytes)
	}))
	defer webhook.Close()
	args := []string{"--checks=node-metadata", "--policy", policy, "--max-fixes=5000", "--timeout=5m", "--webhook-url", webhook.URL}

	r := runUnderCap(t, cluster, args...)
	if r.Counts.Fixed != nodes {
		t.Fatalf("got %+v with %v, want %d fixed", r.Counts, r.Errors, nodes)
	}
	if shown := *r.Findings[0].Changes[0].To; len(shown) > 1<<10 || !strings.Contains(shown, "cut") {
		t.Errorf("the summary shows %d bytes, ending in %q", len(shown), shown[len(shown)-40:])
	}
	if bytes := sent.Load(); bytes == 0 || bytes > 4<<20 {
		t.Errorf("the webhook got %d bytes", bytes)
	}
	node, err := cluster.Node(t.Context(), "n0")
	if err != nil || node.Annotations[key] != value {
		t.Errorf("n0 lacks the whole value: %v", err)
	}

	if r = runUnderCap(t, cluster, args...); r.Status != report.StatusClean {
		t.Errorf("the next run is %s, with %.500s", r.Status, fmt.Sprint(r.Errors, r.Warnings))
	}
}
