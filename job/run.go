package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/sink"
	"github.com/nodemend/nodemend/report"
)

// After the work has ended, a run has 10 s to report. These leave room to print and exit.
const (
	windUpTime = 5 * time.Second
	notifyTime = 8500 * time.Millisecond
	giveUpTime = 9200 * time.Millisecond
)

// run is one run, from the Lease to the summary.
type run struct {
	*invocation
	session
	summary report.Summary
	skipped bool
	// awaited counts the replacements that UNTIL_CLEAN did not see become Ready.
	awaited int
	paused  bool
	// open is nil until the ledger has been read.
	open *sink.Open
}

func runCommand(ctx context.Context, inv *invocation) int {
	return inv.print(supervise(ctx, inv))
}

// supervise returns a finished run in time, even if something that ignores its
// context hangs, such as a credential plugin or a policy on a dead mount.
func supervise(ctx context.Context, inv *invocation) *run {
	started := time.Now()
	work, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	defer cancel(nil)
	defer context.AfterFunc(ctx, func() { cancel(errInterrupted) })()
	work, cancelTimeout := context.WithTimeout(work, inv.Timeout)
	defer cancelTimeout()
	reporting, cancelReporting := parallel.Outlive(work, notifyTime)
	defer cancelReporting()
	overdue, cancelOverdue := parallel.Outlive(work, giveUpTime)
	defer cancelOverdue()

	finished := make(chan *run, 1)
	go func() {
		r := &run{invocation: inv, summary: newSummary(inv, started)}
		r.fail(parallel.Catch(func() error { return r.execute(work) }))
		r.fail(parallel.Catch(func() error { r.notify(reporting); return nil }))
		finished <- r
	}()
	select {
	case r := <-finished:
		return r
	case <-overdue.Done():
		r := &run{invocation: inv, summary: newSummary(inv, started)}
		r.summary.Errors = []report.Notice{{
			Code:    report.NoticeDeadline,
			Message: "the run hung and was abandoned, so its findings are unknown; check the kubeconfig's credential plugin and the policy's mount",
		}}
		return r
	}
}

func (r *run) execute(work context.Context) error {
	if r.badInput != nil {
		return check.BadInput(r.badInput)
	}
	if err := r.prepare(r.invocation); err != nil {
		return err
	}
	r.summary.PolicyDigest = r.policies.Digest()

	windUp, cancel := parallel.Outlive(work, windUpTime)
	defer cancel()
	wait := r.LockWait
	if r.UntilClean {
		wait = r.Timeout
	}
	if !r.DryRun {
		err := r.lock(work, wait)
		if held, isHeld := errors.AsType[*ledger.HeldError](err); isHeld {
			r.skipped = true
			r.warn(report.Notice{Code: report.NoticeLeaseHeld, Message: held.Error()})
			r.recallOpenAlerts(windUp)
			return nil
		}
		if err != nil {
			return err
		}
	}

	r.fail(parallel.Catch(func() error { return r.mend(work, windUp) }))
	if r.lease == nil {
		return nil
	}
	r.conclude()
	r.notes.Record(r.summary, r.client.Now())
	return r.lease.Release(windUp, r.notes)
}

func (r *run) mend(work, windUp context.Context) error {
	if err := r.recall(work); err != nil {
		if !r.DryRun || work.Err() != nil {
			return err
		}
		r.warnOf(err, "; the plan goes on as if this were a first run")
	}
	before := r.findings.All()
	last := r.pass(work, windUp)
	if r.UntilClean && !r.DryRun {
		last = r.repeat(work, windUp, last)
		if r.awaited = last.awaited; r.awaited > 0 {
			r.warn(report.Notice{Code: report.NoticeReplacementUnready, Message: fmt.Sprintf("replacements that are not Ready yet: %d", r.awaited)})
		}
	}
	r.summary.Scanned, r.summary.Findings = last.scanned, last.findings
	r.paused, r.open = last.paused, &sink.Open{Before: before, Now: r.findings.All()}
	maps.Copy(r.summary.Checks, last.checks)
	r.warn(last.warnings...)
	return errors.Join(last.errors...)
}
