package netbird

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// planner builds one plan.
type planner struct {
	*routeCheck
	check.Plan
	// finalizerFixes holds the fix that gives a route its finalizer, which must be there before it is published.
	finalizerFixes map[types.UID][]*check.Fix
	// detachFixes holds the fix that takes a proxy service off its present targets, by deleting or updating it.
	detachFixes map[*proxyService]*check.Fix
	cleanUps    cleanUps
}

func (c *routeCheck) Plan() check.Plan {
	if c.waitingFor != "" {
		return check.Plan{Waiting: c.waitingFor}
	}
	p := &planner{
		routeCheck:     c,
		finalizerFixes: map[types.UID][]*check.Fix{},
		detachFixes:    map[*proxyService]*check.Fix{},
		cleanUps:       cleanUps{},
	}
	for _, b := range c.broken {
		p.Hold(check.Manual(report.ReasonInvalid, "correct the object; until then what depends on it stays as it is"), newFinding(b.Ref, codeRouteHeld, b.Err.Error()))
	}
	for _, d := range p.desired {
		if d.held != nil {
			p.Hold(d.held.Verdict, newFinding(d.as(httpRoutes), codeRouteHeld, d.held.why))
		}
		p.addFinalizer(d)
	}
	for _, step := range cleanUpOrder {
		step(p)
	}
	if c.reportOnly != nil {
		p.HoldFixes(*c.reportOnly)
	}
	return p.Plan
}

// add plans a fix that starts only once the fixes in after have been applied.
func (p *planner) add(action string, object cluster.Ref, finding report.Finding, step check.Step, after ...*check.Fix) *check.Fix {
	fix := &check.Fix{
		Object:   object,
		Findings: []report.Finding{finding},
		Action:   action,
		Step:     step,
		After:    slices.Clone(after),
		// The message holds the hostname and the targets, so only the very same fix counts as flapping.
		Flapping: check.FlapKeys{Keys: []string{finding.Message}},
	}
	p.Fixes = append(p.Fixes, fix)
	return fix
}
