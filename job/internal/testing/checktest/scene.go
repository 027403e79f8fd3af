package checktest

import (
	"context"
	"io"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// MainFunc has the signature of [job.Main].
type MainFunc func(ctx context.Context, args []string, stdout, stderr io.Writer) int

// Scene is an empty cluster that one test has to itself, and the means to run
// nodemend against it under the shipped roles.
type Scene struct {
	*testing.T
	Cluster *lab.Cluster
	// Main is what a run calls. It is job.Main unless a test replaces it.
	Main MainFunc
	// Flags go before those of each run.
	Flags []string
	// Clock is what runs wait by. If it is nil, each gets a [SkippingClock] of its own.
	Clock parallel.Clock

	proxy *lab.Proxy
}

// New returns a scene that holds the objects.
func New(t *testing.T, objects ...lab.Object) *Scene {
	t.Helper()
	s := NewWithoutCluster(t)
	s.Cluster = labtest.Borrow(t)
	s.Flags = []string{"--kubeconfig", s.Cluster.Kubeconfig}
	s.Add(objects...)
	return s
}

// NewWithoutCluster returns a scene for commands that need no cluster. Run them with Invoke.
func NewWithoutCluster(t *testing.T) *Scene {
	return &Scene{T: t, Main: job.Main}
}

// NewWithStalePod starts with the node n1 and its pod p, which holds an old address.
func NewWithStalePod(t *testing.T) *Scene {
	t.Helper()
	return New(t, NodeAt("n1", "10.0.0.2"), PodAt("p", "10.0.0.1"))
}

// NewWithRecordedNode starts with a node that one run has recorded in the ledger.
func NewWithRecordedNode(t *testing.T, node lab.Node) *Scene {
	t.Helper()
	s := New(t, node)
	s.Run().WantExit(job.ExitOK)
	return s
}

// Must ends the test on an error.
func (s *Scene) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// NoError is Must for goroutines other than the test's own.
func (s *Scene) NoError(err error) {
	s.Helper()
	if err != nil {
		s.Error(err)
	}
}

// withinBaseRole are the checks that need no role of their own.
var withinBaseRole = []report.CheckName{report.CheckPodIP, report.CheckNodeMetadata, report.CheckNodeAddress}

// Enable installs what the opt-in checks among these need, and has later runs make these checks.
func (s *Scene) Enable(checks ...report.CheckName) {
	s.Helper()
	for _, name := range checks {
		if !slices.Contains(withinBaseRole, name) {
			s.Must(s.Cluster.Enable(s.Context(), name))
		}
		s.Flags = append(s.Flags, "--checks="+string(name))
	}
}
