package job

import (
	"context"
	"errors"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// After the work has ended, a run has 10 s to report. These leave room to print and exit.
const (
	windUpTime = 6 * time.Second
	giveUpTime = 9 * time.Second
)

// run is one run, from the Lease to the summary.
type run struct {
	*invocation
	summary  report.Summary
	policies *policy.Set
	client   *cluster.Client
	// lease is nil in a dry run, and if another run holds it.
	lease   *ledger.Lease
	skipped bool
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
	overdue, cancelOverdue := parallel.Outlive(work, giveUpTime)
	defer cancelOverdue()

	finished := make(chan *run, 1)
	go func() {
		r := &run{invocation: inv, summary: newSummary(inv, started)}
		r.fail(parallel.Catch(func() error { return r.execute(work) }))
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

func (r *run) execute(work context.Context) (err error) {
	if r.badInput != nil {
		return badInputError{r.badInput}
	}
	if r.policies, err = r.loadPolicy(); err != nil {
		return err
	}
	r.summary.PolicyDigest = r.policies.Digest()
	if r.client, err = r.connect(); err != nil {
		return err
	}

	windUp, cancel := parallel.Outlive(work, windUpTime)
	defer cancel()
	if !r.DryRun {
		r.lease, err = ledger.Acquire(work, r.client, r.LockWait)
		if held, isHeld := errors.AsType[*ledger.HeldError](err); isHeld {
			r.skipped = true
			r.warn(report.Notice{Code: report.NoticeLeaseHeld, Message: held.Error()})
			return nil
		}
		if err != nil {
			return err
		}
		defer func() { r.fail(r.lease.Release(windUp)) }()
	}
	r.pass(work)
	return nil
}
