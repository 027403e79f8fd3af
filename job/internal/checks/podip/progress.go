package podip

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger/track"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// An owner's record counts its roll for alerts, as in "2 of 21 healed".
//
// Invariants:
//   - A pod counts once: as an open finding, then as out, then as healed.
//   - A slot that is released without a Ready replacement has healed nothing.
//   - The count ends when the owner has no slot and no stale pod on any node, and not before.

// maxWaitingReason bounds a text that a container runtime chooses.
const maxWaitingReason = 60

// noteWhatIsLeft tells each limiter of its owner's stale pods.
func (c *podCheck) noteWhatIsLeft() {
	unchecked := map[track.WorkloadID]bool{}
	if c.scope.IsPartial() || c.selection.IsPartial() || c.examined != nil {
		for _, f := range track.OpenFindings(c.ledger).All() {
			if id, has := track.WorkloadOf(f); has && f.Check == report.CheckPodIP && c.overlooks(f) {
				unchecked[id] = true
			}
		}
	}
	for _, l := range c.limiters {
		l.staleElsewhere = unchecked[track.WorkloadID{Namespace: l.roll.Namespace, Workload: l.roll.Progress.Workload}]
	}
	for _, stale := range c.stale {
		if l := c.limiters[stale.pod.Owner.UID]; l != nil {
			l.stale[stale.pod.UID] = true
		}
	}
}

// overlooks reports whether an earlier finding may hold although this pass does not make it.
func (c *podCheck) overlooks(f report.Finding) bool {
	ofOtherSelection := c.examined != nil && !c.examined[podName{f.Namespace, f.Name}]
	return ofOtherSelection || c.selection.IsPartial() || !c.scope.Covers(f)
}

// healedBetween counts the slots that a view has released because their replacement is Ready.
func healedBetween(before, after roll, view ownerView) (healed int) {
	released := len(before.Slots) - len(after.Slots)
	if released == 0 {
		return 0
	}
	onNode := func(slots []slot, node string) bool {
		return slices.ContainsFunc(slots, func(s slot) bool { return s.Node == node })
	}
	isReplacement := func(pod *cluster.Pod) bool {
		if before.isDaemonSet() {
			return onNode(before.Slots, pod.Node) && !onNode(after.Slots, pod.Node)
		}
		return before.Newest.precedes(pod) || slices.ContainsFunc(before.Arrivals, func(a arrival) bool { return a.Pod == pod.UID })
	}
	for _, pod := range view.pods {
		if pod.Ready && isReplacement(pod) {
			healed++
		}
	}
	return min(healed, released)
}

func (l *limiter) updateProgress() {
	p := &l.roll.Progress
	if len(l.roll.Slots) == 0 && len(l.stale) == 0 && !l.staleElsewhere {
		*p = track.Progress{}
		return
	}
	if len(l.listed) > 0 {
		p.Workload = l.listed[0].Workload()
	}
	p.Out = max(0, len(l.roll.Slots)-l.slotsWithFinding())
	p.Blocker = l.blocker()
}

// slotsWithFinding counts the slots whose pod, or whose replacement, is an open finding.
func (l *limiter) slotsWithFinding() (count int) {
	for _, s := range l.roll.Slots {
		if l.unanswered[s.Pod] {
			count++
		}
	}
	for _, holders := range []map[types.UID]bool{l.replacements.stillStale, l.replacements.starting} {
		for uid := range holders {
			if l.stale[uid] {
				count++
			}
		}
	}
	return count
}

// blocker describes the oldest replacement that holds a slot, or else the lack of one that is late.
func (l *limiter) blocker() string {
	var holders []*cluster.Pod
	for _, pod := range l.view.pods {
		evictedAgain := l.check.isStale[pod.UID] && !l.stale[pod.UID]
		if !evictedAgain && (l.replacements.starting[pod.UID] || l.replacements.stillStale[pod.UID]) {
			holders = append(holders, pod)
		}
	}
	if len(holders) == 0 {
		if late := l.lateSlot(); late != nil {
			return "a missing replacement for the pod on " + late.Node
		}
		return ""
	}
	oldest := slices.MinFunc(holders, func(a, b *cluster.Pod) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
	state := "not Ready"
	switch {
	case l.replacements.stillStale[oldest.UID]:
		state = "stale too"
	case oldest.Node == "":
		state = "not scheduled"
	case oldest.Waiting != "":
		state = text.Clip(oldest.Waiting, maxWaitingReason)
	}
	return fmt.Sprintf("pod %s (%s)", oldest.Name, state)
}
