package podip

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

const (
	// budgetLag is how long a disruption budget may take to count a replacement that we already see.
	budgetLag = 3 * time.Second
	// maxRefusals is how many of an owner's pods are tried against a budget that
	// has no room. More than one, since a budget need not cover them all.
	maxRefusals = 5
)

// lane paces the removal of one owner's pods.
type lane struct {
	check *podCheck
	roll  roll
	// listed are the owner's live pods in the run's list.
	listed     []*cluster.Pod
	staleAgain map[types.UID]bool
	// unsure are the pods whose removal got no clear answer. Their slots stay taken.
	unsure  map[types.UID]bool
	freedAt time.Time

	refusal  string // a budget's last explanation
	refusals int
	retry    retry
}

// retry is when to ask a budget again.
type retry int

const (
	atOnce retry = iota
	afterRefresh
	afterFreeSlot
)

func (l *lane) limit() int { return l.check.Settings.MaxUnavailable.Of(len(l.listed)) }

func (l *lane) blockedByBudget() bool {
	return l.refusals >= maxRefusals || l.retry == afterRefresh || l.retry == afterFreeSlot && l.expectsReplacement()
}

// expectsReplacement reports whether some slot can free itself soon.
func (l *lane) expectsReplacement() bool {
	expected := -len(l.staleAgain)
	for _, s := range l.roll.Slots {
		if !l.unsure[s.Pod] {
			expected++
		}
	}
	return expected > 0
}

func (l *lane) Room() int {
	if l.blockedByBudget() {
		return 0
	}
	return l.limit() - len(l.roll.Slots)
}

func (l *lane) Moving() bool {
	return l.refusals < maxRefusals && (l.retry == afterRefresh || l.expectsReplacement())
}

func (l *lane) Refresh(ctx context.Context) error {
	view, err := l.check.viewOwner(ctx, l.roll.Namespace, l.roll.Owner)
	if err != nil {
		return err
	}
	held := len(l.roll.Slots)
	l.staleAgain = l.roll.settle(view, l.check.nodes)
	if len(l.roll.Slots) < held {
		l.freedAt, l.retry = time.Now(), atOnce
	}
	if l.retry == afterRefresh {
		l.retry = atOnce
	}
	return nil
}

func (l *lane) Hold() plan.Verdict {
	if l.blockedByBudget() {
		return l.budgetVerdict()
	}
	return plan.Deferred(report.ReasonMaxUnavailable,
		fmt.Sprintf("%s %s may have %d of its pods out at a time", l.roll.Owner.Kind, l.roll.Owner.Name, l.limit()))
}

// refused notes a budget's refusal, and reports whether to ask again in this run.
// Waiting is worth it only if one of our own replacements will give the budget room.
func (l *lane) refused(explanation string) (again bool) {
	l.refusal = explanation
	switch {
	case l.expectsReplacement():
		l.retry = afterFreeSlot
	case time.Since(l.freedAt) < budgetLag:
		l.retry = afterRefresh
	default:
		l.retry = atOnce
		l.refusals++
	}
	return l.retry != atOnce
}

func (l *lane) budgetVerdict() plan.Verdict {
	return plan.Deferred(report.ReasonDisruptionBudget, l.refusal)
}
