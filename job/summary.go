package job

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// newSummary starts with every check failed, which holds for any that the run never reaches.
func newSummary(inv *invocation, started time.Time) report.Summary {
	summary := report.Summary{
		Kind: report.Kind, SchemaVersion: report.SchemaVersion, Version: currentVersion(),
		Cluster: inv.ClusterName, StartedAt: started, DryRun: inv.DryRun,
		Checks:   map[report.CheckName]report.CheckResult{},
		Warnings: slices.Clone(inv.Warnings),
	}
	for _, definition := range inv.checks {
		summary.Checks[definition.Name] = report.CheckResult{State: report.StateFailed}
	}
	return summary
}

func (r *run) warn(notices ...report.Notice) {
	r.summary.Warnings = appendNew(r.summary.Warnings, notices)
}

// warnOf reports an error that the run got past.
func (r *run) warnOf(err error, consequence string) {
	for _, notice := range noticesOf(err) {
		notice.Message += consequence
		r.warn(notice)
	}
}

func (r *run) fail(err error) {
	if panicked, is := errors.AsType[*parallel.PanicError](err); is {
		r.log.Error(panicked.Error(), "stack", string(panicked.Stack))
	}
	r.summary.Errors = appendNew(r.summary.Errors, noticesOf(err))
}

// appendNew drops repeats, as when one failed list fails every check that shares it.
func appendNew(notices, more []report.Notice) []report.Notice {
	for _, notice := range more {
		if !slices.Contains(notices, notice) {
			notices = append(notices, notice)
		}
	}
	return notices
}

// conclude fills in the counts and the status.
func (r *run) conclude() {
	s := &r.summary
	if r.skipped {
		for name := range s.Checks {
			s.Checks[name] = report.CheckResult{State: report.StateWaiting}
		}
	}
	s.Tally()
	waiting := r.awaited > 0
	for _, result := range s.Checks {
		waiting = waiting || result.State == report.StateWaiting
	}
	switch {
	case len(s.Errors) > 0 || s.Counts.Failed > 0:
		s.Status = report.StatusFailed
	case r.skipped:
		s.Status = report.StatusSkipped
	case s.Counts.Manual > 0:
		s.Status = report.StatusAttention
	case s.Counts.Deferred > 0 || s.Counts.Planned > 0 || waiting:
		s.Status = report.StatusPending
	case s.Counts.Fixed > 0:
		s.Status = report.StatusRepaired
	default:
		s.Status = report.StatusClean
	}
}

// result is the summary as it stands.
func (r *run) result() report.Summary {
	r.conclude()
	s := r.summary
	s.DurationMs = time.Since(s.StartedAt).Milliseconds()
	s.StartedAt = s.StartedAt.UTC().Truncate(time.Second)
	return s
}

// print writes the run's summary, after which nothing is logged, and returns the exit code.
func (inv *invocation) print(r *run) int {
	s := r.result()
	writeTerminationMessage(s)

	var err error
	if inv.Output == config.OutputText {
		inv.stderr.mute()
		err = s.WriteText(inv.stdout, wantsColour(inv.stdout))
	} else {
		for _, warning := range s.Warnings {
			inv.log.Warn(warning.Message, "code", warning.Code)
		}
		for _, failure := range s.Errors {
			inv.log.Error(failure.Message, "code", failure.Code)
		}
		inv.stderr.mute()
		_, err = inv.stdout.Write(s.Line(inv.SummaryBytes))
	}
	if err != nil {
		_, _ = fmt.Fprintln(inv.stderr.out, "nodemend: the summary could not be printed:", err)
		return ExitFailed
	}

	switch s.Status {
	case report.StatusFailed:
		return max(ExitFailed, exitCodeOf(s.Errors))
	case report.StatusSkipped, report.StatusAttention, report.StatusPending:
		if inv.FailOnDrift {
			return ExitDrift
		}
	}
	return ExitOK
}
