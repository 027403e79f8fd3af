//go:build e2e

package bounds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

// The annotations differ from node to node, so that sharing them saves nothing. They make 244 MiB.
func TestMemoryDoesNotFollowWhatNodesCarry(t *testing.T) {
	t.Parallel()
	const nodes, bytesEach = 1250, 200 << 10
	cluster := labtest.Borrow(t)
	for i := range nodes {
		pieces := 1 + i%5/4*199 // every fifth node has many small ones
		node := lab.Node{Name: fmt.Sprint("n", i), Internal: []string{fmt.Sprintf("10.0.%d.%d", i/250, i%250+1)}, Annotations: map[string]string{}}
		for piece := range pieces {
			node.Annotations[fmt.Sprint("acme.example/data-", piece)] = fmt.Sprint(i, " ", piece, strings.Repeat("x", bytesEach/pieces))
		}
		if err := cluster.Add(t.Context(), node); err != nil {
			t.Fatal(err)
		}
	}
	checks := "--checks=pod-ip,node-address,node-metadata"

	// Any run that makes enough garbage takes about 50 MiB, however little it keeps: see paceCollector in main.go.
	const mostMiB = 60
	for range 2 {
		r := runUnderCap(t, cluster, checks)
		if r.Status != report.StatusClean || r.Scanned.Nodes != nodes || r.peakMiB > mostMiB {
			t.Fatalf("want a clean run within %d MiB, got %+v", mostMiB, r)
		}
	}

	// If they are all to be remembered, they still do not fit the ledger.
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	text := "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\nrules: []\nremember: {annotations: ['*']}\n"
	if err := os.WriteFile(policy, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	r := runUnderCap(t, cluster, checks, "--policy", policy)
	warned := slices.ContainsFunc(r.Warnings, func(n report.Notice) bool { return n.Code == report.NoticeRecordTooLarge })
	if len(r.Errors) > 0 || !warned {
		t.Errorf("want no error and a warning of records that are too large, got %.2000s", fmt.Sprint(r.Errors, r.Warnings))
	}
}
