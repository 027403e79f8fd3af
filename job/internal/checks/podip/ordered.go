package podip

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// lowerPodInTheWay names a pod that would keep an OrderedReady StatefulSet from
// making this one again: one with a lower ordinal that is absent or not Ready.
func (v ownerView) lowerPodInTheWay(pod *cluster.Pod) string {
	ordinal, numbered := ordinalOf(pod)
	if !v.ordered || !numbered {
		return ""
	}
	first := 0
	if v.workload != nil {
		first = v.workload.firstOrdinal
	}
	for lower := first; lower < ordinal; lower++ {
		name := pod.Owner.Name + "-" + strconv.Itoa(lower)
		if !slices.ContainsFunc(v.pods, func(other *cluster.Pod) bool { return other.Name == name && other.Ready }) {
			return name
		}
	}
	return ""
}

func ordinalOf(pod *cluster.Pod) (ordinal int, numbered bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, pod.Owner.Name+"-"))
	return ordinal, err == nil
}

func waitsForLowerPod(owner cluster.Owner, lower string) check.Verdict {
	return check.Deferred(report.ReasonWaiting, fmt.Sprintf("StatefulSet %s would not replace it until %s is Ready", owner.Name, lower))
}
