package trace

import (
	"context"
	"slices"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/report"
)

// Fate is what becomes of a holder once no node has its addresses.
type Fate string

// The fates.
const (
	NeedsPerson Fate = "needs-person"
	Unknown     Fate = "unknown"
	Healed      Fate = "healed"
	Follows     Fate = "follows"
	Harmless    Fate = "harmless"
)

// The reasons for a fate, beside those of a run's findings.
const (
	reasonInSpec        report.Reason = "in-spec"
	reasonNotSelected   report.Reason = "not-selected"
	reasonOutOfScope    report.Reason = "out-of-scope"
	reasonCheckOff      report.Reason = "check-off"
	reasonDryRun        report.Reason = "dry-run"
	reasonMissingPolicy report.Reason = "missing-policy"
	reasonNoNode        report.Reason = "no-node"
	reasonNodeKey       report.Reason = "node-key"
	reasonNotRunning    report.Reason = "not-running"
	reasonOldTemplate   report.Reason = "template-copy"
	reasonNewOwner      report.Reason = "new-owner"
)

const (
	endpointSlices  = "endpointslices.discovery.k8s.io"
	sliceController = "endpointslice-controller.k8s.io"
	sliceMirror     = "endpointslicemirroring-controller.k8s.io"
)

// Judge gives each holder its fate, under the settings of a run.
type Judge struct {
	Scope *check.Scope
	// HealsPods is set if the check pod-ip is on.
	HealsPods, DryRun bool
	// Open are the ledger's findings. They tell what only a run that tries can learn, such as that a budget never gives way.
	Open []report.Finding
	// Lost are the addresses that a node has lost already. Another that has one now holds it rightly.
	Lost address.Set

	isLost address.Wanted
	// stuck has the reason of each pod that a run has left to a person.
	stuck map[objectName]report.Reason
	// managed are the Services whose endpoints the control plane writes.
	managed map[objectName]bool
}

type objectName struct{ namespace, name string }

// Decide lists the nodes if it needs them, and they have not been listed.
func (j Judge) Decide(ctx context.Context, holders []Holder) {
	j.isLost = j.Lost.Index()
	j.stuck = map[objectName]report.Reason{}
	for _, f := range j.Open {
		if f.Check == report.CheckPodIP && f.Kind == "Pod" && (f.Outcome == report.OutcomeManual || f.Outcome == report.OutcomeFailed) {
			j.stuck[objectName{f.Namespace, f.Name}] = f.Reason
		}
	}
	j.managed = map[objectName]bool{{"default", "kubernetes"}: true}
	for _, h := range holders {
		if h.Resource == endpointSlices && h.labels[discoveryv1.LabelManagedBy] == sliceController {
			j.managed[objectName{h.Namespace, h.labels[discoveryv1.LabelServiceName]}] = true
		}
	}
	if slices.ContainsFunc(holders, func(h Holder) bool { return h.pod != nil }) {
		_, _ = j.Scope.Nodes(ctx) // without them, a pod's fate is unknown
	}
	for i, h := range holders {
		holders[i].Fate, holders[i].Reason = j.fateOf(h)
	}
}

func (j Judge) fateOf(h Holder) (Fate, report.Reason) {
	switch h.Resource {
	case "pods":
		return j.fateOfPod(h)
	case "nodes":
		return j.fateOfNode(h)
	case "controllerrevisions.apps", "replicasets.apps":
		if h.hasController {
			return Harmless, reasonOldTemplate // the owner and the pods are holders in their own right
		}
	case "endpoints":
		if j.managed[objectName{h.Namespace, h.Name}] || h.labels["endpoints.kubernetes.io/managed-by"] == "endpoint-controller" {
			return Follows, ""
		}
	case endpointSlices:
		writer := h.labels[discoveryv1.LabelManagedBy]
		if writer == sliceController || writer == sliceMirror || h.Namespace == "default" && h.Name == "kubernetes" {
			return Follows, ""
		}
	}
	return NeedsPerson, ""
}

func (j Judge) fateOfNode(h Holder) (Fate, report.Reason) {
	switch {
	case j.holdsRightly(h, j.Scope.Listed().Find(h.Name)):
		return Harmless, reasonNewOwner
	case slices.ContainsFunc(h.Fields, func(f address.Field) bool { return !strings.HasPrefix(f.Path, ".status.") }):
		return Unknown, reasonNodeKey
	}
	return Follows, ""
}

func (j Judge) fateOfPod(h Holder) (Fate, report.Reason) {
	pod := h.pod
	node := j.Scope.Listed().Find(pod.Node)
	switch {
	case !pod.Live():
		return Harmless, reasonNotRunning
	case slices.ContainsFunc(h.Fields, func(f address.Field) bool { return isWrittenByHand(f, pod) }):
		return NeedsPerson, reasonInSpec
	case j.holdsRightly(h, node):
		return Harmless, reasonNewOwner
	case !pods.DependsOnAddress(pod), !pod.HostNetwork && !slices.ContainsFunc(h.Fields, isHostIP):
		return Follows, ""
	case node == nil:
		return Unknown, reasonNoNode
	}

	held := podip.Hold(pod, h.choice)
	stuck, isStuck := j.stuck[objectName{pod.Namespace, pod.Name}]
	switch {
	case h.choice.MissingPolicy != "":
		return Unknown, reasonMissingPolicy
	case held != "":
		return NeedsPerson, held
	case node.Skipped():
		return NeedsPerson, report.ReasonSkipped
	case !h.choice.Selected:
		return NeedsPerson, reasonNotSelected
	case !j.Scope.Includes(node):
		return NeedsPerson, reasonOutOfScope
	case !j.HealsPods:
		return NeedsPerson, reasonCheckOff
	case j.DryRun:
		return NeedsPerson, reasonDryRun
	case isStuck:
		return NeedsPerson, stuck
	}
	return Healed, ""
}

func isHostIP(f address.Field) bool { return strings.HasPrefix(f.Path, ".status.hostIP") }

// isWrittenByHand reports whether a replacement would have the field too. A network plugin notes a pod's own address in its metadata.
func isWrittenByHand(f address.Field, pod *cluster.Pod) bool {
	if strings.HasPrefix(f.Path, ".metadata.") {
		return len(f.Addresses.Without(pod.IPs)) > 0
	}
	return !strings.HasPrefix(f.Path, ".status.")
}

// holdsRightly reports whether each address is one that another node has lost, and the holder's node has now.
func (j Judge) holdsRightly(h Holder, node *cluster.Node) bool {
	if node == nil {
		return false
	}
	taken := address.Set(node.InternalIPs).With(node.ExternalIPs).Where(j.isLost)
	return !slices.ContainsFunc(h.Fields, func(f address.Field) bool { return len(f.Addresses.Without(taken)) > 0 })
}
