package podip

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// A NoSchedule taint, a cordon or a missing label leaves a running pod alone, but keeps
// a new one off the node. To evict such a pod would lose it, unless it can go elsewhere.

// daemonSetTolerates are the NoSchedule taints that the DaemonSet controller tolerates by itself.
var daemonSetTolerates = []string{
	corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable,
}

// passingTaints go away without a change to the workload.
var passingTaints = []string{
	corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable, corev1.TaintNodeNetworkUnavailable,
	corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, nodekey.PendingName,
}

// placement says whether an owner's replacements would find a node.
type placement struct {
	owner cluster.Owner
	view  ownerView
	// template is empty if the owner could not be read.
	template corev1.PodSpec
	affinity nodeaffinity.RequiredNodeAffinity
	siblings []*cluster.Pod
	// spareNode is the result of hasSpareNode, once that was needed.
	spareNode *bool
}

// newPlacement takes the owner's pods.
func newPlacement(owner cluster.Owner, view ownerView, pods []*cluster.Pod) *placement {
	p := &placement{owner: owner, view: view, siblings: pods}
	if view.workload != nil {
		p.template = view.workload.template
	}
	p.affinity = nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: p.template})
	return p
}

// holdReason says why the pod would not come back, if it would not. Each call must give the same nodes.
func (p *placement) holdReason(pod *cluster.Pod, node *cluster.Node, nodes cluster.NodeList) (check.Verdict, bool) {
	isDaemonSet := p.owner.Kind == daemonSetKind
	if !isWorkload(p.owner) || !isDaemonSet && p.template.NodeName != "" {
		return check.Verdict{}, false // it cannot be asked, or does without the scheduler
	}
	if p.view.workload != nil && p.view.workload.deleting {
		return check.Deferred(report.ReasonWaiting, fmt.Sprintf("%s %s is being deleted, and would not replace it", p.owner.Kind, p.owner.Name)), true
	}

	taints := p.untolerated(node, pod.HostNetwork, corev1.TaintEffectNoSchedule)
	// A DaemonSet deletes its pod from a node that it no longer selects, so that costs nothing.
	selected := isDaemonSet || p.selects(node)
	switch {
	case len(taints) == 0 && selected, !isDaemonSet && p.fitsElsewhere(nodes):
		return check.Verdict{}, false
	case p.view.forbidden:
		return check.Deferred(report.ReasonWaiting, "nodemend may not get the pod's owner to see whether it would come back to this node"), true
	case len(taints) == 0:
		detail := fmt.Sprintf("%s %s no longer selects this node, and no other node is sure to take its replacement", p.owner.Kind, p.owner.Name)
		return check.Deferred(report.ReasonWaiting, detail), true
	}
	return p.taintVerdict(taints), true
}

func (p *placement) taintVerdict(taints []corev1.Taint) check.Verdict {
	lasting := slices.IndexFunc(taints, func(taint corev1.Taint) bool { return !slices.Contains(passingTaints, taint.Key) })
	why := fmt.Sprintf("%s %s would not replace it, since it does not tolerate the node's taint %s", p.owner.Kind, p.owner.Name, taints[max(0, lasting)].ToString())
	if p.owner.Kind != daemonSetKind {
		why += ", and no other node is sure to take it"
	}
	if lasting < 0 {
		return check.Deferred(report.ReasonWaiting, why)
	}
	verdict := check.Manual(report.ReasonUntoleratedTaint,
		fmt.Sprintf("add the toleration to the %s or remove the taint; if the pod should not run there, delete it", p.owner.Kind))
	verdict.Detail = why
	return verdict
}

// untolerated returns the node's taints of these effects that keep a new pod off it. A cordon counts as one.
func (p *placement) untolerated(node *cluster.Node, hostNetwork bool, effects ...corev1.TaintEffect) []corev1.Taint {
	taints := slices.Clone(node.Taints)
	if node.Unschedulable {
		taints = append(taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	return slices.DeleteFunc(taints, func(taint corev1.Taint) bool {
		automatic := slices.Contains(daemonSetTolerates, taint.Key) || hostNetwork && taint.Key == corev1.TaintNodeNetworkUnavailable
		tolerates := func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Logger{}, &taint, true) }
		return !slices.Contains(effects, taint.Effect) ||
			p.owner.Kind == daemonSetKind && automatic ||
			slices.ContainsFunc(p.template.Tolerations, tolerates)
	})
}

func (p *placement) selects(node *cluster.Node) bool {
	matches, err := p.affinity.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}})
	return err == nil && matches
}

// fitsElsewhere reports whether a replica could run on a node other than its own.
func (p *placement) fitsElsewhere(nodes cluster.NodeList) bool {
	if p.spareNode == nil {
		p.spareNode = new(p.hasSpareNode(nodes))
	}
	return *p.spareNode
}

// hasSpareNode errs towards no: a claimed volume may be tied to its node, and a
// template with host ports or anti-affinity needs a node to itself.
func (p *placement) hasSpareNode(nodes cluster.NodeList) bool {
	if p.view.workload == nil || p.view.workload.claimsVolume {
		return false
	}
	occupied := map[string]bool{}
	if p.view.workload.needsOwnNode {
		for _, pod := range p.siblings {
			occupied[pod.Node] = true
		}
	}
	return slices.ContainsFunc(nodes, func(node *cluster.Node) bool {
		return !occupied[node.Name] && node.Ready == corev1.ConditionTrue && p.selects(node) &&
			len(p.untolerated(node, p.template.HostNetwork, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute)) == 0
	})
}
