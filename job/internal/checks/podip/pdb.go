package podip

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

const (
	// pdbLag is how long a disruption budget may take to count a replacement that we already see.
	pdbLag = 3 * time.Second
	// maxRefusals is how many of an owner's pods are tried against a budget that
	// has no room. More than one, since a budget need not cover them all.
	maxRefusals = 5
	// pdbPatience is how long refusals stay deferred before they need a person.
	pdbPatience = 15 * time.Minute
)

// pdbWait is one run's dealings with the disruption budget of one owner's pods.
// A webhook that guards evictions is treated the same way.
//
// Invariants:
//   - A run asks again only when something has happened that can give the budget room:
//     a slot of ours was released, or was so lately that the budget has yet to count it.
//   - Any other refusal is final for its pod, and after maxRefusals for all the owner's pods.
type pdbWait struct {
	refusal       refusal
	finalRefusals int
	askAgain      moment
	lastRelease   time.Time
}

type refusal struct {
	explanation string
	byWebhook   bool
}

// moment is when to ask for the next eviction.
type moment int

const (
	atOnce moment = iota
	afterRefresh
	afterRelease
)

// afterRefusal returns the new state, and whether the refused pod gets another try in this run.
func (w pdbWait) afterRefusal(r refusal, expectsRelease bool, now time.Time) (next pdbWait, tryAgain bool) {
	w.refusal = r
	switch {
	case expectsRelease:
		w.askAgain = afterRelease
	case now.Sub(w.lastRelease) < pdbLag:
		w.askAgain = afterRefresh
	default:
		w.askAgain = atOnce
		w.finalRefusals++
	}
	return w, w.askAgain != atOnce
}

// withoutTurn returns the state once the run has no retry to spare for this owner.
func (w pdbWait) withoutTurn(expectsRelease bool) pdbWait {
	w.refusal.explanation = cmp.Or(w.refusal.explanation, "its owner's last eviction was refused, and it is the turn of other such owners to ask again")
	if expectsRelease {
		w.askAgain = afterRelease
	} else {
		w.finalRefusals = maxRefusals
	}
	return w
}

// afterView returns the state once the owner's pods have been read again.
func (w pdbWait) afterView(released bool, now time.Time) pdbWait {
	if released {
		w.lastRelease = now
	}
	if released || w.askAgain == afterRefresh {
		w.askAgain = atOnce
	}
	return w
}

func (w pdbWait) blocks(expectsRelease bool) bool {
	return w.finalRefusals >= maxRefusals || w.askAgain == afterRefresh || w.askAgain == afterRelease && expectsRelease
}

func (w pdbWait) canProgress(expectsRelease bool) bool {
	return w.finalRefusals < maxRefusals && (w.askAgain == afterRefresh || expectsRelease)
}

func (w pdbWait) verdict(refusedSince, now time.Time) check.Verdict {
	if refusedSince.IsZero() || now.Sub(refusedSince) < pdbPatience {
		return check.Deferred(report.ReasonDisruptionBudget, w.refusal.explanation)
	}
	remedy := "give the budget room, or set its unhealthyPodEvictionPolicy: AlwaysAllow if the stale pods are what breaks it"
	if w.refusal.byWebhook {
		remedy = "see what that webhook waits for"
	}
	hint := fmt.Sprintf("refused since %s (%s); %s, or run once with POD_ACTION=delete", refusedSince.Format(time.RFC3339), w.refusal.explanation, remedy)
	verdict := check.Manual(report.ReasonDisruptionBudget, hint)
	verdict.Detail = w.refusal.explanation
	return verdict
}
