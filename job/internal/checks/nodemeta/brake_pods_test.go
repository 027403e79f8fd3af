package nodemeta_test

import (
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	evictingRule = `[{nodes: [n1, n2], taints: "pool=new:NoExecute"}]`
	onlyMetadata = "--checks=node-metadata"
	brakedN1     = "n1 metadata-drift manual brake"
	brakedN2     = "n2 metadata-drift manual brake"
	fixedN2      = "n2 metadata-drift fixed"
)

func runningPod(name, node string, owner lab.Owner, tolerations ...corev1.Toleration) lab.Pod {
	return lab.Pod{Name: name, Node: node, IPs: []string{"10.1.0.1"}, PodNetwork: true, Unlabelled: true, Owner: owner,
		Edit: func(pod *corev1.Pod) { pod.Spec.Tolerations = tolerations }}
}

// newStoragePool has four pods that evictingRule would evict, one of them on n1, and five that it would not.
func newStoragePool(t *testing.T) *checktest.Scene {
	t.Helper()
	ceph := lab.StatefulSet("ceph", 3)
	briefly := corev1.Toleration{Key: "pool", Value: "new", Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(60))}
	s := checktest.New(t,
		lab.Node{Name: "n1"},
		lab.Node{Name: "n2", Taints: []corev1.Taint{{Key: "pool", Value: "old", Effect: corev1.TaintEffectNoExecute}}},
		lab.Node{Name: "n3"},
		runningPod("ceph-0", "n1", ceph),
		runningPod("ceph-1", "n2", ceph, corev1.Toleration{Key: "pool", Value: "old"}),
		runningPod("cache-0", "n2", lab.ReplicaSet("cache", 1), briefly),
		runningPod("bare", "n2", lab.Owner{}),
		runningPod("ceph-2", "n3", ceph),
		runningPod("agent-0", "n1", lab.DaemonSet("agent"), corev1.Toleration{Operator: corev1.TolerationOpExists}),
		runningPod("leaving", "n1", lab.Owner{}),
		lab.Pod{Name: "etcd-n1", Node: "n1", IPs: []string{"10.0.0.1"}, Mirror: true},
		lab.Pod{Name: "done", Node: "n1", Edit: func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded }})
	s.Must(s.Cluster.Admin.CoreV1().Pods("default").Delete(s.Context(), "leaving", metav1.DeleteOptions{GracePeriodSeconds: new(int64(600))}))
	return s
}

func TestAPlanNamesWhatATaintWouldEvict(t *testing.T) {
	t.Parallel()
	s := newStoragePool(t)
	policy := s.Policy(evictingRule)
	s.Run(policy, onlyMetadata, "--dry-run").WantNotice(report.NoticeEvictsPods, "the taint pool=new:NoExecute would evict 4 running pods: "+
		"StatefulSet default/ceph (2 pods), Pod default/bare (1 pod) and ReplicaSet default/cache (1 pod, 1 after tolerationSeconds)")
	s.Run(policy, onlyMetadata, "--dry-run", "--nodes=n1").WantNotice(report.NoticeEvictsPods, "1 running pod: StatefulSet default/ceph (1 pod)")
	s.WantText(s.Run(policy, onlyMetadata, "--dry-run", "--brake=1").Findings[0].Hint, "BRAKE allows 1", "StatefulSet default/ceph (2 pods)")

	r := s.Run(policy, onlyMetadata, "--brake-pods=off").Want(report.StatusRepaired, checktest.DriftFixed, fixedN2)
	checktest.WantEqual(t, "lists with BRAKE_PODS off", len(r.Requests.On("pods")), 0)
	r = s.Run(policy, onlyMetadata, "--dry-run", "--brake-pods=0").Want(report.StatusClean)
	checktest.WantEqual(t, "lists of a clean plan", len(r.Requests.On("pods")), 0)
}

