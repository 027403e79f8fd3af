package engine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemend/nodemend/job/internal/check"
)

// busyPollDelay puts a refresh off while fixes are ready to be sent, which it would only hold up.
const busyPollDelay = 3 * time.Second

// awaitedSources are those worth waiting for: their limiters hold back a fix that MaxFixes would allow.
func (e *Executor) awaitedSources() map[check.Source][]check.Limiter {
	if e.started >= e.MaxFixes {
		return nil
	}
	limiters := sets.New[check.Limiter]()
	for _, fix := range e.waiting {
		limiters.Insert(fix.Limiters...)
	}
	sources := map[check.Source][]check.Limiter{}
	for limiter := range limiters {
		if source := limiter.Awaited(); source != nil {
			sources[source] = append(sources[source], limiter)
		}
	}
	return sources
}

func (e *Executor) refreshLimiters(ctx context.Context) {
	start := time.Now()
	due := e.nextPoll
	if len(e.prepared) > 0 {
		due = due.Add(busyPollDelay)
	}
	if start.Before(due) {
		return
	}
	for source, limiters := range e.awaitedSources() {
		err := source.Refresh(ctx, limiters)
		// A source that cannot be read stays as it was, which is safe.
		if err != nil && ctx.Err() == nil {
			e.Log.Warn("cannot see whether more fixes may start", "error", err)
		}
	}
	// Resting as long as the reads took keeps a large one from saturating the server.
	e.nextPoll = time.Now().Add(max(e.PollInterval, time.Since(start)))
}
