package lab

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// RepairLabel is what nodemend's default selector looks for, with the value "true".
	RepairLabel = "nodemend.io/repair"
	// OwnerLabel holds the name of a pod's [Owner]. Owners and budgets select by it.
	OwnerLabel = "app"

	// fixedStatus marks an object whose status a test chose, so that the kubelet leaves it.
	fixedStatus = "lab.nodemend.io/fixed-status"
)

// Pod describes a pod that is, unless told otherwise, hostNetwork, labelled for
// repair, running and Ready. The kubelet never changes its status.
type Pod struct {
	Name string
	// Namespace is the owner's if empty, else "default".
	Namespace string
	Node      string
	// IPs are its podIPs. With none it is Pending.
	IPs []string
	// Owner is its controller, which is created if it is missing. The zero value is none.
	Owner Owner
	// Mirror makes it the mirror of a static pod. Its node must exist.
	Mirror bool
	// Unlabelled leaves out RepairLabel, and PodNetwork turns hostNetwork off.
	Unready, Unlabelled, PodNetwork bool
	Labels, Annotations             map[string]string
	// DownwardEnv maps variables to the field paths that fill them, such as "status.podIP".
	DownwardEnv map[string]string
	// StartedAt is when its container started; an hour ago if zero.
	StartedAt time.Time
	// Edit, if set, may change anything, the status included, before it is created.
	Edit func(*corev1.Pod)
}

func (p Pod) create(ctx context.Context, c *Cluster) error {
	pod := p.build()
	if err := c.ensureNamespace(ctx, pod.Namespace); err != nil {
		return err
	}
	switch {
	case p.Mirror:
		node, err := c.Node(ctx, p.Node)
		if err != nil {
			return err
		}
		pod.Annotations[corev1.MirrorPodAnnotationKey] = p.Name
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true)}}
	case p.Owner != Owner{}:
		reference, err := p.Owner.In(pod.Namespace).adopt(ctx, c)
		if err != nil {
			return err
		}
		pod.OwnerReferences = []metav1.OwnerReference{reference}
	}
	if p.Edit != nil {
		p.Edit(pod)
	}
	pods := c.Admin.CoreV1().Pods(pod.Namespace)
	created, err := pods.Create(ctx, pod, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	pod.Status.QOSClass = created.Status.QOSClass
	created.Status, created.ResourceVersion = pod.Status, ""
	_, err = pods.UpdateStatus(ctx, created, metav1.UpdateOptions{})
	return err
}

func (p Pod) build() *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: p.Name, Namespace: cmp.Or(p.Namespace, p.Owner.namespace()),
			Labels: map[string]string{}, Annotations: map[string]string{fixedStatus: "true"},
		},
		Spec:   podSpec(),
		Status: corev1.PodStatus{Phase: corev1.PodPending},
	}
	pod.Spec.NodeName, pod.Spec.HostNetwork = p.Node, !p.PodNetwork
	if !p.Unlabelled {
		pod.Labels[RepairLabel] = "true"
	}
	if p.Owner.Name != "" {
		pod.Labels[OwnerLabel] = p.Owner.Name
	}
	maps.Copy(pod.Labels, p.Labels)
	maps.Copy(pod.Annotations, p.Annotations)
	for _, name := range slices.Sorted(maps.Keys(p.DownwardEnv)) {
		pod.Spec.Containers[0].Env = append(pod.Spec.Containers[0].Env, corev1.EnvVar{
			Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: p.DownwardEnv[name]}},
		})
	}
	if len(p.IPs) > 0 {
		markRunning(pod, p.IPs, cmp.Or(p.StartedAt, time.Now().Add(-time.Hour)))
		markReady(pod, !p.Unready)
	}
	return pod
}

// Pods returns the pods of all namespaces that match a label selector. "" matches all.
func (c *Cluster) Pods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	list, err := c.Admin.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// IsReady reports whether a pod is Ready and not terminating.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{HostNetwork: true, Containers: []corev1.Container{{Name: "main", Image: "never-pulled"}}}
}

func markRunning(pod *corev1.Pod, ips []string, since time.Time) {
	status, started := &pod.Status, metav1.NewTime(since)
	status.Phase, status.StartTime, status.PodIP = corev1.PodRunning, &started, ips[0]
	for _, ip := range ips {
		status.PodIPs = append(status.PodIPs, corev1.PodIP{IP: ip})
		if pod.Spec.HostNetwork {
			status.HostIP, status.HostIPs = ips[0], append(status.HostIPs, corev1.HostIP{IP: ip})
		}
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}},
		})
	}
}

func markReady(pod *corev1.Pod, ready bool) {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })
	pod.Status.Conditions = slices.Concat(others, []corev1.PodCondition{condition})
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].Ready = ready
	}
}
