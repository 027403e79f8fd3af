package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// WriteLock is what a run must hold in order to write.
type WriteLock interface {
	// Held returns an error once the Lease is known or feared to be lost.
	Held() error
	// Confirm asks the server whether the Lease is still held and no pause has begun.
	Confirm(ctx context.Context) error
	// Save stores what the prepared steps have noted in the ledger.
	Save(ctx context.Context) error
}

// ErrPaused is how a [WriteLock] says that someone has paused the fixes.
var ErrPaused = errors.New("fixes are paused")

// Executor applies one plan. Set its exported fields, then call [Executor.Apply] once.
//
// Each fix is in one place at a time, and only moves down, unless it is withdrawn:
//
//	waiting   it lacks a share of MaxFixes, its pacer's consent, or an earlier fix
//	prepared  it has all three, and has noted in the ledger what it will write
//	outcome   its findings have their verdict
type Executor struct {
	// Lock is nil in a dry run.
	Lock   WriteLock
	Events EventRecorder
	Log    *slog.Logger
	Paused bool
	// IsPaused, if set, tells the fixes that a pause of some nodes stops. It is asked again after each confirmation.
	IsPaused  func(*check.Fix) bool
	BatchSize int
	MaxFixes  int

	// open counts the outcome's first findings, which are those that the plans gave no fix.
	open     int
	waiting  []*check.Fix
	prepared []*check.Fix
	// started counts the fixes that hold a share of MaxFixes.
	started int
	// serverErrors counts each check's fixes in a row that met a failing server.
	serverErrors map[report.CheckName]int
	outcome      Outcome
}

// Outcome is what came of a plan.
type Outcome struct {
	Findings []report.Finding
	Warnings []report.Notice
	// Applied are the fixes whose writes were accepted.
	Applied []*check.Fix
	Paused  bool
	// Errors say why the executor stopped early, unless it merely ran out of time.
	Errors []error
}

// Apply sends the plan's fixes in batches until none can go on or ctx ends.
// Every finding of the plan is in the outcome, even after a panic.
func (e *Executor) Apply(ctx context.Context, p check.Plan) Outcome {
	e.serverErrors = map[report.CheckName]int{}
	e.outcome.Findings = make([]report.Finding, 0, p.FindingCount())
	e.enqueue(p)
	e.dropPaused()
	var err error
	switch {
	case e.Paused:
		err = ErrPaused
	case e.Lock == nil:
		e.dryRun()
	default:
		err = parallel.Catch(func() error { return e.applyBatches(ctx) })
	}

	switch {
	case err == nil:
	case errors.Is(err, ErrPaused):
		e.withdraw(everyFix)
		e.report(check.Deferred(report.ReasonPaused, ""), e.waiting...)
		e.waiting = nil
		e.outcome.Paused = true
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		e.stop(check.Deferred(report.ReasonDeadline, ""))
	default:
		e.outcome.Errors = append(e.outcome.Errors, err)
		e.stop(check.Deferred(report.ReasonWaiting, "the run stopped early"))
	}
	e.reportWaiting()
	return e.outcome
}

// dryRun takes each fix that could start to succeed.
func (e *Executor) dryRun() {
	admitted := e.admit()
	// No step is prepared, so a pacer would offer the same places again.
	paced := extract(&e.waiting, func(fix *check.Fix) bool { return fix.Pacer != nil })
	for len(admitted) > 0 {
		e.report(check.Verdict{Outcome: report.OutcomePlanned}, admitted...)
		for _, fix := range admitted {
			fix.MarkDone()
		}
		admitted = e.admit()
	}
	e.waiting = append(e.waiting, paced...)
}

// replace takes in the plan that follows a fix. It has looked at the object again, so
// whatever it says of a fault takes the place of the open findings on that fault.
func (e *Executor) replace(p check.Plan) {
	again := slices.Clone(p.Findings)
	for _, fix := range p.Fixes {
		again = append(again, fix.Findings...)
	}
	stillOpen := slices.DeleteFunc(e.outcome.Findings[:e.open], func(earlier report.Finding) bool {
		return slices.ContainsFunc(again, func(later report.Finding) bool { return sameFault(earlier, later) })
	})
	e.outcome.Findings = slices.Delete(e.outcome.Findings, len(stillOpen), e.open)
	e.open = len(stillOpen)
	p.Warnings = slices.DeleteFunc(slices.Clone(p.Warnings), func(warning report.Notice) bool { return slices.Contains(e.outcome.Warnings, warning) })
	e.enqueue(p)
}

func sameFault(a, b report.Finding) bool {
	return a.Check == b.Check && a.Code == b.Code && a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name && a.Node == b.Node
}

func (e *Executor) enqueue(p check.Plan) {
	e.outcome.Findings = slices.Insert(e.outcome.Findings, e.open, p.Findings...)
	e.open += len(p.Findings)
	e.outcome.Warnings = append(e.outcome.Warnings, p.Warnings...)
	e.waiting = append(check.Order(p.Fixes), e.waiting...)
}

// admit takes the fixes that may start out of the waiting ones.
func (e *Executor) admit() (admitted []*check.Fix) {
	admitted, e.waiting = check.Admit(e.waiting, e.MaxFixes-e.started)
	e.started += len(admitted)
	return admitted
}

// stop gives up on the fixes that nothing but the end of the run holds back.
func (e *Executor) stop(verdict check.Verdict) {
	e.withdraw(everyFix)
	e.report(verdict, e.admit()...)
}

func (e *Executor) dropPaused() {
	if e.IsPaused != nil {
		e.withdraw(e.IsPaused)
		e.report(check.Deferred(report.ReasonPaused, ""), extract(&e.waiting, e.IsPaused)...)
	}
}

func everyFix(*check.Fix) bool { return true }

// withdraw undoes the preparation of the chosen fixes, and lets them wait again.
func (e *Executor) withdraw(chosen func(*check.Fix) bool) {
	withdrawn := extract(&e.prepared, chosen)
	for _, fix := range withdrawn {
		fix.Step.Finish(check.Result{})
	}
	e.started -= len(withdrawn)
	e.waiting = append(withdrawn, e.waiting...)
}

// extract moves the chosen fixes out of a list. Both keep their order.
func extract(list *[]*check.Fix, chosen func(*check.Fix) bool) []*check.Fix {
	var extracted []*check.Fix
	for _, fix := range *list {
		if chosen(fix) {
			extracted = append(extracted, fix)
		}
	}
	*list = slices.DeleteFunc(*list, chosen)
	return extracted
}

// reportWaiting says of each fix that never started what held it back.
func (e *Executor) reportWaiting() {
	for _, fix := range e.waiting {
		switch {
		case fix.Blocked():
			e.report(check.Deferred(report.ReasonWaiting, "a fix that must come first has not landed"), fix)
		case fix.Pacer != nil && (e.started < e.MaxFixes || len(fix.Pacer.Admit([]*check.Fix{fix})) == 0):
			e.report(fix.Pacer.Verdict(fix), fix)
		default:
			e.report(check.Deferred(report.ReasonMaxFixes, ""), fix)
		}
	}
	e.waiting = nil
}

func (e *Executor) report(verdict check.Verdict, fixes ...*check.Fix) {
	for _, fix := range fixes {
		for _, finding := range fix.Findings {
			e.outcome.Findings = append(e.outcome.Findings, verdict.On(finding))
		}
	}
}
