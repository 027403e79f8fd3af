package podip

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// revisions tell which version of its template an owner would make a replacement from.
// A ReplicaSet has none: a Deployment, paused or not, keeps one ReplicaSet for each version.
type revisions struct {
	// uniform is set if every pod is known to be of the latest version.
	uniform bool
	// latest is empty while the controller has not named it.
	latest string
	// A StatefulSet makes its first partition pods from earlier.
	partition int
	earlier   string
	onDelete  bool
}

func (o *ownerObject) revisions(kind string) revisions {
	strategy, status := o.Spec.UpdateStrategy, o.Status
	r := revisions{onDelete: strategy.Type == appsv1.OnDeleteStatefulSetStrategyType, partition: strategy.RollingUpdate.Partition}
	switch {
	case kind == daemonSetKind:
		r.latest = o.Metadata.Annotations.TemplateGeneration
		// A change that was undone counts as two, and only the status shows that the pods are up to date.
		allUpdated := !o.statusLags() && status.UpdatedNumberScheduled >= max(1, status.DesiredNumberScheduled)
		r.uniform = r.latest == "1" || allUpdated
	case o.statusLags():
		r.uniform = o.Metadata.Generation == 1
	default:
		r.latest = status.UpdateRevision
		r.earlier = status.CurrentRevision
	}
	return r
}

// byHand reports whether a person chooses when some of the pods change their version.
func (r revisions) byHand() bool { return r.onDelete || r.partition > 0 }

// revisionHold keeps a pod that would come back as another version.
func (v ownerView) revisionHold(pod *cluster.Pod) (check.Verdict, bool) {
	owner := pod.Owner.Kind + " " + pod.Owner.Name
	if v.forbidden && (pod.Owner.Kind == daemonSetKind || pod.Owner.Kind == statefulSetKind) {
		return check.Deferred(report.ReasonWaiting, fmt.Sprintf(
			"nodemend may not get %s.apps to see whether the pod would come back, and as the same version", workloadResources[pod.Owner.Kind])), true
	}
	if v.workload == nil || v.workload.revisions.uniform {
		return check.Verdict{}, false
	}
	r := v.workload.revisions
	next, pinnedBy := r.latest, ""
	switch ordinal, numbered := ordinalOf(pod); {
	case r.onDelete:
		pinnedBy = "updateStrategy: OnDelete"
	case numbered && ordinal-v.workload.firstOrdinal < r.partition:
		next, pinnedBy = r.earlier, "a partition above this pod"
	}

	switch {
	case next != "" && next == pod.Revision:
		return check.Verdict{}, false
	case pinnedBy == "":
		// A pod that is not Ready may be what the update is stuck on.
		awaitsUpdate := pod.Ready && next != "" && pod.Revision != ""
		return check.Deferred(report.ReasonWaiting, owner+" is in a rolling update, which is yet to replace this pod"), awaitsUpdate
	case next == "":
		return check.Deferred(report.ReasonWaiting, owner+" has changed, and its controller has not said yet which version a new pod would be"), true
	}
	verdict := check.Manual(report.ReasonOtherRevision,
		text.Command("when the pod may change its version, recreate it: kubectl -n %s delete pod %s", pod.Namespace, pod.Name))
	verdict.Detail = fmt.Sprintf("%s has %s, and would replace the pod from another version of its template", owner, pinnedBy)
	return verdict, true
}
