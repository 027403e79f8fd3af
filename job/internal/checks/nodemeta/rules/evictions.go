package rules

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// A hint is repeated in each finding, so it names fewer workloads than the one warning does.
const (
	workloadsInHint    = 5
	workloadsInWarning = 50
	taintsNamed        = 3
)

// evictions are the running pods that the policy's new NoExecute taints would evict. The zero value is none.
type evictions struct {
	everywhere, inScope evictedPods
	// unknown is set if the pods could not be listed. The counts are then empty.
	unknown error
}

// observeEvictions lists the pods only if such a taint is pending, and a person or the brake needs the count.
func (b *Brake) observeEvictions(ctx context.Context) evictions {
	forBrake := b.options.BrakePods.On && !b.isAccepted()
	if b.policies == nil || !b.dryRun && !forBrake {
		return evictions{}
	}
	pending := b.pendingNoExecuteTaints()
	if len(pending) == 0 {
		return evictions{}
	}
	var found evictions
	err := b.client.ListPodsWithTolerations(ctx, func(pod *cluster.Pod, tolerations []corev1.Toleration) {
		// A static pod keeps running when its mirror is deleted.
		if pod.Mirror || !pod.Live() {
			return
		}
		taints, delayed := evictingTaints(pending[pod.Node], tolerations)
		if len(taints) == 0 {
			return
		}
		found.everywhere.add(pod, taints, delayed)
		if b.scope.IncludesName(pod.Node) {
			found.inScope.add(pod, taints, delayed)
		}
	})
	if err != nil {
		return evictions{unknown: err}
	}
	return found
}

// pendingNoExecuteTaints returns, by node, those that the policy would add or give another value.
// It decides without holds, since a label that is held may be what selects the node for a taint.
func (b *Brake) pendingNoExecuteTaints() map[string][]corev1.Taint {
	pending := map[string][]corev1.Taint{}
	for _, node := range b.nodes {
		if node.Skipped() {
			continue
		}
		edits, _ := b.preview(node, Holds{})
		for _, e := range edits {
			if e.Key.Effect == corev1.TaintEffectNoExecute && e.To != nil && e.Cause != CauseRestored {
				pending[node.Name] = append(pending[node.Name], corev1.Taint{Key: e.Key.Name, Value: *e.To, Effect: e.Key.Effect})
			}
		}
	}
	return pending
}

// evictingTaints returns the taints that a pod does not tolerate for good. delayed is set if it tolerates all of them for a while.
// As in Kubernetes' taint eviction controller, the first toleration that matches a taint decides.
func evictingTaints(taints []corev1.Taint, tolerations []corev1.Toleration) (evicting []corev1.Taint, delayed bool) {
	// The server accepts Lt and Gt in a pod only where they are in effect.
	const withComparisons = true
	delayed = true
	for _, taint := range taints {
		first := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, withComparisons) })
		if first < 0 {
			delayed = false
		}
		if first < 0 || tolerations[first].TolerationSeconds != nil {
			evicting = append(evicting, taint)
		}
	}
	return evicting, delayed && len(evicting) > 0
}

// EvictionWarnings speak of the nodes that this run would patch.
func (b *Brake) EvictionWarnings() []report.Notice {
	var message string
	switch {
	case b.evictions.unknown != nil:
		message = fmt.Sprintf("cannot tell which pods the policy's new NoExecute taints would evict: %v", b.evictions.unknown)
	case b.dryRun && b.evictions.inScope.pods > 0:
		evicted := b.evictions.inScope
		message = fmt.Sprintf("%s would evict %s: %s", evicted.nameTaints(), evicted.count(), evicted.nameWorkloads(workloadsInWarning))
	default:
		return nil
	}
	return []report.Notice{{Code: report.NoticeEvictsPods, Message: message}}
}

// evictedPods counts each pod once, however many taints would evict it.
type evictedPods struct {
	pods      int
	workloads map[string]workloadCount
	taints    map[string]bool
}

// workloadCount has in delayed how many of its pods would stay for their tolerationSeconds.
type workloadCount struct{ pods, delayed int }

func (e *evictedPods) add(pod *cluster.Pod, taints []corev1.Taint, delayed bool) {
	if e.pods == 0 {
		e.workloads = map[string]workloadCount{}
		e.taints = map[string]bool{}
	}
	e.pods++
	for _, taint := range taints {
		e.taints[taint.ToString()] = true
	}
	kind, name, _ := strings.Cut(cmp.Or(pod.Workload(), "Pod/"+pod.Name), "/")
	workload := kind + " " + pod.Namespace + "/" + name
	count := e.workloads[workload]
	count.pods++
	if delayed {
		count.delayed++
	}
	e.workloads[workload] = count
}

func (e *evictedPods) count() string { return text.Count(e.pods, "running pod") }

func (e *evictedPods) nameTaints() string {
	names := slices.Sorted(maps.Keys(e.taints))
	return text.OneOrMany(len(e.taints), "the taint ", "the taints ") + text.Some(names, taintsNamed)
}

// nameWorkloads names those that would lose the most pods, and counts the rest.
func (e *evictedPods) nameWorkloads(most int) string {
	names := slices.SortedFunc(maps.Keys(e.workloads), func(a, b string) int {
		return cmp.Or(cmp.Compare(e.workloads[b].pods, e.workloads[a].pods), cmp.Compare(a, b))
	})
	var parts []string
	for _, name := range names {
		count := e.workloads[name]
		pods := text.Count(count.pods, "pod")
		if count.delayed > 0 {
			pods += fmt.Sprintf(", %d after tolerationSeconds", count.delayed)
		}
		parts = append(parts, name+" ("+pods+")")
	}
	return text.Some(parts, most)
}
