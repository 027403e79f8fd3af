package nspolicy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// childKind lists and plans the children of one kind: NetworkPolicies, ResourceQuotas or LimitRanges.
type childKind interface {
	list(context.Context, *cluster.Client) error
	// plan takes a nil policy for a Namespace that is not bound.
	plan(namespace string, bound *policy) kindPlan
	// hasChildOf reports whether the Namespace holds a child of that policy.
	hasChildOf(namespace, policyName string) bool
	// otherWriters are those besides nodemend who have written the Namespace's children.
	otherWriters(namespace string) []nodekey.Writer
}

// kindPlan is what one Namespace needs for one kind.
type kindPlan struct {
	// current holds the write for the bound policy's child, if it needs one.
	current []write
	// leftOver deletes the children of other policies.
	leftOver []write
	held     []report.Finding
}

// typedKind is the childKind whose spec has the type S.
type typedKind[S any] struct {
	cluster.Resource
	// wanted returns the spec as the server would store it, or nil if the policy asks for none. live may be nil.
	wanted func(bound *policy, namespace string, live *S) *S
	// canonical, if set, removes the differences that mean nothing.
	canonical func(S) S
	// mustReplace, if set, reports whether the server would refuse the change as an update.
	mustReplace func(live, wanted S) bool
	// unfit, if set, gives the verdict on a spec that must not be written.
	unfit func(wanted S) (verdict check.Verdict, isUnfit bool)

	// These are by namespace.
	children map[string][]*child[S]
	writers  map[string][]nodekey.Writer
}

func (k *typedKind[S]) list(ctx context.Context, client *cluster.Client) error {
	k.children = map[string][]*child[S]{}
	k.writers = map[string][]nodekey.Writer{}
	return cluster.List(ctx, client, k.In(""), cluster.Filter{}, func(c *child[S]) {
		if owningPolicy(&c.ObjectMeta) != "" {
			k.noteWriters(c)
		}
		if strings.HasPrefix(c.Name, childPrefix) || owningPolicy(&c.ObjectMeta) != "" {
			c.ManagedFields = nil // an update without them keeps the server's
			k.children[c.Namespace] = append(k.children[c.Namespace], c)
		}
	})
}

func (k *typedKind[S]) noteWriters(c *child[S]) {
	for _, entry := range c.ManagedFields {
		if name := nodekey.WriterNamed(entry.Manager); name != nodekey.Self && entry.Subresource == "" {
			k.writers[c.Namespace] = append(k.writers[c.Namespace], name)
		}
	}
}

func (k *typedKind[S]) otherWriters(namespace string) []nodekey.Writer { return k.writers[namespace] }

func (k *typedKind[S]) hasChildOf(namespace, policyName string) bool {
	return slices.ContainsFunc(k.children[namespace], func(c *child[S]) bool { return owningPolicy(&c.ObjectMeta) == policyName })
}

func (k *typedKind[S]) plan(namespace string, bound *policy) (p kindPlan) {
	var live *child[S]
	for _, c := range k.children[namespace] {
		if bound != nil && c.Name == childName(bound.Name) {
			live = c
			continue
		}
		owner := owningPolicy(&c.ObjectMeta)
		if owner != "" && c.DeletionTimestamp == nil {
			p.leftOver = append(p.leftOver, k.deleteWrite(c, fmt.Sprintf("it is left over from policy %s", owner)))
		}
	}
	if bound == nil {
		return p
	}
	var liveSpec *S
	if live != nil {
		liveSpec = &live.Spec
	}
	wanted := k.wanted(bound, namespace, liveSpec)
	var verdict check.Verdict
	var isUnfit bool
	if wanted != nil && k.unfit != nil {
		verdict, isUnfit = k.unfit(*wanted)
	}
	switch {
	case live == nil && wanted == nil:
	case live == nil && isUnfit:
		ref := k.Named(namespace, childName(bound.Name))
		p.held = append(p.held, verdict.On(newFinding(ref, codeChildMissing, fmt.Sprintf("policy %s asks for it, and it does not exist", bound.Name))))
	case live == nil:
		fresh := metav1.ObjectMeta{Namespace: namespace, Name: childName(bound.Name)}
		object := k.object(withOwner(fresh, bound), *wanted)
		p.current = []write{k.createWrite(object, fmt.Sprintf("policy %s asks for it, and it does not exist", bound.Name))}
	case owningPolicy(&live.ObjectMeta) == "":
		p.held = append(p.held, check.Manual(report.ReasonNotOurs, "rename or delete the object, or bind the Namespace to a policy of another name").
			On(newFinding(k.ref(live), codeNameTaken, fmt.Sprintf("it has the name that belongs to policy %s, but no policy made it", bound.Name))))
	case live.DeletionTimestamp != nil && wanted != nil:
		p.held = append(p.held, check.Deferred(report.ReasonWaiting, "it is made again once its finalizers let it go").
			On(newFinding(k.ref(live), codeChildMissing, fmt.Sprintf("policy %s asks for it, and it is being deleted", bound.Name))))
	case live.DeletionTimestamp != nil:
	case wanted == nil:
		p.current = []write{k.deleteWrite(live, fmt.Sprintf("policy %s no longer asks for it", bound.Name))}
	case isUnfit:
		p.held = append(p.held, verdict.On(newFinding(k.ref(live), codeChildDrift, fmt.Sprintf("it does not do what policy %s asks for", bound.Name))))
	default:
		p.current = k.repair(live, k.object(withOwner(live.ObjectMeta, bound), *wanted), bound)
	}
	if wanted != nil && len(p.held) > 0 {
		p.leftOver = nil // the old child protects the Namespace until its successor can exist
	}
	return p
}

func (k *typedKind[S]) repair(live, wanted *child[S], bound *policy) []write {
	var wrong []string
	liveSpec := live.Spec
	if k.canonical != nil {
		liveSpec = k.canonical(liveSpec)
	}
	if !equality.Semantic.DeepEqual(liveSpec, wanted.Spec) {
		wrong = append(wrong, "spec")
	}
	if !equality.Semantic.DeepEqual(live.Labels, wanted.Labels) {
		wrong = append(wrong, "labels")
	}
	if !equality.Semantic.DeepEqual(live.OwnerReferences, wanted.OwnerReferences) {
		wrong = append(wrong, "owner reference")
	}
	if len(wrong) == 0 {
		return nil
	}
	message := fmt.Sprintf("it differs from policy %s in its %s", bound.Name, strings.Join(wrong, " and "))
	if k.mustReplace != nil && k.mustReplace(live.Spec, wanted.Spec) {
		return []write{k.replaceWrite(live, wanted, message+", in a way that only deleting and creating it can change")}
	}
	return []write{k.updateWrite(wanted, message)}
}
