package podip

import (
	"fmt"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

// sharedLimit is an entry's maxUnavailable. It is for workloads such as a quorum, so it takes no shortcut.
//
// Invariants:
//   - The owners together never hold more slots than the limit, whether the pods were Ready or not.
//   - A Ready pod is evicted only while fewer pods than that are out, for whatever reason.
//   - A pod that is not Ready needs only a slot, or it would wait for itself.
type sharedLimit struct{ *workloadPods }

func (s *sharedLimit) limit() int { return s.entry.MaxUnavailable.Of(s.size) }

// out counts the slots, and the pods that are not Ready without having one.
func (s *sharedLimit) out() (slots, notReady int) {
	notReady = s.others.notReady
	for _, l := range s.owners {
		slots += len(l.roll.Slots)
		notReady += l.health.notReady
	}
	return slots, notReady
}

func (s *sharedLimit) allows(e *eviction, starting int) bool {
	slots, notReady := s.out()
	switch {
	case e.limiter.replacements.starting[e.stale.pod.UID]:
		return true // it has a slot
	case e.stale.pod.Ready:
		return slots+starting+notReady < s.limit()
	}
	return slots+starting < s.limit()
}

func (s *sharedLimit) verdict(*eviction) check.Verdict {
	for _, l := range s.owners {
		if late := l.lateSlot(); late != nil {
			return l.lateVerdict(late)
		}
	}
	detail := fmt.Sprintf("the workloads entry %s may have %d of its pods out at a time", s.entry.Name, s.limit())
	if _, notReady := s.out(); notReady > 0 {
		detail += fmt.Sprintf(", and those that are not Ready count: %d", notReady)
	}
	return check.Deferred(report.ReasonMaxUnavailable, detail)
}
