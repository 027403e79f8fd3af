package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/sink"
	"github.com/nodemend/nodemend/report"
)

// Passes follow each other quickly while they fix things, and ever more slowly while they only wait.
const (
	shortestRest = 250 * time.Millisecond
	longestRest  = 8 * time.Second
)

// repeat serves UNTIL_CLEAN. It returns the fixes of all passes with what the last one left open.
func (r *run) repeat(work, windUp context.Context, last passResult) passResult {
	fixed := last.takeFixed()
	rest, again := shortestRest, last.unfinished()
	signOfLife := time.Now()
	for number := 1; ; number++ {
		if time.Since(signOfLife) > time.Minute && len(last.errors) == 0 {
			signOfLife = time.Now()
			sink.New(r.settings).PushSuccess(work, r.client.Now())
		}
		r.log.Info("progress", "pass", number, "fixed", len(fixed), "open", len(last.findings), "awaitingReady", last.awaited)
		if !again || last.paused || r.Held() != nil || slices.ContainsFunc(last.errors, is[*parallel.PanicError]) || !parallel.Sleep(work, rest) {
			break
		}
		next := r.pass(work, windUp)
		if more := next.takeFixed(); len(more) > 0 {
			fixed, rest = append(fixed, more...), shortestRest
		} else {
			rest = min(2*rest, longestRest)
		}
		if next.blind() && work.Err() != nil {
			break // time ran out during its lists, so the pass before has the latest view
		}
		// A list that fails in mid-roll does not end the roll.
		again = next.unfinished() || next.blind()
		if len(r.summary.Warnings) < maxCarriedWarnings {
			r.warnOf(errors.Join(last.errors...), " (in an earlier pass)")
		}
		last = next
	}
	last.findings = append(last.findings, fixed...)
	return last
}

const maxCarriedWarnings = 10

func (p *passResult) takeFixed() (fixed []report.Finding) {
	p.findings = slices.DeleteFunc(p.findings, func(f report.Finding) bool {
		if f.Outcome == report.OutcomeFixed {
			fixed = append(fixed, f)
		}
		return f.Outcome == report.OutcomeFixed
	})
	return fixed
}

func (p *passResult) unfinished() bool {
	return p.awaited > 0 || p.anyCheck(report.StateWaiting) ||
		slices.ContainsFunc(p.findings, func(f report.Finding) bool { return f.Outcome == report.OutcomeDeferred })
}

func (p *passResult) blind() bool { return p.anyCheck(report.StateFailed) }

func (p *passResult) anyCheck(state report.CheckState) bool {
	for _, result := range p.checks {
		if result.State == state {
			return true
		}
	}
	return false
}
