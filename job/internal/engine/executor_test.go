package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

// journal is the lock, the recorder and every step of a test. It notes their calls in order.
type journal struct {
	mu    sync.Mutex
	calls []string
	// fail gives the error of a call, by its text and how often it has been made.
	fail map[string]error
	// results are what each fix's Apply returns, in turn. After them it succeeds.
	results map[string][]check.Result
	// on runs at a call.
	on map[string]func()
}

func (j *journal) note(call string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.calls = append(j.calls, call)
	if act := j.on[call]; act != nil {
		act()
	}
	times := len(slices.DeleteFunc(slices.Clone(j.calls), func(other string) bool { return other != call }))
	return j.fail[fmt.Sprint(call, " #", times)]
}

func (j *journal) Held() error                   { return nil }
func (j *journal) Confirm(context.Context) error { return j.note("confirm") }
func (j *journal) Save(context.Context) error    { return j.note("save") }

func (j *journal) Record(_ context.Context, fix *check.Fix, fixed []report.Finding) error {
	return j.note(fmt.Sprint("event ", fix.Object.Name, " ", len(fixed)))
}

type step struct {
	journal *journal
	name    string
	pacer   *oneAtATime
}

func (s step) Prepare() error {
	if s.pacer != nil {
		s.pacer.busy = true
	}
	return s.journal.note("prepare " + s.name)
}

func (s step) Apply(context.Context) check.Result {
	_ = s.journal.note("apply " + s.name)
	results := s.journal.results[s.name]
	if len(results) == 0 {
		return check.WriteResult(nil)
	}
	s.journal.results[s.name] = results[1:]
	return results[0]
}

func (s step) Finish(result check.Result) *check.Plan {
	_ = s.journal.note(strings.TrimSpace(fmt.Sprint("finish ", s.name, " ", result.Outcome)))
	return nil
}

// oneAtATime lets the next fix start after a refresh, unless it is stuck.
type oneAtATime struct{ busy, stuck bool }

func (l *oneAtATime) Admit(fixes []*check.Fix) []*check.Fix {
	if l.busy {
		return nil
	}
	return fixes[:min(1, len(fixes))]
}

func (l *oneAtATime) Awaits([]*check.Fix) bool { return !l.stuck }

func (l *oneAtATime) Refresh(context.Context, []*check.Fix, bool) error {
	l.busy = false
	return nil
}

func (l *oneAtATime) Verdict(*check.Fix) check.Verdict {
	return check.Deferred(report.ReasonMaxUnavailable, "")
}

// fixes returns one fix for each letter.
func (j *journal) fixes(names string, pacer *oneAtATime) (fixes []*check.Fix) {
	for name := range strings.SplitSeq(names, "") {
		object := cluster.Nodes.Named("", name)
		fix := &check.Fix{
			Object:   object,
			Findings: []report.Finding{check.About(object, report.CheckNodeMetadata, report.CodeMetadataDrift, name, "")},
			Step:     step{journal: j, name: name, pacer: pacer},
		}
		if pacer != nil {
			fix.Pacer = pacer
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

func (j *journal) executor() *Executor {
	return &Executor{Lock: j, Events: j, Log: slog.New(slog.DiscardHandler), BatchSize: 1, MaxFixes: 100}
}

func (j *journal) wantCalls(t *testing.T, want string) {
	t.Helper()
	if diff := cmp.Diff(want, strings.Join(j.calls, ", ")); diff != "" {
		t.Errorf("calls (-want +got):\n%s", diff)
	}
}

// wantFindings takes each as "name outcome [reason]".
func wantFindings(t *testing.T, outcome Outcome, want ...string) {
	t.Helper()
	var got []string
	for _, f := range outcome.Findings {
		got = append(got, strings.TrimSpace(fmt.Sprint(f.Name, " ", f.Outcome, " ", f.Reason)))
	}
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, outcome Outcome, words string) {
	t.Helper()
	if err := errors.Join(outcome.Errors...); err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("the errors are %v, want %q", err, words)
	}
}

func TestOneSaveComesBeforeAllWritesAndAConfirmationBeforeEachBatch(t *testing.T) {
	t.Parallel()
	j := &journal{}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("ba", nil)})
	j.wantCalls(t, "prepare a, prepare b, save, confirm, apply a, event a 1, finish a fixed, confirm, apply b, event b 1, finish b fixed")
	wantFindings(t, outcome, "a fixed", "b fixed")
}

