package podip

import (
	"fmt"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

// orderLimit is an entry's "after". A pod is evicted only once the entries that come first
// have, on its node, no pod that is stale, missing, terminating or not Ready. Other nodes play no part.
type orderLimit struct{ first []*workloadPods }

// obstacle says what is still wrong on the node, or nothing.
func (o *orderLimit) obstacle(node string) (entry, fault string) {
	for _, w := range o.first {
		if fault := w.others.unhealed[node]; fault != "" {
			return w.entry.Name, fault
		}
		for _, l := range w.owners {
			if l.unseen {
				return w.entry.Name, "pods could not be listed"
			}
			if fault := l.health.unhealed[node]; fault != "" {
				return w.entry.Name, fault
			}
		}
	}
	return "", ""
}

func (o *orderLimit) allows(e *eviction, _ int) bool {
	_, fault := o.obstacle(e.stale.pod.Node)
	return fault == ""
}

func (o *orderLimit) counted() (owners []*limiter) {
	for _, w := range o.first {
		owners = append(owners, w.owners...)
	}
	return owners
}

func (o *orderLimit) verdict(e *eviction) check.Verdict {
	entry, fault := o.obstacle(e.stale.pod.Node)
	return check.Deferred(report.ReasonWaiting, fmt.Sprintf("it comes after the workloads entry %s, whose %s", entry, fault))
}
