package checktest

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// Output is what a command did.
type Output struct {
	Exit           int
	Stdout, Stderr string
	Requests       lab.Requests
}

// Command runs nodemend, and collects its requests from the audit log.
func (s *Scene) Command(args ...string) Output {
	s.Helper()
	mark, err := s.Cluster.Mark()
	s.Must(err)
	out := s.Invoke(s.Context(), args...)
	out.Requests, err = s.Cluster.RequestsSince(s.Context(), mark)
	s.Must(err)
	return out
}

// Invoke runs nodemend without collecting its requests, so several may run at once.
func (s *Scene) Invoke(ctx context.Context, args ...string) Output {
	var stdout, stderr bytes.Buffer
	clock := cmp.Or[parallel.Clock](s.Clock, &SkippingClock{})
	exit := s.Main(parallel.WithClock(ctx, clock), slices.Concat(s.Flags, args), &stdout, &stderr)
	return Output{Exit: exit, Stdout: stdout.String(), Stderr: stderr.String()}
}

// Result is a run whose summary has passed the schema.
type Result struct {
	Output
	report.Summary
	t *testing.T
}

// Run is Command for a command that prints a summary.
func (s *Scene) Run(args ...string) Result {
	s.Helper()
	return s.Parse(s.Command(args...))
}

// Parse reads the summary that a command printed.
func (s *Scene) Parse(out Output) Result {
	s.Helper()
	return Result{Output: out, Summary: labtest.Summary(s.T, out.Stdout), t: s.T}
}
