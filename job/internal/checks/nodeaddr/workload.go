package nodeaddr

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// workload is an owner with stale pods, or one such pod that has none.
type workload struct {
	ref cluster.Ref
	// first is the first of its stale pods that was listed.
	first *cluster.Pod
}

// workloads gathers them while the pods are listed.
type workloads map[cluster.Ref]*workload

func (all workloads) of(pod *cluster.Pod) *workload {
	ref := pods.WorkloadOf(pod)
	if all[ref] == nil {
		all[ref] = &workload{ref: ref, first: pod}
	}
	return all[ref]
}

// staleWorkload is a workload with its stale pods, in the order of their names.
type staleWorkload struct {
	*workload
	pods []*stalePod
}

// groupByWorkload returns the workloads by name.
func groupByWorkload(looks []*look) (all []staleWorkload) {
	byWorkload := map[*workload][]*stalePod{}
	for _, l := range looks {
		for i, stale := range l.stale {
			byWorkload[stale.workload] = append(byWorkload[stale.workload], &l.stale[i])
		}
	}
	for w, stale := range byWorkload {
		slices.SortFunc(stale, func(a, b *stalePod) int { return cmp.Compare(a.name, b.name) })
		all = append(all, staleWorkload{workload: w, pods: stale})
	}
	slices.SortFunc(all, func(a, b staleWorkload) int { return cmp.Compare(a.ref.String(), b.ref.String()) })
	return all
}

// finding takes the suggested entry, which may be empty.
func (w staleWorkload) finding(entry string) report.Finding {
	var node string
	if w.ref.Resource == cluster.Pods {
		node = w.pods[0].node.Name
	}
	finding := check.About(w.ref, report.CheckNodeAddress, report.CodeUnselectedStalePod, node, w.message())
	if node == "" {
		for _, stale := range w.pods {
			finding.Nodes = append(finding.Nodes, stale.node.Name)
		}
		slices.Sort(finding.Nodes)
		finding.Nodes = slices.Compact(finding.Nodes)
	}
	return w.verdict(entry).On(finding)
}

func (w staleWorkload) message() string {
	var each []string
	for _, stale := range w.pods {
		place := "status"
		if stale.verdict.Code == report.CodeStalePodEnv {
			place = "environment"
		}
		each = append(each, fmt.Sprintf("%s (%s in its %s, but %s is now %s)",
			stale.name, stale.verdict.Lost, place, stale.node.Name, address.Of(stale.node)))
	}
	return fmt.Sprintf("%s that nothing selects: %s", text.Count(len(w.pods), "stale pod"), text.Some(each, namesShown))
}

func (w staleWorkload) verdict(entry string) check.Verdict {
	const dismiss = "to dismiss this, annotate each pod with nodemend.io/skip=true"
	var hint string
	switch manual, needsPerson := pods.NeedsPerson(w.first); {
	case manual.Reason == report.ReasonStaticPod:
		return check.Manual(manual.Reason, manual.Hint+"; "+dismiss)
	case needsPerson:
		hint = manual.Hint + "; " + dismiss
	case entry == "":
		hint = "delete the pods, or give them a lasting label and select it under workloads in the policy; " + dismiss
	default:
		hint = "delete the pods, or have nodemend recreate them; " + dismiss +
			"; to select them, add this line under workloads in the policy, with action: report if an eviction could harm them: " + entry
	}
	return check.Manual(report.ReasonReportOnly, hint)
}
