package check

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// Fix sets one object right.
type Fix struct {
	Object cluster.Ref
	// Findings are what it fixes. There is at least one, and the executor sets their outcome.
	Findings []report.Finding
	// Flapping must have keys. Its Object defaults to the fix's, under its check.
	Flapping FlapKeys
	// Action is the UpperCamelCase reason of the Event that records the fix.
	Action string
	// Urgent fixes go before their check's others.
	Urgent bool
	// FailedAt is when the fix last failed. Fixes that never did go first.
	FailedAt time.Time
	// Pacer, if set, must admit the fix before it starts.
	Pacer Pacer
	// After are fixes of the same plan that must be applied before this one starts.
	After []*Fix
	// Recheck, if set, can still hold the fix back once every check has planned. It gets the result of [NodesAfter].
	Recheck func(nodes cluster.NodeList) (verdict Verdict, held bool)
	Step    Step

	done bool
}

// Check is the check that planned the fix.
func (f *Fix) Check() report.CheckName { return f.Findings[0].Check }

// MarkDone lets the fixes that come after this one start.
func (f *Fix) MarkDone() { f.done = true }

// Blocked reports whether a fix that must come first is not done.
func (f *Fix) Blocked() bool {
	return slices.ContainsFunc(f.After, func(first *Fix) bool { return !first.done })
}

// FlapKeys name what a fix sets. A key that is set again and again is flapping: something else undoes it.
type FlapKeys struct {
	Object string
	Keys   []string
}

// FlapKeys returns the fix's, with the default filled in.
func (f *Fix) FlapKeys() FlapKeys {
	keys := f.Flapping
	if keys.Object == "" {
		keys.Object = string(f.Check()) + "/" + f.Object.String()
	}
	return keys
}

// Digest stands for a desired state in [FlapKeys].
func Digest[T any](state T) string {
	sum := sha256.Sum256(cluster.JSON(state))
	return hex.EncodeToString(sum[:4])
}

// Step is the work of a fix. Only the executor calls it.
type Step interface {
	// Prepare notes in the ledger what is about to be written. The executor saves
	// that before Apply. After an error it calls neither Apply nor Finish.
	Prepare() error
	// Apply makes the write. Several steps apply at once, so it shares no state with them.
	Apply(ctx context.Context) Result
	// Finish follows every Prepare, with the zero Result if nothing was sent. It may
	// return a plan that takes the place of the fix, such as a second try.
	Finish(Result) *Plan
}

// Pacer holds back fixes that must not all happen at once. It is given only its own.
type Pacer interface {
	// Admit returns those that may start together now, and prefers the earlier. It reserves nothing: Prepare does.
	Admit(ordered []*Fix) []*Fix
	// Verdict says what holds back a fix that it did not admit.
	Verdict(fix *Fix) Verdict
	// Awaits reports whether waiting could let any of the fixes start.
	Awaits(waiting []*Fix) bool
	// Refresh reads again what the fixes wait for, if that is due. If the run is idle,
	// it waits until it is. No fix is under way meanwhile.
	Refresh(ctx context.Context, waiting []*Fix, idle bool) error
}
