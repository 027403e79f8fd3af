package lab

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/util/retry"
)

// Budget describes a PodDisruptionBudget over the pods of an owner. Add it after them.
// Its status is right when it is added, and a running kubelet keeps it so.
type Budget struct {
	// Name is the owner's if empty.
	Name  string
	Owner Owner
	// MaxUnavailable applies unless MinAvailable is set, so the zero value allows no eviction.
	MaxUnavailable, MinAvailable int32
	// Status, if set, is written as it is and never updated. The server takes an
	// ObservedGeneration below 1 for stale, and then refuses with a Retry-After.
	Status *policyv1.PodDisruptionBudgetStatus
}

func (b Budget) create(ctx context.Context, c *Cluster) error {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(b.Name, b.Owner.Name), Namespace: b.Owner.namespace()},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: b.Owner.labelSelector()},
	}
	if b.MinAvailable > 0 {
		budget.Spec.MinAvailable = new(intstr.FromInt32(b.MinAvailable))
	} else {
		budget.Spec.MaxUnavailable = new(intstr.FromInt32(b.MaxUnavailable))
	}
	if b.Status != nil {
		budget.Annotations = map[string]string{fixedStatus: "true"}
	}
	if err := c.ensureNamespace(ctx, budget.Namespace); err != nil {
		return err
	}
	budgets := c.Admin.PolicyV1().PodDisruptionBudgets(budget.Namespace)
	if _, err := budgets.Create(ctx, budget, metav1.CreateOptions{}); err != nil || c.options.Controllers {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := budgets.Get(ctx, budget.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if b.Status == nil {
			return c.refreshBudget(ctx, live)
		}
		live.Status = *b.Status
		_, err = budgets.UpdateStatus(ctx, live, metav1.UpdateOptions{})
		return err
	})
}

// refreshBudget stands in for the disruption controller. The pods are read after the
// budget, so an eviction in between makes the write conflict and is never forgotten.
func (c *Cluster) refreshBudget(ctx context.Context, budget *policyv1.PodDisruptionBudget) error {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return err
	}
	pods, err := c.Admin.CoreV1().Pods(budget.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	status, err := budgetStatus(budget, selector, pods.Items)
	if err != nil || equality.Semantic.DeepEqual(status, budget.Status) {
		return err
	}
	budget.Status = status
	_, err = c.Admin.PolicyV1().PodDisruptionBudgets(budget.Namespace).UpdateStatus(ctx, budget, metav1.UpdateOptions{})
	return err
}

func budgetStatus(budget *policyv1.PodDisruptionBudget, selector labels.Selector, pods []corev1.Pod) (policyv1.PodDisruptionBudgetStatus, error) {
	// How long a granted eviction counts against the budget while its pod lives on.
	const evictionTimeout = 2 * time.Minute
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: budget.Generation, DisruptedPods: map[string]metav1.Time{}}
	for i := range pods {
		pod := &pods[i]
		if pod.DeletionTimestamp != nil || !selector.Matches(labels.Set(pod.Labels)) {
			continue
		}
		status.ExpectedPods++
		if at, ok := budget.Status.DisruptedPods[pod.Name]; ok && time.Since(at.Time) < evictionTimeout {
			status.DisruptedPods[pod.Name] = at
		} else if IsReady(pod) {
			status.CurrentHealthy++
		}
	}
	// A pod that is gone is still expected until its replacement comes.
	status.ExpectedPods = max(status.ExpectedPods, budget.Status.ExpectedPods)
	limit, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(budget.Spec.MinAvailable, budget.Spec.MaxUnavailable), int(status.ExpectedPods), true)
	if err != nil {
		return status, err
	}
	status.DesiredHealthy = int32(limit)
	if budget.Spec.MinAvailable == nil {
		status.DesiredHealthy = max(0, status.ExpectedPods-int32(limit))
	}
	status.DisruptionsAllowed = max(0, status.CurrentHealthy-status.DesiredHealthy)
	return status, nil
}
