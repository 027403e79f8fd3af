package nodeaddr

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxWorkloads bounds the findings, and so the memory, where every pod is a workload of its own.
const maxWorkloads = 10000

// workload is an owner with stale pods, or one such pod that nothing would recreate.
type workload struct {
	ref             cluster.Ref
	isStatic, isJob bool
	// labels are those that all its stale pods have, and that their replacements should have too.
	labels labels.Set
	// pods are set by groupByWorkload, in the order of their names.
	pods []*stalePod
}

// workloads gathers them while the pods are listed.
type workloads map[cluster.Ref]*workload

// of takes in a stale pod and returns its workload, or nil if there is no room for one more.
func (all workloads) of(pod *cluster.Pod, podLabels map[string]string) *workload {
	ref := workloadOf(pod)
	if w := all[ref]; w != nil {
		maps.DeleteFunc(w.labels, func(key, value string) bool {
			other, found := podLabels[key]
			return !found || other != value
		})
		return w
	}
	if len(all) == maxWorkloads {
		return nil
	}
	w := &workload{ref: ref, isStatic: pod.Mirror, isJob: pod.Owner.Kind == "Job" && strings.HasPrefix(pod.Owner.APIVersion, "batch/")}
	if !w.isOnePod() && !w.isJob {
		w.labels = selectorLabels(podLabels)
	}
	all[ref] = w
	return w
}

func workloadOf(pod *cluster.Pod) cluster.Ref {
	kind, name, hasOwner := strings.Cut(pod.Workload(), "/")
	if !hasOwner {
		return cluster.Pods.Named(pod.Namespace, pod.Name)
	}
	return cluster.Resource{Kind: kind}.Named(pod.Namespace, name)
}

func (w *workload) isOnePod() bool { return w.ref.Resource == cluster.Pods }

// groupByWorkload gives each workload its pods, and returns those that have any, by name.
func groupByWorkload(looks []*look) (all []*workload) {
	for _, l := range looks {
		for i, stale := range l.stale {
			w := stale.workload
			if len(w.pods) == 0 {
				all = append(all, w)
			}
			w.pods = append(w.pods, &l.stale[i])
		}
	}
	slices.SortFunc(all, func(a, b *workload) int { return cmp.Compare(a.ref.String(), b.ref.String()) })
	for _, w := range all {
		slices.SortFunc(w.pods, func(a, b *stalePod) int { return cmp.Compare(a.name, b.name) })
	}
	return all
}

func unreportedWarning(pods int) report.Notice {
	message := fmt.Sprintf("a run reports %d workloads that nothing selects, and the others have %s; they are named once these are mended",
		maxWorkloads, text.Count(pods, "stale pod"))
	return report.Notice{Code: report.NoticeMaybeStaleEnv, Message: message}
}

func (w *workload) finding(names entryNames) report.Finding {
	var node string
	if w.isOnePod() {
		node = w.pods[0].node.Name
	}
	return w.verdict(names).On(check.About(w.ref, report.CheckNodeAddress, report.CodeUnselectedStalePod, node, w.message()))
}

func (w *workload) message() string {
	var each []string
	for _, stale := range w.pods {
		place := "status"
		if len(stale.inStatus) == 0 {
			place = "environment"
		}
		each = append(each, fmt.Sprintf("%s (%s in its %s, but %s is now %s)",
			stale.name, stale.addresses(), place, stale.node.Name, address.Of(stale.node)))
	}
	return fmt.Sprintf("%s that nothing selects: %s", text.Count(len(w.pods), "stale pod"), someOf(each))
}

func (w *workload) verdict(names entryNames) check.Verdict {
	const dismiss = "to dismiss this, annotate each pod with nodemend.io/skip=true"
	var hint string
	switch {
	case w.isStatic:
		return check.Manual(report.ReasonStaticPod, check.RestartStaticPod+"; "+dismiss)
	case w.isOnePod():
		hint = "no controller would recreate this pod; delete it and create it again yourself; " + dismiss
	case w.isJob:
		hint = "removing a Job's pod loses its work; let it finish, or delete it if it is stuck; " + dismiss
	case len(w.labels) == 0:
		hint = "delete the pods, or give them a lasting label and select it under workloads in the policy; " + dismiss
	default:
		hint = "delete the pods, or have nodemend recreate them; " + dismiss +
			"; to select them, add this line under workloads in the policy, with action: report if an eviction could harm them: " + w.entry(names)
	}
	return check.Manual(report.ReasonReportOnly, hint)
}
