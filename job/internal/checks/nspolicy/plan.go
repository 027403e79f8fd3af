package nspolicy

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

func (c *policyCheck) Plan() plan.Plan {
	if c.noPolicyCRD {
		return plan.Plan{Waiting: "the CRD virtualclusterpolicies.k3k.io is not installed, or does not serve " + policies.Version}
	}
	p := plan.Plan{Warnings: c.warnings}
	for _, b := range c.broken {
		p.Hold(plan.Manual(report.ReasonInvalid, "correct the object; until then nodemend leaves it, and all that depends on it, as it is"),
			about(b.Ref, codeUndecodable, b.Err.Error()))
	}
	for _, name := range slices.Sorted(maps.Keys(c.policies)) {
		p.Add(c.policies[name].review(c.standBack != nil))
	}
	isolating := false
	for _, namespace := range c.namespaces {
		name := namespace.Labels[bindingLabel]
		switch bound := c.policies[name]; {
		case c.unreadable[name]: // what it asks for is unknown, which is not the same as nothing
		case bound == nil || bound.DeletionTimestamp != nil:
			p.Add(c.unlessHeld(namespace, c.planUnbound(namespace)))
		default:
			isolating = isolating || !bound.Spec.DisableNetworkPolicy
			p.Add(c.unlessHeld(namespace, c.planBound(namespace, bound)))
		}
	}
	if isolating && c.ranges.none() {
		p.Warnings = append(p.Warnings, report.Notice{Code: noticeNotIsolated,
			Message: "no pod range is known, so a new NetworkPolicy does not isolate its pods from other namespaces; set CLUSTER_CIDRS"})
	}
	return p
}

// unlessHeld turns a Namespace's fixes into reports if nodemend must keep its hands off.
func (c *policyCheck) unlessHeld(namespace *metav1.ObjectMeta, p plan.Plan) plan.Plan {
	verdict := c.standBack
	if cluster.AsksToSkip(namespace.Labels, namespace.Annotations) {
		verdict = new(plan.Skipped(namespaceRef(namespace)))
	}
	if verdict != nil {
		p.HoldFixes(*verdict)
	}
	return p
}

func (c *policyCheck) planBound(namespace *metav1.ObjectMeta, bound *policy) (p plan.Plan) {
	var current, former []write
	for _, f := range c.families {
		kind := f.plan(namespace.Name, bound)
		p.Findings = append(p.Findings, kind.held...)
		current, former = append(current, kind.current...), append(former, kind.former...)
	}
	if len(former) > 0 {
		// One fix, so that the Namespace is never without both the old children and the new.
		p.Fixes = append(p.Fixes, c.fix(namespaceRef(namespace), "PolicyRebound", slices.Concat(current, former)...))
		current = nil
	}
	for _, v := range c.clusters[namespace.Name] {
		current = append(current, v.follow(bound)...)
	}
	// k3k keeps no record on the Namespace, so beside it only the labels can be wrong.
	if edit := bindingEdit(namespace, bound); len(edit.labels) > 0 || c.standBack == nil && edit.changesRecord() {
		current = append(current, edit.write(codeNamespace, fmt.Sprintf("its Pod Security labels, or the record of them, do not match policy %s", bound.Name)))
	}
	for _, w := range current {
		p.Fixes = append(p.Fixes, c.fix(w.object, "PolicyApplied", w))
	}
	return p
}

// planUnbound makes one fix that ends with the Namespace's own patch, so that the
// next run can finish a clean-up that was cut short.
func (c *policyCheck) planUnbound(namespace *metav1.ObjectMeta) (p plan.Plan) {
	name := namespace.Labels[bindingLabel]
	applied := false
	var writes []write
	for _, f := range c.families {
		writes = append(writes, f.plan(namespace.Name, nil).former...)
		applied = applied || f.cameFrom(namespace.Name, name)
	}
	for _, v := range c.clusters[namespace.Name] {
		writes = append(writes, v.forget()...)
		applied = applied || v.policyName() == name
	}
	stored := recordOf(namespace)
	applied = name != "" && (applied || stored.Policy == name)

	edit := releasingEdit(namespace, applied)
	if name != "" && !applied {
		p.Hold(plan.Manual(report.ReasonInvalid, fmt.Sprintf("create the VirtualClusterPolicy %s, or correct or remove the label %s", name, bindingLabel)),
			about(namespaceRef(namespace), codePolicyMissing, fmt.Sprintf("it names policy %s, which does not exist or is being deleted", name)))
	}
	if applied && stored.Policy != name && len(writes) > 0 {
		// The writes are about to remove the only proof that the label was ever in force.
		stored.Policy = name
		writes[0] = writes[0].after(edit.recordFirst(stored))
	}
	if len(edit.labels) > 0 || edit.changesRecord() {
		writes = append(writes, edit.write(codeUnbound, "it is no longer bound to a policy, yet carries labels or a record from one"))
	}
	if len(writes) > 0 {
		p.Fixes = append(p.Fixes, c.fix(namespaceRef(namespace), "PolicyReleased", writes...))
	}
	return p
}
