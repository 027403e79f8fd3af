package checktest

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
)

// DeleteNow deletes without a grace period.
var DeleteNow = *metav1.NewDeleteOptions(0)

// Add creates the objects in the cluster.
func (s *Scene) Add(objects ...lab.Object) {
	s.Helper()
	s.Must(s.Cluster.Add(s.Context(), objects...))
}

// StartKubelet runs a simulated kubelet until the test ends.
func (s *Scene) StartKubelet(behaviour lab.Behaviour) *lab.Kubelet {
	s.Helper()
	kubelet, err := s.Cluster.StartKubelet(s.Context(), behaviour)
	s.Must(err)
	s.Cleanup(func() { s.NoError(kubelet.Stop()) })
	return kubelet
}

// Node reads a node.
func (s *Scene) Node(name string) *corev1.Node {
	s.Helper()
	node, err := s.Cluster.Node(s.Context(), name)
	s.Must(err)
	return node
}

// EditNode changes a node.
func (s *Scene) EditNode(name string, edit func(*corev1.Node)) {
	s.Helper()
	s.Must(s.Cluster.EditNode(s.Context(), name, edit))
}

// Reregister deletes a node and creates it again.
func (s *Scene) Reregister(node lab.Node) {
	s.Helper()
	s.Must(s.Cluster.Reregister(s.Context(), node))
}

// DeleteNode deletes a node.
func (s *Scene) DeleteNode(name string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().Nodes().Delete(s.Context(), name, DeleteNow))
}

// LivePods are the names of the pods that are not terminating.
func (s *Scene) LivePods() (names []string) {
	s.Helper()
	pods, err := s.Cluster.Pods(s.Context(), "")
	s.Must(err)
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// Tolerate sets a DaemonSet's tolerations, given as JSON.
func (s *Scene) Tolerate(daemonSet, tolerations string) {
	s.Helper()
	patch := `{"spec":{"template":{"spec":{"tolerations":` + tolerations + `}}}}`
	_, err := s.Cluster.Admin.AppsV1().DaemonSets("default").Patch(s.Context(), daemonSet, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	s.Must(err)
}

// HoldLease makes another run the holder, as of a renewal that long ago.
func (s *Scene) HoldLease(ago time.Duration) error {
	return s.Cluster.Apply(s.Context(), fmt.Sprintf(`
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {name: nodemend, namespace: nodemend}
spec: {holderIdentity: other-run, leaseDurationSeconds: 40, renewTime: "%s"}`, s.Now().Add(-ago).UTC().Format(metav1.RFC3339Micro)))
}

// LedgerShards selects the ledger's ConfigMaps.
var LedgerShards = metav1.ListOptions{LabelSelector: "nodemend.io/ledger"}

// Shards reads the ledger's ConfigMaps.
func (s *Scene) Shards() []corev1.ConfigMap {
	s.Helper()
	list, err := s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).List(s.Context(), LedgerShards)
	s.Must(err)
	return list.Items
}

// LedgerData returns the data of each shard, by name.
func (s *Scene) LedgerData() map[string]map[string]string {
	data := map[string]map[string]string{}
	for _, shard := range s.Shards() {
		data[shard.Name] = shard.Data
	}
	return data
}

// EditShard changes the shard that has a record of that name under the key, and returns the shard's name.
func (s *Scene) EditShard(key, record string, edit func(data map[string]string)) string {
	s.Helper()
	for _, shard := range s.Shards() {
		if strings.Contains(shard.Data[key], `"`+record+`":`) {
			edit(shard.Data)
			_, err := s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).Update(s.Context(), &shard, metav1.UpdateOptions{})
			s.Must(err)
			return shard.Name
		}
	}
	s.Fatal("no shard has a record of", record)
	return ""
}
