package podip_test

import (
	"context"
	"io"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
)

// quickClock makes every wait long enough to be skipped, even that between two polls.
type quickClock struct{ checktest.SkippingClock }

func (c *quickClock) Sleep(ctx context.Context, d time.Duration) bool {
	return c.SkippingClock.Sleep(ctx, max(d, 400*time.Millisecond))
}

// newQuickScene is for tests in which no disruption budget has to keep up with a run.
func newQuickScene(t *testing.T, objects ...lab.Object) *checktest.Scene {
	t.Helper()
	s := checktest.New(t, objects...)
	s.Main = func(ctx context.Context, args []string, stdout, stderr io.Writer) int {
		return job.Main(parallel.WithClock(ctx, &quickClock{}), args, stdout, stderr)
	}
	return s
}
