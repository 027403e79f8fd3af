package parallel

import (
	"context"
	"time"
)

// Clock is where a run reads this machine's time, and how it waits for the cluster. Only what
// races with other processes goes by real time: deadlines, and the renewal of the Lease.
type Clock interface {
	Now() time.Time
	// Sleep waits for d, and reports whether ctx outlasted it.
	Sleep(ctx context.Context, d time.Duration) bool
}

// SystemClock is the real one.
type SystemClock struct{}

// Now implements [Clock].
func (SystemClock) Now() time.Time { return time.Now() }

// Sleep implements [Clock].
func (SystemClock) Sleep(ctx context.Context, d time.Duration) bool { return Sleep(ctx, d) }

type clockKey struct{}

// WithClock hands a clock through job.Main, whose signature has no room for one. Tests use it to skip waits.
func WithClock(ctx context.Context, clock Clock) context.Context {
	return context.WithValue(ctx, clockKey{}, clock)
}

// ClockOf returns the clock of [WithClock], or else the system's.
func ClockOf(ctx context.Context) Clock {
	if clock, given := ctx.Value(clockKey{}).(Clock); given {
		return clock
	}
	return SystemClock{}
}