func TestBrakePodsHoldsAVersionUntilItIsApproved(t *testing.T) {
	t.Parallel()
	s := newStoragePool(t)
	flags := []string{s.Policy(evictingRule), onlyMetadata, "--brake=off", "--brake-pods=3"}
	r := s.Run(append(flags, "--nodes=n1")...).Want(report.StatusAttention, brakedN1)
	s.WantText(r.Findings[0].Hint, "would evict 4 running pods, and BRAKE_PODS allows 3", "StatefulSet default/ceph (2 pods)", "nodemend approve "+r.PolicyDigest)
	s.Run(flags...).Want(report.StatusAttention, brakedN1, brakedN2)
	s.WantNode("n1", nil)

	checktest.WantEqual(t, "exit", s.Command("approve", r.PolicyDigest).Exit, job.ExitOK)
	r = s.Run(flags...).Want(report.StatusRepaired, checktest.DriftFixed, fixedN2)
	checktest.WantEqual(t, "lists once approved", len(r.Requests.On("pods")), 0)
}

func TestAVersionIsHeldWhileItsPodsCannotBeCounted(t *testing.T) {
	t.Parallel()
	s := newStoragePool(t)
	policy := s.Policy(`[{nodes: [n1], labels: {tier: gold}, taints: "pool=new:NoExecute"}]`)
	s.Intercept(checktest.On(http.MethodGet, "/pods", lab.Refuse(http.StatusForbidden)))
	s.Run(policy, onlyMetadata, "--dry-run", "--brake-pods=off").Want(report.StatusPending, "n1 metadata-drift planned").WantNotice(report.NoticeEvictsPods, "cannot tell")
	s.Run(policy, onlyMetadata, "--brake-pods=100").Want(report.StatusAttention, brakedN1).WantNotice(report.NoticeEvictsPods, "cannot tell")

	s.Intercept(func(next http.Handler) http.Handler { return next })
	s.Run(policy, onlyMetadata, "--brake-pods=0").Want(report.StatusAttention, brakedN1)
	s.Run(policy, onlyMetadata, "--brake-pods=1").Want(report.StatusRepaired, checktest.DriftFixed)
}

func TestBrakePodsCountsAgainOnceAnAcceptanceHasLapsed(t *testing.T) {
	t.Parallel()
	s := withoutBrake(checktest.New(t, lab.Node{Name: "n1"}))
	s.Enable(report.CheckNodeMetadata)
	const rule = `[{nodes: [n1], taints: "pool:NoExecute"}]`
	s.Run(s.Policy(rule), "--brake-pods=0").Want(report.StatusRepaired, checktest.DriftFixed)
	s.Advance(time.Minute)
	s.Run(s.Policy("[]"), "--brake-pods=0").Want(report.StatusRepaired, checktest.DriftFixed)
	s.Add(runningPod("bare", "n1", lab.Owner{}))
	s.Advance(48 * time.Hour)
	s.Run(s.Policy(rule), "--brake-pods=0").Want(report.StatusAttention, brakedN1)
}

func TestBrakePodsHoldsNoRestore(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, lab.Node{Name: "n1", SystemUUID: "one", Taints: []corev1.Taint{{Key: "pool", Effect: corev1.TaintEffectNoExecute}}})
	s.Reregister(lab.Node{Name: "n1", SystemUUID: "one"})
	s.Add(runningPod("bare", "n1", lab.Owner{}))
	s.Run(s.Policy(checktest.GoldRule), "--brake-pods=0").Want(report.StatusRepaired, checktest.DriftFixed, checktest.LostFixed)
	s.WantNode("n1", checktest.Labels{"tier": "gold"}, "pool:NoExecute")
}

func TestATrialOnOneNodeReleasesNoBrakeForTheOthers(t *testing.T) {
	t.Parallel()
	s := newStoragePool(t)
	s.Flags = append(s.Flags, s.Policy(evictingRule), onlyMetadata)
	s.Run("--nodes=n1", "--brake=off", "--brake-pods=off").Want(report.StatusRepaired, checktest.DriftFixed)
	s.Run().Want(report.StatusAttention, brakedN2)
}
