package podip

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// stalePod is a pod that is known to hold an address which its node has lost, or is due for a restart after a move.
type stalePod struct {
	pod     *cluster.Pod
	node    *cluster.Node
	choice  pods.Choice
	code    report.Code
	message string
	// familyDropped means that the node has no address at all of the wrong one's family.
	familyDropped bool
}

// findStalePods notes every listed container in the ledger, and judges the pods in scope.
func (c *podCheck) findStalePods() {
	_ = c.addresses.Update(c.nodes) // the engine reports its error
	for _, pod := range c.listed.pods {
		node := c.nodes.Find(pod.Node)
		if node == nil || pod.UID == c.client.OwnPod || !c.scope.Includes(node) {
			continue
		}
		found := c.listed.evidence[pod]
		if stale, isStale := diagnose(pod, node, c.listed.choices[pod.UID], found); isStale {
			c.stale = append(c.stale, stale)
			c.isStale[pod.UID] = true
		} else if found.environment != nil {
			c.suspects = append(c.suspects, suspect{pod: pod, node: node, environment: found.environment})
		}
	}
}

// wrongAddresses returns those in the pod's status that its node, which may be nil, does not have.
func wrongAddresses(pod *cluster.Pod, node *cluster.Node) address.Set {
	if node == nil || !pod.HostNetwork || !pod.Live() || len(address.Of(node)) == 0 {
		return nil
	}
	return address.Set(pod.IPs).Without(address.Of(node))
}

// diagnose names the plainest fault: a wrong status, then a stale environment, then a move as such.
func diagnose(pod *cluster.Pod, node *cluster.Node, choice pods.Choice, found evidence) (stalePod, bool) {
	stale := stalePod{pod: pod, node: node, choice: choice}
	environment := found.environment
	current := address.Of(node)
	lost := wrongAddresses(pod, node)
	switch {
	case len(lost) > 0:
		stale.code = report.CodeStalePodIP
		stale.message = fmt.Sprintf("pod reports %s but its node is now %s", address.Set(pod.IPs), current)
	case pod.Live() && environment != nil && environment.Proven:
		lost = environment.Lost
		stale.code = report.CodeStalePodEnv
		stale.message = fmt.Sprintf("container %s took %s into its environment when it started, but its node is now %s",
			environment.Reader.Container, eitherOf(lost), current)
	case pod.Live() && found.dueAfterMove:
		stale.code = report.CodeRestartOnMove
		stale.message = fmt.Sprintf("pod existed when its node moved to %s, and the workloads entry %s has restart: on-move", current, choice.Entry.Name)
	default:
		return stale, false
	}
	stale.familyDropped = len(lost) > 0 && !slices.ContainsFunc(lost, current.HasFamilyOf)
	return stale, true
}

func eitherOf(addresses address.Set) string {
	return strings.ReplaceAll(addresses.String(), ", ", " or ")
}

// holdReason says why a stale pod must not be removed now, as far as the pod and its node show.
func holdReason(stale stalePod) (check.Verdict, bool) {
	pod, node := stale.pod, stale.node
	entry := stale.choice.Entry
	switch {
	case stale.choice.MissingPolicy != "":
		return check.Deferred(report.ReasonWaiting, "the policy "+stale.choice.MissingPolicy+" decides for this pod, and this run lacks it"), true
	case pod.Skipped:
		return check.Skipped(pod.Ref()), true
	case node.Skipped():
		return check.Skipped(node.Ref()), true
	case pod.Mirror:
		return check.Manual(report.ReasonStaticPod, "deleting a mirror pod does not restart a static pod; "+check.RestartStaticPod), true
	case entry != nil && entry.Action == policy.ActionReport:
		return check.Manual(report.ReasonReportOnly, fmt.Sprintf(
			"the workloads entry %s has action: report; recreate the pod when that is safe, in the way that its own manual gives", entry.Name)), true
	case pod.Owner.UID == "":
		return check.Manual(report.ReasonNoOwner, "no controller would recreate this pod; delete it and create it again yourself"), true
	case pod.Owner.Kind == "Job" && strings.HasPrefix(pod.Owner.APIVersion, "batch/"):
		return check.Manual(report.ReasonJobPod, "removing it would lose its work and can fail its Job; let it finish, or delete it if it is stuck"), true
	case node.Ready == corev1.ConditionUnknown:
		// Ready=False holds nothing back: a stale CNI pod causes it.
		return check.Deferred(report.ReasonNodeUnreachable, "the node's kubelet is not reporting"), true
	case node.Initializing():
		return check.Deferred(report.ReasonNodeInitializing, "the cloud provider has not initialised the node"), true
	case stale.familyDropped:
		return check.Manual(report.ReasonFamilyDropped,
			"the node has no address of that family any more; restore it (see the kubelet's --node-ip), or delete the pod if the change is meant"), true
	}
	return check.Verdict{}, false
}
