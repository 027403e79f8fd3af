package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/apply"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/notice"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/job/internal/session"
	"github.com/nodemend/nodemend/report"
)

const pollInterval = 300 * time.Millisecond

// PassResult is one look at the cluster, and what was done about it.
type PassResult struct {
	Scanned  report.Scanned
	Checks   map[report.CheckName]report.CheckResult
	Findings []report.Finding
	Warnings []report.Notice
	Errors   []error

	// news are warnings that no later pass repeats.
	news   []report.Notice
	paused bool
	// awaited has an entry for each check with fixes that are yet to take effect.
	awaited []plan.Awaited
}

// pass has a method for each step of [runPass].
type pass struct {
	session *session.Session
	options Options
	handle  check.Handle
	plans   map[report.CheckName]plan.Plan
	result  PassResult
}

// observe returns the checks that could read all they need.
func (p *pass) observe(ctx context.Context) map[report.CheckName]check.Check {
	p.result.Checks = map[report.CheckName]report.CheckResult{}
	checks := map[report.CheckName]check.Check{}
	for _, definition := range p.options.Checks {
		p.handle.Stamps[checkStamp+string(definition.Name)] = p.session.Client.Now()
		checks[definition.Name] = definition.New(p.handle)
	}
	dropIfFailed := func(name report.CheckName, err error) {
		if err != nil {
			p.result.Errors = append(p.result.Errors, err)
			p.result.Checks[name] = report.CheckResult{State: report.StateFailed}
			delete(checks, name)
		}
	}
	for _, definition := range p.options.Checks {
		if early, isEarly := checks[definition.Name].(check.EarlyObserver); isEarly {
			dropIfFailed(definition.Name, early.ObserveBeforeNodes(ctx))
		}
	}
	for _, definition := range p.options.Checks {
		if c, alive := checks[definition.Name]; alive {
			dropIfFailed(definition.Name, c.Observe(ctx))
		}
	}
	p.recordAddresses()
	return checks
}

func (p *pass) plan(checks map[report.CheckName]check.Check) (all plan.Plan) {
	p.plans = map[report.CheckName]plan.Plan{}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		one := checks[name].Plan()
		p.plans[name] = one
		p.result.Checks[name] = report.CheckResult{State: report.StateRan}
		if one.Waiting != "" {
			p.result.Checks[name] = report.CheckResult{State: report.StateWaiting}
			p.warn(report.Notice{Code: report.NoticeCheckWaiting, Message: string(name) + " is waiting: " + one.Waiting})
		}
		all.Add(one)
	}
	p.result.news = append(p.moveWarnings(), all.News...)
	return all
}

// hold turns the fixes that must not be made into reports.
func (p *pass) hold(all plan.Plan) plan.Plan {
	steady := p.holdFlapping(all)
	return p.holdRechecked(steady)
}

// holdFlapping holds back the fixes that keep being undone, and sends those that failed before to the back.
func (p *pass) holdFlapping(all plan.Plan) plan.Plan {
	allowed := plan.Plan{Findings: all.Findings, Warnings: all.Warnings}
	for _, fix := range all.Fixes {
		if verdict, flapping := p.handle.History.Flapping(fix.FlapKeys()); flapping {
			allowed.Hold(verdict, fix.Findings...)
			continue
		}
		fix.FailedAt = p.session.Findings.FailedAt(fix.Findings[0])
		allowed.Fixes = append(allowed.Fixes, fix)
	}
	return allowed
}

// holdRechecked asks the fixes that depend on the nodes again, now that all changes to them are known.
func (p *pass) holdRechecked(all plan.Plan) plan.Plan {
	nodes := plan.NodesAfter(p.handle.Scope.Listed(), all.Fixes)
	allowed := plan.Plan{Findings: all.Findings, Warnings: all.Warnings}
	for _, fix := range all.Fixes {
		if fix.Recheck != nil {
			if verdict, held := fix.Recheck(nodes); held {
				allowed.Hold(verdict, fix.Findings...)
				continue
			}
		}
		allowed.Fixes = append(allowed.Fixes, fix)
	}
	return allowed
}

func (p *pass) apply(ctx context.Context, allowed plan.Plan) (applied []*plan.Fix) {
	executor := apply.Executor{
		Events:       printableEvents{apply.NewEventRecorder(p.session.Client)},
		Log:          p.options.Log,
		BatchSize:    p.options.BatchSize,
		MaxFixes:     p.options.MaxFixes(p.handle.Scope.NodeCount()),
		PollInterval: pollInterval,
	}
	if p.session.Locked() {
		executor.Lock = p.session
	}
	executor.IsPaused = func(fix *plan.Fix) bool {
		node := fix.Findings[0].Node
		return p.session.Pause.Covers(node, p.handle.Scope.Listed().Find(node))
	}
	// This read lets a dry run show the pause. An error can wait for the
	// executor, which asks again before it sends anything.
	_ = p.session.ReadPause(ctx)
	pause := p.session.Pause
	if !pause.Until.IsZero() {
		executor.Paused = true
		message := fmt.Sprintf("fixes are paused until %s; nodemend resume ends that", pause.Until.UTC().Format(time.RFC3339))
		p.warn(report.Notice{Code: report.NoticePaused, Message: message})
	}
	if len(pause.Nodes) > 0 {
		p.warn(report.Notice{Code: report.NoticePaused, Message: "fixes are paused on " + pause.DescribeNodes() + "; nodemend resume ends that"})
	}

	outcome := executor.Apply(ctx, allowed)
	p.result.Findings = outcome.Findings
	p.result.paused = outcome.Paused
	p.result.Errors = append(p.result.Errors, outcome.Errors...)
	p.warn(outcome.Warnings...)
	return outcome.Applied
}

func (p *pass) remember(ctx context.Context, applied []*plan.Fix) {
	now := p.session.Client.Now()
	for _, fix := range applied {
		p.handle.History.Record(fix.FlapKeys(), now)
	}
	err := p.session.Findings.Update(p.result.Findings, p.originOf, p.checked(now), now)
	if notice.Is[*ledger.DamageError](err) {
		p.options.Log.Debug("a finding was not stored", "error", err) // the damage is reported below
	} else {
		p.warn(notice.Of(err)...)
	}
	damage := p.session.Ledger.Damage()
	if damage != nil {
		p.result.Errors = append(p.result.Errors, damage)
	}
	if !p.session.Locked() || slices.ContainsFunc(p.result.Errors, notice.Is[*check.BadInputError]) {
		return
	}
	if err := p.session.Save(ctx); err != nil {
		p.result.Errors = append(p.result.Errors, err)
	}
}

func (p *pass) report() PassResult {
	p.warn(p.handle.Scope.Warnings()...)
	for _, name := range slices.Sorted(maps.Keys(p.plans)) {
		one := p.plans[name]
		p.result.Scanned = plan.AddScanned(p.result.Scanned, one.Scanned)
		if one.Awaited == nil {
			continue
		}
		if awaited := one.Awaited(); awaited.Count > 0 {
			p.result.awaited = append(p.result.awaited, awaited)
		}
	}
	p.result.Scanned.Nodes = p.handle.Scope.NodeCount()
	return p.result
}

func (p *pass) warn(warnings ...report.Notice) {
	p.result.Warnings = append(p.result.Warnings, warnings...)
}