func TestADryRunCallsNoStepAndKeepsEveryLimit(t *testing.T) {
	t.Parallel()
	j := &journal{}
	fixes := slices.Concat(j.fixes("ab", &oneAtATime{}), j.fixes("cde", nil))
	fixes[3].After = fixes[2:3]
	fixes[4].After = fixes[3:4]
	executor := j.executor()
	executor.Lock = nil
	executor.MaxFixes = 4
	outcome := executor.Apply(t.Context(), check.Plan{Fixes: append(fixes, j.fixes("f", nil)...)})
	j.wantCalls(t, "")
	wantFindings(t, outcome, "a planned", "b deferred max-fixes", "c planned", "d planned", "e deferred max-fixes", "f planned")
}

func TestNothingIsWrittenAfterTheLockSaysNo(t *testing.T) {
	t.Parallel()
	lost := errors.New("lost")
	for name, c := range map[string]struct {
		fail     map[string]error
		calls    string
		findings []string
	}{
		"save": {
			map[string]error{"save #1": lost},
			"prepare a, prepare b, save, finish a, finish b",
			[]string{"a deferred waiting", "b deferred waiting"},
		},
		"Lease": {
			map[string]error{"confirm #2": lost},
			"prepare a, prepare b, save, confirm, apply a, event a 1, finish a fixed, confirm, finish b",
			[]string{"a fixed", "b deferred waiting"},
		},
		"pause": {
			map[string]error{"confirm #1": ErrPaused},
			"prepare a, prepare b, save, confirm, finish a, finish b",
			[]string{"a deferred paused", "b deferred paused"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := &journal{fail: c.fail}
			outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("ab", nil)})
			j.wantCalls(t, c.calls)
			wantFindings(t, outcome, c.findings...)
			if outcome.Paused != (name == "pause") || outcome.Paused == (len(outcome.Errors) > 0) {
				t.Errorf("paused: %v, errors: %v", outcome.Paused, outcome.Errors)
			}
		})
	}
}

func TestTheDeadlineDefersTheRestWithoutAnError(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	j := &journal{on: map[string]func(){"apply a": cancel}}
	outcome := j.executor().Apply(ctx, check.Plan{Fixes: j.fixes("ab", nil)})
	wantFindings(t, outcome, "a fixed", "b deferred deadline")
	if len(outcome.Errors) > 0 {
		t.Error(outcome.Errors)
	}
}

func TestOnlyAWriteUsesUpMaxFixes(t *testing.T) {
	t.Parallel()
	j := &journal{results: map[string][]check.Result{
		"a": {check.Changed("")},
		"b": {{Verdict: check.Verdict{Outcome: report.OutcomeFailed}}},
	}}
	executor := j.executor()
	executor.MaxFixes = 2
	outcome := executor.Apply(t.Context(), check.Plan{Fixes: j.fixes("abcd", nil)})
	wantFindings(t, outcome, "a deferred changed", "b failed", "c fixed", "d deferred max-fixes")
}

func TestAFixThatCannotBePreparedIsNotApplied(t *testing.T) {
	t.Parallel()
	j := &journal{fail: map[string]error{"prepare a #1": errors.New("no room")}}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("a", nil)})
	j.wantCalls(t, "prepare a")
	wantFindings(t, outcome, "a deferred waiting")
	wantError(t, outcome, "no room")
}

func TestAFixWaitsForTheOneBeforeIt(t *testing.T) {
	t.Parallel()
	j := &journal{results: map[string][]check.Result{"d": {check.Changed("")}}}
	fixes := j.fixes("abcd", nil)
	fixes[0].After = fixes[1:2]
	fixes[2].After = fixes[3:4]
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: fixes})
	wantFindings(t, outcome, "a fixed", "b fixed", "c deferred waiting", "d deferred changed")
	if slices.Index(j.calls, "prepare a") < slices.Index(j.calls, "finish b fixed") {
		t.Errorf("a did not wait for b: %v", j.calls)
	}
}

func TestAPacerIsAwaitedOnlyIfItCanProgress(t *testing.T) {
	t.Parallel()
	j := &journal{}
	fixes := slices.Concat(j.fixes("abc", &oneAtATime{}), j.fixes("xy", &oneAtATime{stuck: true}))
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: fixes})
	wantFindings(t, outcome, "a fixed", "b fixed", "c fixed", "x fixed", "y deferred max-unavailable")
}

