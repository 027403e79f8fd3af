package checktest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/job/internal/parallel"
)

// longestRealWait leaves polling as it is, so that the simulated kubelet and the test keep up with a run.
const longestRealWait = 300 * time.Millisecond

// SkippingClock cuts a long wait short, and then shows that all of it has passed.
type SkippingClock struct{ skipped atomic.Int64 }

// Now implements [parallel.Clock].
func (c *SkippingClock) Now() time.Time { return time.Now().Add(time.Duration(c.skipped.Load())) }

// Sleep implements [parallel.Clock].
func (c *SkippingClock) Sleep(ctx context.Context, d time.Duration) bool {
	if d <= longestRealWait {
		return parallel.Sleep(ctx, d)
	}
	const instead = 50 * time.Millisecond
	c.skipped.Add(int64(d - instead))
	return parallel.Sleep(ctx, instead)
}
