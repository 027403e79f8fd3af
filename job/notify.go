package job

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/job/internal/sink"
)

// notify tells the sinks, once the Lease is free again.
func (r *run) notify(ctx context.Context) {
	if r.DryRun && !r.NotifyDryRun {
		return
	}
	news := sink.News{Summary: r.result(), Open: r.open, Paused: r.paused, Now: time.Now().UTC()}
	if r.client != nil {
		news.Now = r.client.Now()
	}
	if r.DryRun && r.open != nil {
		// The ledger's findings are those of runs that write, and not a dry run's to resolve.
		news.Open = &sink.Open{Now: news.Summary.Findings}
	}
	r.warn(sink.New(&r.Settings).Send(ctx, news)...)
}

// recallOpenAlerts lets a skipped run renew the alerts, so that they do not lapse during a long run.
func (r *run) recallOpenAlerts(ctx context.Context) {
	if len(r.AlertmanagerURL) == 0 {
		return
	}
	if err := r.recall(ctx); err != nil {
		r.warnOf(err, "; the open alerts were not renewed")
		return
	}
	open := r.findings.All()
	r.open = &sink.Open{Before: open, Now: open}
}
