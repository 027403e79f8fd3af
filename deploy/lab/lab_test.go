package lab_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/nodemend/nodemend/deploy/lab"
)

var cluster *lab.Cluster

func TestMain(m *testing.M) {
	var err error
	if cluster, err = lab.Start(context.Background(), lab.Options{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer cluster.Stop()
	m.Run()
}

// given empties the cluster and adds the objects.
func given(t *testing.T, objects ...lab.Object) {
	t.Helper()
	must(t, cluster.Reset(t.Context()))
	must(t, cluster.Add(t.Context(), objects...))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, kubeconfig string) kubernetes.Interface {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	config.QPS = -1
	client, err := kubernetes.NewForConfig(config)
	must(t, err)
	return client
}

func evict(t *testing.T, pod string) error {
	t.Helper()
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: pod, Namespace: metav1.NamespaceDefault}}
	return connect(t, cluster.Kubeconfig).CoreV1().Pods(eviction.Namespace).EvictV1(t.Context(), eviction)
}

func waitForPods(t *testing.T, what string, done func([]corev1.Pod) bool) (pods []corev1.Pod) {
	t.Helper()
	must(t, lab.WaitFor(t.Context(), what, func(ctx context.Context) (_ bool, err error) {
		pods, err = cluster.Pods(ctx, "")
		return done(pods), err
	}))
	return pods
}
