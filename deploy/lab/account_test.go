package lab_test

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
)

func TestGrantAndRevokeLastUntilReset(t *testing.T) {
	given(t)
	ctx, account := t.Context(), connect(t, cluster.Kubeconfig)
	type rights struct{ list, delete bool }
	expect := func(want rights) {
		t.Helper()
		pods := account.CoreV1().Pods(metav1.NamespaceDefault)
		_, listErr := pods.List(ctx, metav1.ListOptions{})
		deleteErr := pods.Delete(ctx, "absent", metav1.DeleteOptions{})
		if got := (rights{list: listErr == nil, delete: apierrors.IsNotFound(deleteErr)}); got != want {
			t.Fatalf("rights on pods = %+v, want %+v", got, want)
		}
	}
	expect(rights{list: true})
	must(t, cluster.Grant(ctx, lab.Rule("", "pods", "delete")))
	expect(rights{list: true, delete: true})
	must(t, cluster.Revoke(ctx, lab.BindingPodIP))
	must(t, cluster.RevokePods(ctx))
	expect(rights{delete: true})
	must(t, cluster.Reset(ctx))
	expect(rights{list: true})
}

func TestAuditHoldsExactlyTheAccountsRequestsSinceTheMark(t *testing.T) {
	given(t, lab.Node{Name: "n1"})
	ctx, nodes := t.Context(), connect(t, cluster.Kubeconfig).CoreV1().Nodes()
	for round := range 20 { // A line that is logged late would show in the next round.
		mark, err := cluster.Mark()
		must(t, err)
		patch := fmt.Sprintf(`{"metadata":{"labels":{"round":"%d"}}}`, round)
		_, err = nodes.List(ctx, metav1.ListOptions{})
		must(t, err)
		must(t, cluster.SetAddresses(ctx, "n1", "10.0.0.2"))
		_, err = nodes.Patch(ctx, "n1", types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		must(t, err)

		requests, err := cluster.RequestsSince(ctx, mark)
		must(t, err)
		if got, want := fmt.Sprint(requests), "[list nodes 200 patch nodes n1 200]"; got != want {
			t.Fatalf("requests = %s, want %s", got, want)
		}
		if body := string(requests.Writes()[0].Body); body != patch {
			t.Fatalf("body = %s, want %s", body, patch)
		}
	}
}

func TestProxyActsAsTheAccountThroughItsMiddleware(t *testing.T) {
	given(t, lab.Node{Name: "n1"})
	ctx := t.Context()
	proxy, err := cluster.StartProxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if err := cluster.EditNode(ctx, "n1", func(node *corev1.Node) { node.Spec.Unschedulable = true }); err != nil {
				t.Error(err)
			}
			next.ServeHTTP(w, r)
		})
	})
	must(t, err)
	defer proxy.Close()
	nodes := connect(t, proxy.Kubeconfig).CoreV1().Nodes()
	node, err := nodes.Get(ctx, "n1", metav1.GetOptions{})
	must(t, err)
	if !node.Spec.Unschedulable {
		t.Error("the middleware did not run before the request")
	}
	proxy.Use(nil)
	if err := nodes.Delete(ctx, "n1", metav1.DeleteOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("deleting a node through the proxy: %v, want forbidden", err)
	}
}
