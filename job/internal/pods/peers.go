package pods

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodemend/nodemend/job/internal/policy"
)

const peerLabel, rookMonitor = "app", "rook-ceph-mon"

// rookMonitorRemedy follows Rook's pages on monitor health and on disaster recovery.
const rookMonitorRemedy = "a Ceph monitor is known to its peers by its address, so neither recreating it nor editing it helps; " +
	"while the other monitors have a quorum, Rook's operator fails it over to a new monitor, by default after 10 minutes " +
	"(to force that, scale its Deployment to 0 and wait); without a quorum, follow Rook's guide to disaster recovery"

// PeerRemedy takes a pod's labels. It knows the workloads whose address is their identity, which only their own operator can replace.
func PeerRemedy(podLabels map[string]string) (hint string, known bool) {
	if podLabels[peerLabel] == rookMonitor {
		return rookMonitorRemedy, true
	}
	return "", false
}

// namesPeer reports whether an entry asks for such a pod by the very label that marks it, and does not just happen to match it.
func namesPeer(entry *policy.Workload, podLabels map[string]string) bool {
	asksForIt := func(r labels.Requirement) bool {
		isPositive := slices.Contains([]selection.Operator{selection.Equals, selection.DoubleEquals, selection.In}, r.Operator())
		return r.Key() == peerLabel && isPositive
	}
	return slices.ContainsFunc(entry.Selectors, func(selector labels.Selector) bool {
		requirements, _ := selector.Requirements()
		return selector.Matches(labels.Set(podLabels)) && slices.ContainsFunc(requirements, asksForIt)
	})
}
