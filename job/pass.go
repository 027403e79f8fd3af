package job

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/apply"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

// pass looks at the cluster once, and mends what it can.
func (r *run) pass(ctx context.Context) {
	world := &check.World{Client: r.client, Settings: &r.Settings, Policy: r.policies}
	var all plan.Plan
	for _, definition := range r.checks {
		c := definition.New(world)
		if err := c.Observe(ctx); err != nil {
			r.fail(err)
			continue
		}
		p := c.Plan()
		state := report.StateRan
		if p.Waiting != "" {
			state = report.StateWaiting
			r.warn(report.Notice{Code: report.NoticeCheckWaiting, Message: string(definition.Name) + " is waiting: " + p.Waiting})
		}
		r.summary.Checks[definition.Name] = report.CheckResult{State: state}
		all.Add(p)
	}
	r.summary.Scanned = world.Scanned
	r.warn(world.ScopeWarnings()...)

	gate := apply.Gate{Client: r.client, Log: r.log, BatchSize: r.BatchSize, MaxFixes: r.MaxFixes}
	if r.lease != nil {
		gate.Lease = r.lease
	}
	outcome := gate.Apply(ctx, all)
	r.summary.Findings = outcome.Findings
	r.warn(outcome.Warnings...)
	for _, err := range outcome.Errors {
		r.fail(err)
	}
}
