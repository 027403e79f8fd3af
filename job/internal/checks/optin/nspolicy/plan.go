package nspolicy

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

func (c *policyCheck) Plan() check.Plan {
	if c.noPolicyCRD {
		return check.Plan{Waiting: "the CRD virtualclusterpolicies.k3k.io is not installed, or does not serve " + policies.Version}
	}
	p := check.Plan{Warnings: slices.Clone(c.warnings)}
	for _, b := range c.broken {
		p.Hold(check.Manual(report.ReasonInvalid, "correct the object; until then nodemend leaves it, and all that depends on it, as it is"),
			newFinding(b.Ref, codeUndecodable, b.Err.Error()))
	}
	for _, name := range slices.Sorted(maps.Keys(c.policies)) {
		p.Add(c.policies[name].validate(c.k3k != nil))
	}
	isolating := false
	for _, namespace := range c.namespaces {
		name := namespace.Labels[bindingLabel]
		switch bound := c.policies[name]; {
		case c.unreadable[name]: // what it asks for is unknown, which is not the same as nothing
		case bound == nil || bound.DeletionTimestamp != nil:
			p.Add(c.applyHolds(namespace, c.planUnbound(namespace)))
		default:
			isolating = isolating || !bound.Spec.DisableNetworkPolicy
			p.Add(c.applyHolds(namespace, c.planBound(namespace, bound)))
		}
	}
	if isolating && c.ranges.none() {
		p.Warnings = append(p.Warnings, report.Notice{Code: noticeNotIsolated,
			Message: "no pod range is known, so no NetworkPolicy is created, and those that exist keep their ranges; set CLUSTER_CIDRS"})
	}
	return p
}

// applyHolds turns a Namespace's fixes into reports if it asks to be skipped, or if k3k's controller may be running.
func (c *policyCheck) applyHolds(namespace *metav1.ObjectMeta, p check.Plan) check.Plan {
	if cluster.AsksToSkip(namespace.Labels, namespace.Annotations) {
		p.HoldFixes(check.Skipped(namespaceRef(namespace)))
	}
	if c.k3k != nil {
		return c.k3k.report(p)
	}
	return p
}

func (c *policyCheck) planBound(namespace *metav1.ObjectMeta, bound *policy) (p check.Plan) {
	var current, leftOver []write
	for _, kind := range c.childKinds {
		planned := kind.plan(namespace.Name, bound)
		p.Findings = append(p.Findings, planned.held...)
		current = append(current, planned.current...)
		leftOver = append(leftOver, planned.leftOver...)
	}
	if len(leftOver) > 0 {
		// One fix, so that the Namespace is never without both the old children and the new.
		p.Fixes = append(p.Fixes, c.fix(namespaceRef(namespace), "PolicyRebound", slices.Concat(current, leftOver)...))
		current = nil
	}
	for _, v := range c.clusters[namespace.Name] {
		switch dropped := v.droppedFields(bound, c.clusterSchema); {
		case len(dropped) == 0:
			current = append(current, v.syncStatus(bound)...)
		case c.k3k == nil: // a k3k that is as old as its CRD has no such field to write
			p.Hold(droppedVerdict(dropped), newFinding(v.ref(), codeClusterStatus, "status.policy lacks fields of policy "+bound.Name))
		}
	}
	// k3k keeps no record on the Namespace, so while it runs only the labels can be wrong.
	edit := bindingEdit(namespace, bound, c.recordFor(namespace, bound.Spec.Level))
	recordIsWrong := c.k3k == nil && edit.changesRecord()
	if len(edit.labels) > 0 || recordIsWrong {
		current = append(current, edit.write(codeNamespace, fmt.Sprintf("its Pod Security labels, or the record of them, do not match policy %s", bound.Name)))
	}
	for _, w := range current {
		p.Fixes = append(p.Fixes, c.fix(w.object, "PolicyApplied", w))
	}
	return p
}

// planUnbound makes one fix that ends with the Namespace's own patch, so that the
// next run can finish a clean-up that was cut short.
func (c *policyCheck) planUnbound(namespace *metav1.ObjectMeta) (p check.Plan) {
	name := namespace.Labels[bindingLabel]
	// A binding label is removed only if its policy was once applied here. Otherwise it may be waiting for that policy.
	applied := false
	var writes []write
	for _, kind := range c.childKinds {
		writes = append(writes, kind.plan(namespace.Name, nil).leftOver...)
		applied = applied || kind.hasChildOf(namespace.Name, name)
	}
	for _, v := range c.clusters[namespace.Name] {
		writes = append(writes, v.clearStatus()...)
		applied = applied || v.policyName() == name
	}
	stored := c.recordFor(namespace, "")
	applied = name != "" && (applied || stored.Policy == name)

	edit := unbindingEdit(namespace, stored, applied)
	if name != "" && !applied {
		p.Hold(check.Manual(report.ReasonInvalid, fmt.Sprintf("create the VirtualClusterPolicy %s, or correct or remove the label %s", name, bindingLabel)),
			newFinding(namespaceRef(namespace), codePolicyMissing, fmt.Sprintf("it names policy %s, which does not exist or is being deleted", name)))
	}
	if applied && stored.Policy != name && len(writes) > 0 {
		// The writes are about to remove the only proof that the label was ever in force.
		stored.Policy = name
		writes[0] = writes[0].precededBy(edit.storeInterimRecord(stored))
	}
	if len(edit.labels) > 0 || edit.changesRecord() {
		writes = append(writes, edit.write(codeUnbound, "it is no longer bound to a policy, yet carries labels or a record from one"))
	}
	if len(writes) > 0 {
		p.Fixes = append(p.Fixes, c.fix(namespaceRef(namespace), "PolicyReleased", writes...))
	}
	return p
}
