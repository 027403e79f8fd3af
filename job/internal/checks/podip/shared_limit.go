package podip

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

// sharedLimit is an entry's maxUnavailable. It is for workloads such as a quorum, so it takes no shortcut.
// The owners together never hold more slots than the limit, whether the pods were Ready or not.
type sharedLimit struct{ *workloadPods }

func (s *sharedLimit) limit() int { return s.entry.MaxUnavailable.Of(s.size) }

func (s *sharedLimit) out() tally {
	out := tallyOf(s.owners)
	out.unavailable += s.others.unavailable
	return out
}

func (s *sharedLimit) allows(e *eviction, starting int) bool {
	hasSlot := e.limiter.replacements.starting[e.stale.pod.UID]
	return hasSlot || s.out().leavesRoom(e.stale.pod, starting, s.limit())
}

func (s *sharedLimit) verdict(*eviction) check.Verdict {
	for _, l := range s.owners {
		if late := l.lateSlot(); late != nil {
			return l.lateVerdict(late)
		}
	}
	return check.Deferred(report.ReasonMaxUnavailable, s.out().describe("the workloads entry "+s.entry.Name, s.limit()))
}
