package engine

import (
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger/track"
	"github.com/nodemend/nodemend/job/internal/sink"
	"github.com/nodemend/nodemend/report"
)

// notify tells the sinks, once the Lease is free again. A sink that fails is only a warning.
func (r *run) notify() error {
	if !r.tellsSinks() {
		return nil
	}
	news := sink.News{
		Summary: r.summary.finish(), Open: r.open, Paused: r.paused, FixTotals: r.fixTotals,
		NewRefusal: r.newRefusal, Holder: r.holder, Now: time.Now().UTC(),
	}
	if r.session != nil {
		news.Now = r.session.Client.Now()
		news.Skew = r.session.Client.Skew()
	}
	if news.Open != nil {
		news.Workloads = track.Workloads(r.session.Ledger, news.Open.Now)
	}
	warnings := r.options.Sinks.Send(r.until.notify, news)
	r.summary.warn(warnings...)
	return nil
}

func (r *run) tellsSinks() bool {
	return r.options.Sinks.Any() && (!r.options.DryRun || r.options.NotifyDryRun)
}

// openSince pairs the findings that are open after the work with those that were before.
func (r *run) openSince(before []report.Finding) *sink.Open {
	if r.options.DryRun {
		// The ledger's findings are those of runs that write, and not a dry run's to resolve.
		return &sink.Open{Now: r.summary.finish().Findings}
	}
	return &sink.Open{Before: before, Now: r.session.Findings.All()}
}

func (r *run) readOpenAlerts() {
	if err := r.session.ReadLedger(r.until.cleanUp); err != nil {
		r.summary.warnOf(err, "; the open alerts were not renewed")
		return
	}
	open := r.session.Findings.All()
	r.openBefore = len(open)
	r.open = &sink.Open{Before: open, Now: open}
}
