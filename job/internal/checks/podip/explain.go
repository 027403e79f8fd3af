package podip

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/report"
)

// Explain answers from the records that a dry pass has left in the handle.
func Explain(handle check.Handle, maxUnavailable config.Share) explain.Evictions {
	return explainer{newCheck(handle, Options{MaxUnavailable: maxUnavailable}, newAllowance())}
}

type explainer struct{ check *podCheck }

func (explainer) Hold(pod *cluster.Pod, choice pods.Choice) (report.Reason, bool) {
	verdict, held := holdReason(stalePod{pod: pod, node: &cluster.Node{}, choice: choice})
	return verdict.Reason, held
}

func (e explainer) Pace(ctx context.Context, pod *cluster.Pod, choice pods.Choice, ofOwner, ofEntry int) (pace explain.Pace, err error) {
	l := newLimiter(e.check, roll{Namespace: pod.Namespace, Owner: pod.Owner})
	l.listed = make([]*cluster.Pod, ofOwner) // only their number counts
	if pod.Owner.Kind == statefulSetKind {
		l.view, err = e.check.readOwner(ctx, l.roll)
	}
	pace.AtATime = l.limit(stalePod{pod: pod, choice: choice})
	if sharesLimit(choice.Entry) {
		shared := sharedLimit{&workloadPods{entry: choice.Entry, size: ofEntry}}
		pace.Shared = shared.limit() <= pace.AtATime
		pace.AtATime = min(pace.AtATime, shared.limit())
	}
	if choice.Entry != nil {
		pace.After = choice.Entry.After
	}
	return pace, err
}

func (e explainer) Slots(pod *cluster.Pod) (slots []explain.Slot) {
	r, _ := e.check.rolls.Get(string(pod.Owner.UID))
	for _, s := range r.Slots {
		slots = append(slots, explain.Slot{Node: s.Node, Since: s.At})
	}
	return slots
}

func (e explainer) Doubts(pod *cluster.Pod, node *cluster.Node) []report.Notice {
	environment := e.check.addresses.Record(node.Name).Judge(pod, address.Of(node))
	if _, isStale := diagnose(pod, node, pods.Choice{}, evidence{environment: environment}); isStale || environment == nil {
		return nil
	}
	return suspectWarnings([]suspect{{pod: pod, node: node, environment: environment}})
}

// NamingStalePods has this package's check add its stale pods to names. Unless it plans, it then lets go of them.
func NamingStalePods(definition check.Definition, names map[types.NamespacedName]bool, plans bool) check.Definition {
	newPodCheck := definition.New
	definition.New = func(handle check.Handle) check.Check {
		return namingCheck{podCheck: newPodCheck(handle).(*podCheck), names: names, plans: plans}
	}
	return definition
}

type namingCheck struct {
	*podCheck
	names map[types.NamespacedName]bool
	plans bool
}

func (c namingCheck) Observe(ctx context.Context) error {
	err := c.podCheck.Observe(ctx)
	for _, stale := range c.stale {
		c.names[types.NamespacedName{Namespace: stale.pod.Namespace, Name: stale.pod.Name}] = true
	}
	if !c.plans {
		*c.podCheck = podCheck{waitingFor: c.waitingFor}
	}
	return err
}

func (c namingCheck) Plan() check.Plan {
	if c.plans {
		return c.podCheck.Plan()
	}
	return check.Plan{Waiting: c.waitingFor}
}
