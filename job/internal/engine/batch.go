package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

const (
	// inFlightGrace lets a write that is under way at the deadline get its answer.
	inFlightGrace = 2 * time.Second
	// maxServerErrors is how many of a check's fixes in a row may meet a failing server.
	maxServerErrors = 5
)

// applyBatches repeats "prepare, save, confirm, apply a batch" until no fix can go on.
//
// No write is sent before its note in the ledger has been saved, nor without
// asking for the Lease and the pause since the batch before.
func (e *Executor) applyBatches(ctx context.Context) error {
	for {
		needsSave := e.prepare()
		if len(e.prepared) == 0 && len(e.awaited()) == 0 {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if needsSave {
			if err := e.Lock.Save(ctx); err != nil {
				return err
			}
		}
		if err := e.Lock.Confirm(ctx); err != nil {
			return err
		}
		e.dropPaused()
		idle := len(e.prepared) == 0
		if err := e.applyBatch(ctx); err != nil {
			return err
		}
		for pacer, waiting := range e.awaited() {
			// A pacer that cannot read stays as it was, which is safe.
			if err := pacer.Refresh(ctx, waiting, idle); err != nil && ctx.Err() == nil {
				e.Log.Warn("cannot see whether more fixes may start", "error", err)
			}
		}
	}
}

// awaited returns the pacers that are worth waiting for, each with its fixes.
func (e *Executor) awaited() map[check.Pacer][]*check.Fix {
	if e.started >= e.MaxFixes {
		return nil
	}
	paced := check.ByPacer(e.waiting)
	maps.DeleteFunc(paced, func(pacer check.Pacer, waiting []*check.Fix) bool { return !pacer.Awaits(waiting) })
	return paced
}

// prepare prepares all the fixes that may start, so that many batches share one
// save. It reports whether there were any.
func (e *Executor) prepare() bool {
	var prepared []*check.Fix
	for admitted := e.admit(); len(admitted) > 0; admitted = e.admit() {
		for _, fix := range admitted {
			err := fix.Step.Prepare()
			if err == nil {
				prepared = append(prepared, fix)
				continue
			}
			e.started--
			e.reportUnprepared(fix, err)
		}
	}
	// A fix that its pacer has just let through goes first, or that pacer would wait for the others.
	e.prepared = append(prepared, e.prepared...)
	return len(prepared) > 0
}

// reportUnprepared leaves a lack of room to a person, since as an error it would fail every run.
func (e *Executor) reportUnprepared(fix *check.Fix, err error) {
	if !errors.Is(err, ledger.ErrTooLarge) {
		e.report(check.Deferred(report.ReasonWaiting, "the ledger cannot hold its intent"), fix)
		e.outcome.Errors = append(e.outcome.Errors, err)
		return
	}
	verdict := check.Manual(report.ReasonLedgerFull,
		"a fix is noted in the ledger before it is made; make room by declaring fewer keys, extending remember.ignore or narrowing remember.annotations")
	verdict.Detail = err.Error()
	e.report(verdict, fix)
}

type attempt struct {
	result   check.Result
	panicErr error
	eventErr error
}

// applyBatch returns an error only for a panic.
func (e *Executor) applyBatch(ctx context.Context) error {
	size := min(e.BatchSize, len(e.prepared))
	batch := slices.Clone(e.prepared[:size])
	e.prepared = e.prepared[size:]

	attempts := make([]attempt, size)
	parallel.Each(e.BatchSize, batch, func(i int, fix *check.Fix) { attempts[i] = e.applyOne(ctx, fix) })

	var panics []error
	for i, fix := range batch {
		e.finish(fix, attempts[i].result)
		e.warnOfEvent(attempts[i].eventErr)
		panics = append(panics, attempts[i].panicErr)
	}
	for _, fix := range batch {
		e.stopIfServerFails(fix.Check())
	}
	return errors.Join(panics...)
}

func (e *Executor) applyOne(ctx context.Context, fix *check.Fix) (a attempt) {
	stepCtx, cancel := parallel.Outlive(ctx, inFlightGrace)
	defer cancel()
	// The deadline ends new fixes. One that has begun to write may finish.
	begun := false
	stepCtx = cluster.PermitWrites(stepCtx, func() error {
		if !begun && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		begun = true
		return e.Lock.Held()
	})

	a.panicErr = parallel.Catch(func() error {
		a.result = fix.Step.Apply(stepCtx)
		fixed := fix.Findings[:a.result.FixedFindings]
		if a.result.Applied() {
			fixed = fix.Findings
		}
		if len(fixed) > 0 {
			a.eventErr = e.Events.Record(stepCtx, fix, fixed)
		}
		return nil
	})
	switch {
	case a.panicErr != nil && !a.result.Applied():
		verdict := check.Verdict{Outcome: report.OutcomeFailed, Reason: report.Reason(metav1.StatusReasonInternalError), Detail: a.panicErr.Error()}
		a.result = check.Result{Verdict: verdict, MayHaveApplied: begun}
	case !begun && stepCtx.Err() != nil:
		a.result = check.Result{} // time ran out during its reads
	}
	return a
}

func (e *Executor) finish(fix *check.Fix, result check.Result) {
	replacement := fix.Step.Finish(result)
	for _, finding := range fix.Findings[:result.FixedFindings] {
		e.outcome.Findings = append(e.outcome.Findings, check.WriteResult(nil).On(finding))
	}
	fix.Findings = fix.Findings[result.FixedFindings:]

	wrote := result.Applied() || result.PartlyApplied || result.Outcome == report.OutcomeFailed
	if !wrote || replacement != nil {
		e.started-- // its share of MaxFixes is free again
	}
	switch {
	case replacement != nil:
		e.replace(*replacement)
	case result.Outcome == "":
		e.waiting = slices.Insert(e.waiting, 0, fix)
	default:
		e.report(result.Verdict, fix)
		e.log(fix, result)
	}
	if result.Applied() {
		fix.MarkDone()
		e.outcome.Applied = append(e.outcome.Applied, fix)
	}
	if result.ServerTrouble {
		e.serverErrors[fix.Check()]++
	} else {
		e.serverErrors[fix.Check()] = 0
	}
}

// stopIfServerFails drops a check's remaining fixes, which would only add to its server's load.
func (e *Executor) stopIfServerFails(checkName report.CheckName) {
	count := e.serverErrors[checkName]
	if count < maxServerErrors {
		return
	}
	delete(e.serverErrors, checkName)
	ofCheck := func(fix *check.Fix) bool { return fix.Check() == checkName }
	e.withdraw(ofCheck)
	dropped := extract(&e.waiting, ofCheck)
	e.report(check.Deferred(report.ReasonWaiting, "the server is in trouble"), dropped...)
	e.outcome.Errors = append(e.outcome.Errors,
		fmt.Errorf("%s stopped early: %d fixes in a row met a failing or overloaded server; the next run tries again", checkName, count))
}

func (e *Executor) log(fix *check.Fix, result check.Result) {
	log := e.Log.With("check", fix.Check(), "object", fix.Object.String())
	switch result.Outcome {
	case report.OutcomeFixed:
		log.Info("fixed", "was", fix.Findings[0].Message)
	case report.OutcomeFailed:
		log.Error("fix failed", "reason", result.Reason, "detail", result.Detail)
	default:
		log.Info(string(result.Outcome), "reason", result.Reason, "detail", result.Detail)
	}
}
