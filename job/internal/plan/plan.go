// Package plan describes what a check found and what it would do about it, and
// decides which fixes fit a run's budget. Nothing here makes a request.
package plan

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// Plan is one check's view of the cluster.
type Plan struct {
	// Findings are those that no write of this run can mend. Each has its outcome.
	Findings []report.Finding
	Fixes    []*Fix
	Warnings []report.Notice
	// Waiting, if set, says what the check waits for before it looks at anything.
	Waiting string
	// Partial means that the check lacked some input, so a finding that it did not make may still hold.
	Partial bool
	// Awaited, if set, counts the fixes that were made but are yet to take effect.
	Awaited func() int
}

// Add appends another plan's contents.
func (p *Plan) Add(other Plan) {
	p.Findings = append(p.Findings, other.Findings...)
	p.Fixes = append(p.Fixes, other.Fixes...)
	p.Warnings = append(p.Warnings, other.Warnings...)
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

// Fix mends one object.
type Fix struct {
	Object cluster.Ref
	// Findings are what the fix mends. There is at least one, and the gate sets their outcome.
	Findings []report.Finding
	// Subjects must have keys. Their Object defaults to the fix's, under its check.
	Subjects Subjects
	// Action is the UpperCamelCase reason of the Event that records the fix.
	Action string
	// Urgent fixes go before their check's others.
	Urgent bool
	// FailedAt is when the fix last failed. Fixes that never did go first.
	FailedAt time.Time
	// Lane, if set, limits how many of its fixes are under way.
	Lane Lane
	// After are fixes of the same plan that must land before this one starts.
	After []*Fix
	Step  Step

	cleared bool
}

// Clear lets the fixes that come after this one start.
func (f *Fix) Clear() { f.cleared = true }

// Blocked reports whether a fix that must come first has not been cleared.
func (f *Fix) Blocked() bool {
	return slices.ContainsFunc(f.After, func(first *Fix) bool { return !first.cleared })
}

// Subjects name what a fix sets right, so that making it again and again shows up as a fight.
type Subjects struct {
	Object string
	Keys   []string
}

// Digest stands for a wanted state in the keys of [Subjects].
func Digest[T any](state T) string {
	sum := sha256.Sum256(cluster.JSON(state))
	return hex.EncodeToString(sum[:4])
}

// Touches returns the fix's subjects.
func (f *Fix) Touches() Subjects {
	subjects := f.Subjects
	if subjects.Object == "" {
		subjects.Object = string(f.Check()) + "/" + f.Object.String()
	}
	return subjects
}

// Check is the check that planned the fix.
func (f *Fix) Check() report.CheckName { return f.Findings[0].Check }

// Step is the work of a fix. Only the gate calls it.
type Step interface {
	// Intend notes in the ledger what is about to be sent. The gate saves that
	// before Send, and after an error it neither sends nor settles.
	Intend() error
	// Send does the work. Several steps send at once, so it shares no state with them.
	Send(ctx context.Context) Result
	// Settle follows every Intend, with the zero Result if nothing was sent. It may
	// return a plan that takes the place of the fix, such as a second try.
	Settle(Result) *Plan
}

// Lane paces fixes that must not all happen at once, such as one owner's evictions.
type Lane interface {
	// Room is how many more fixes may start now.
	Room() int
	// Moving reports whether waiting can make room.
	Moving() bool
	// Refresh reads what decides the room. Several lanes refresh at once.
	Refresh(ctx context.Context) error
	// Hold is the verdict on a fix that found no room.
	Hold() Verdict
}
