package lab_test

import (
	"context"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/deploy/lab"
)

var oldAddress = []string{"10.0.0.1"}

func startKubelet(t *testing.T, behaviour lab.Behaviour) *lab.Kubelet {
	t.Helper()
	kubelet, err := cluster.StartKubelet(t.Context(), behaviour)
	must(t, err)
	t.Cleanup(func() { must(t, kubelet.Stop()) })
	return kubelet
}

func TestReplacementGetsOneAddressOfEachFamily(t *testing.T) {
	for _, owner := range []lab.Owner{lab.DaemonSet("daemon"), lab.ReplicaSet("replica", 1), lab.StatefulSet("stateful", 1)} {
		t.Run(owner.Name, func(t *testing.T) {
			given(t,
				lab.Node{Name: "n1", Internal: []string{"10.0.0.2", "10.0.0.3"}, External: []string{"203.0.113.1", "2001:db8::1"}},
				lab.Pod{Name: "old", Node: "n1", IPs: oldAddress, Owner: owner})
			startKubelet(t, lab.Behaviour{})
			must(t, evict(t, "old"))
			pods := waitForPods(t, "a Ready replacement", func(pods []corev1.Pod) bool { return len(pods) == 1 && lab.IsReady(&pods[0]) })
			if diff := cmp.Diff([]corev1.PodIP{{IP: "10.0.0.2"}, {IP: "2001:db8::1"}}, pods[0].Status.PodIPs); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestBehaviourChangesWhileRunningAndTheBudgetFollows(t *testing.T) {
	typha := lab.ReplicaSet("typha", 2)
	given(t, lab.Node{Name: "n1", Internal: []string{"10.0.0.2"}},
		lab.Pod{Name: "a", Node: "n1", IPs: oldAddress, Owner: typha},
		lab.Pod{Name: "b", Node: "n1", IPs: oldAddress, Owner: typha},
		lab.Budget{Owner: typha, MaxUnavailable: 1})
	kubelet := startKubelet(t, lab.Behaviour{NoReplacements: true})
	must(t, evict(t, "a"))
	waitForPods(t, "the evicted pod to go", func(pods []corev1.Pod) bool { return len(pods) == 1 })
	if err := evict(t, "b"); !apierrors.IsTooManyRequests(err) {
		t.Fatalf("eviction with a pod missing: %v, want a refusal", err)
	}

	kubelet.Set(lab.Behaviour{NeverReady: true, Address: "10.42.0.0"})
	waitForPods(t, "a replacement with the fixed address", func(pods []corev1.Pod) bool {
		return len(pods) == 2 && pods[1].Status.PodIP == "10.42.0.0"
	})
	if err := evict(t, "b"); !apierrors.IsTooManyRequests(err) {
		t.Fatalf("eviction with a pod unready: %v, want a refusal", err)
	}

	kubelet.Set(lab.Behaviour{})
	must(t, lab.WaitFor(t.Context(), "the budget to allow an eviction", func(context.Context) (bool, error) {
		return evict(t, "b") == nil, nil
	}))
}
