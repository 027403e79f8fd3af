package check

import (
	"github.com/nodemend/nodemend/report"
)

// Plan is one check's view of the cluster.
type Plan struct {
	// Findings are those that no write of this run can fix. Each has its outcome.
	Findings []report.Finding
	Fixes    []*Fix
	Warnings []report.Notice
	// Scanned counts what the check listed itself. The engine counts the nodes.
	Scanned report.Scanned
	// Waiting, if set, says what the check waits for before it looks at anything.
	Waiting string
	// Partial means that the check lacked some input, so a finding that it did not make may still hold.
	Partial bool
	// Basis is a digest of the settings that decide what the check finds, if it has such.
	Basis string
	// Examined is set by a check whose Basis chooses its objects. It reports whether a finding's was among them.
	Examined func(report.Finding) bool
	// Awaited, if set, is asked once the fixes have been applied.
	Awaited func() Awaited
}

// Awaited is the fixes that were applied but are yet to take effect. UNTIL_CLEAN waits for them.
type Awaited struct {
	Count int
	// Warning is given if the wait ends while Count is above 0.
	Warning report.Notice
}

// Add appends another plan's findings, fixes and warnings.
func (p *Plan) Add(other Plan) {
	p.Findings = append(p.Findings, other.Findings...)
	p.Fixes = append(p.Fixes, other.Fixes...)
	p.Warnings = append(p.Warnings, other.Warnings...)
}

// FindingCount includes the findings of the fixes.
func (p *Plan) FindingCount() int {
	count := len(p.Findings)
	for _, fix := range p.Fixes {
		count += len(fix.Findings)
	}
	return count
}

// Hold reports findings that get no fix.
func (p *Plan) Hold(verdict Verdict, findings ...report.Finding) {
	for _, finding := range findings {
		p.Findings = append(p.Findings, verdict.On(finding))
	}
}

// HoldFixes turns every fix into a report.
func (p *Plan) HoldFixes(verdict Verdict) {
	for _, fix := range p.Fixes {
		p.Hold(verdict, fix.Findings...)
	}
	p.Fixes = nil
}

// AddScanned sums what two checks listed.
func AddScanned(a, b report.Scanned) report.Scanned {
	return report.Scanned{Nodes: a.Nodes + b.Nodes, Pods: a.Pods + b.Pods}
}
