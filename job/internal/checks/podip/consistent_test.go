package podip_test

import (
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// With a resourceVersion, a server may answer from a cache that is behind.
func TestAnEvictionRestsOnConsistentReads(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	r := s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")

	listed := map[string]bool{}
	for _, request := range r.Requests {
		if request.Verb == lab.List {
			listed[request.Resource] = true
		}
		if request.Verb != lab.Watch && strings.Contains(request.URI, "resourceVersion") {
			t.Errorf("the reply may be out of date: %s", request.URI)
		}
	}
	if !listed["nodes"] || !listed["pods"] {
		t.Errorf("want lists of nodes and pods, got %v", r.Requests)
	}
}