func TestAFailingServerStopsOnlyItsCheck(t *testing.T) {
	t.Parallel()
	j := &journal{results: map[string][]check.Result{}}
	for _, name := range "abcdef" {
		j.results[string(name)] = []check.Result{{Verdict: check.Verdict{Outcome: report.OutcomeFailed}, ServerTrouble: true}}
	}
	other := j.fixes("z", nil)
	other[0].Findings[0].Check = report.CheckPodIP
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: append(j.fixes("abcdef", nil), other...)})
	wantFindings(t, outcome, "a failed", "b failed", "c failed", "d failed", "e failed", "f deferred waiting", "z fixed")
	wantError(t, outcome, "node-metadata stopped early")
}

func TestAFixThatStopsHalfWayReportsWhatItDid(t *testing.T) {
	t.Parallel()
	halfWay := check.Result{Verdict: check.Verdict{Outcome: report.OutcomeFailed}, PartlyApplied: true, FixedFindings: 1}
	j := &journal{results: map[string][]check.Result{"a": {halfWay}}}
	fixes := j.fixes("a", nil)
	fixes[0].Findings = slices.Repeat(fixes[0].Findings, 2)
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: fixes})
	j.wantCalls(t, "prepare a, save, confirm, apply a, event a 1, finish a failed")
	wantFindings(t, outcome, "a failed", "a fixed")
}

func TestAPanicFailsItsFixAndStopsTheRest(t *testing.T) {
	t.Parallel()
	j := &journal{on: map[string]func(){"apply a": func() { panic("boom") }}}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("ab", nil)})
	wantFindings(t, outcome, "a failed InternalError", "b deferred waiting")
	if _, isPanic := errors.AsType[*parallel.PanicError](errors.Join(outcome.Errors...)); !isPanic {
		t.Errorf("errors: %v", outcome.Errors)
	}
}

func TestRefusedEventsAreOneWarning(t *testing.T) {
	t.Parallel()
	refused := errors.New("refused")
	j := &journal{fail: map[string]error{"event a 1 #1": refused, "event b 1 #1": refused}}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("ab", nil)})
	wantFindings(t, outcome, "a fixed", "b fixed")
	if len(outcome.Warnings) != 1 || outcome.Warnings[0].Code != report.NoticeEventFailed {
		t.Errorf("warnings: %v", outcome.Warnings)
	}
}

// retried is a step that is followed by another plan.
type retried struct {
	step
	next check.Plan
}

func (r retried) Finish(check.Result) *check.Plan { return &r.next }

func TestASecondPlanReplacesWhatItSaysAgain(t *testing.T) {
	t.Parallel()
	j := &journal{results: map[string][]check.Result{"a": {check.Changed("")}}}
	open := func(name string, code report.Code, reason report.Reason) report.Finding {
		return check.Manual(reason, "").On(check.About(cluster.Nodes.Named("", name), report.CheckNodeMetadata, code, name, ""))
	}
	warning := report.Notice{Code: report.NoticeRecordTooLarge}
	first := j.fixes("a", nil)
	first[0].Step = retried{step{journal: j, name: "a"}, check.Plan{
		Fixes: j.fixes("a", nil), Warnings: []report.Notice{warning},
		Findings: []report.Finding{open("a", report.CodeMetadataDrift, report.ReasonContested)},
	}}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: first, Warnings: []report.Notice{warning}, Findings: []report.Finding{
		open("a", report.CodeMetadataDrift, report.ReasonBrake),
		open("a", report.CodeMetadataLost, report.ReasonIdentityChanged),
		open("b", report.CodeMetadataDrift, report.ReasonBrake),
	}})
	wantFindings(t, outcome, "a fixed", "a manual contested", "a manual identity-changed", "b manual brake")
	if len(outcome.Warnings) != 1 {
		t.Errorf("warnings: %v", outcome.Warnings)
	}
}

func TestAnIntentWithoutRoomIsNoError(t *testing.T) {
	t.Parallel()
	j := &journal{fail: map[string]error{"prepare a #1": ledger.ErrTooLarge}}
	outcome := j.executor().Apply(t.Context(), check.Plan{Fixes: j.fixes("ab", nil)})
	wantFindings(t, outcome, "a manual ledger-full", "b fixed")
	if len(outcome.Errors) > 0 {
		t.Errorf("errors: %v", outcome.Errors)
	}
}
