package lab_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

func TestReregisteredNodeIsNewAndBare(t *testing.T) {
	given(t, lab.Node{Name: "n1", Labels: map[string]string{"a": "b"}, PodCIDRs: []string{"10.42.0.0/24"}, Cordoned: true})
	before, err := cluster.Node(t.Context(), "n1")
	must(t, err)
	must(t, cluster.Reregister(t.Context(), lab.Node{Name: "n1"}))
	after, err := cluster.Node(t.Context(), "n1")
	must(t, err)
	if after.UID == before.UID || len(after.Labels) > 0 || len(after.Spec.Taints) > 0 {
		t.Errorf("node after registering again: %+v", after)
	}
}

func TestResetRemovesPodsOfEveryShape(t *testing.T) {
	given(t, lab.Node{Name: "n1"},
		lab.Pod{Name: "mirror", Node: "n1", IPs: []string{"fd00::1"}, Mirror: true, Namespace: "kube-system"},
		lab.Pod{Name: "job", Node: "n1", IPs: oldAddress, Owner: lab.Job("job").In("elsewhere")},
		lab.Pod{Name: "pending", Node: "n1", PodNetwork: true, DownwardEnv: map[string]string{"IP": "status.podIP"}},
		lab.Pod{Name: "held", Node: "n1", IPs: oldAddress, Edit: func(pod *corev1.Pod) { pod.Finalizers = []string{"example.com/hold"} }})
	must(t, cluster.Reset(t.Context()))
	pods, err := cluster.Pods(t.Context(), "")
	must(t, err)
	if len(pods) > 0 {
		t.Errorf("%d pods are left", len(pods))
	}
	if _, err := cluster.Admin.BatchV1().Jobs("elsewhere").Get(t.Context(), "job", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("reading the owner: %v, want not found", err)
	}
}

const gateCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gates.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Gate, plural: gates}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

func TestCustomObjectHasItsStatusUntilReset(t *testing.T) {
	given(t)
	ctx := t.Context()
	read := func() ([]byte, error) {
		return cluster.Admin.Discovery().RESTClient().Get().AbsPath("/apis/example.com/v1/gates/main").SetHeader("Accept", "application/json").DoRaw(ctx)
	}
	for range 2 { // The second round installs what Reset has just removed.
		must(t, cluster.InstallCRD(ctx, gateCRD))
		must(t, cluster.Apply(ctx, "apiVersion: example.com/v1\nkind: Gate\nmetadata: {name: main}\nstatus: {state: open}"))
		gate, err := read()
		must(t, err)
		if !strings.Contains(string(gate), `"status":{"state":"open"}`) {
			t.Errorf("the object lacks its status: %s", gate)
		}
		must(t, cluster.Reset(ctx))
		if _, err := read(); !apierrors.IsNotFound(err) {
			t.Errorf("reading it after Reset: %v, want not found", err)
		}
	}
}
