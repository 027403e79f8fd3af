package podip_test

import (
	"net/http"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func patchOwner(s *checktest.Scene, resource, name, patch string, subresource ...string) {
	s.Helper()
	request := s.Cluster.Admin.AppsV1().RESTClient().Patch(types.MergePatchType).Namespace("default").Resource(resource).Name(name)
	s.Must(request.SubResource(subresource...).Body([]byte(patch)).Do(s.Context()).Error())
}

func setReady(s *checktest.Scene, pod string, status corev1.ConditionStatus) error {
	patch := `{"status":{"conditions":[{"type":"Ready","status":"` + string(status) + `"}]}}`
	_, err := s.Cluster.Admin.CoreV1().Pods("default").Patch(s.Context(), pod, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
	return err
}

// eachWayOut makes the pod unready, then terminating, then missing, and calls back after each.
func eachWayOut(s *checktest.Scene, then func(), pods ...string) {
	s.Helper()
	client := s.Cluster.Admin.CoreV1().Pods("default")
	for _, takeOut := range []func(string) error{
		func(pod string) error { return setReady(s, pod, corev1.ConditionFalse) },
		func(pod string) error {
			s.Must(setReady(s, pod, corev1.ConditionTrue))
			return client.Delete(s.Context(), pod, metav1.DeleteOptions{})
		},
		func(pod string) error { return client.Delete(s.Context(), pod, checktest.DeleteNow) },
	} {
		for _, pod := range pods {
			s.Must(takeOut(pod))
		}
		then()
	}
}

func TestAPodThatIsOutForAnyReasonCountsButAnUnreadyStaleOneIsHealed(t *testing.T) {
	t.Parallel()
	s := newSceneOfEachKind(t, 2)
	s.Must(s.Cluster.SetAddresses(s.Context(), "n2", "10.0.0.2"))
	eachWayOut(s, func() {
		s.Run().Want(report.StatusPending, ofEachKind("deferred max-unavailable", 1)...)
		s.Run("--dry-run", "--max-unavailable=2").Want(report.StatusPending, ofEachKind("planned", 1)...)
	}, "daemon-2", "replica-2", "stateful-2")

	for _, pod := range []string{"daemon-1", "replica-1", "stateful-1"} {
		s.Must(setReady(s, pod, corev1.ConditionFalse))
	}
	s.Run().Want(report.StatusRepaired, ofEachKind("fixed", 1)...)
}

func TestAnEntryWaitsForEveryPodThatItsLimitOrOrderCounts(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", addressB), single("a", false), checktest.PodAt("app", addressA), checktest.PodAt("net", addressB),
		checktest.With(single("b", false), func(p *lab.Pod) { p.IPs = []string{addressB} }))
	s.Flags = append(s.Flags, workloads(s, `[
		{name: quorum, selector: "app in (a, b)", maxUnavailable: 1},
		{name: app, selector: app=app, after: [net]},
		{name: net, selector: app=net}]`))
	eachWayOut(s, func() {
		r := s.Run().Want(report.StatusPending, "a stale-pod-ip deferred max-unavailable", "app stale-pod-ip deferred waiting")
		s.WantText(r.Stdout, "entry quorum", "not Ready", "after the workloads entry net")
	}, "b", "net")

	patchOwner(s, "replicasets", "b", `{"spec":{"replicas":0}}`)
	patchOwner(s, "daemonsets", "net", `{"status":{"desiredNumberScheduled":0}}`, "status")
	s.Run().Want(report.StatusRepaired, "a stale-pod-ip fixed", "app stale-pod-ip fixed")
}

func TestAPodThatTurnsUnreadyDuringTheRunStopsItsEntry(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", addressB), single("a", false), single("b", false),
		checktest.With(single("c", false), func(p *lab.Pod) { p.IPs = []string{addressB} }))
	s.StartKubelet(lab.Behaviour{})
	s.Before(http.MethodPost, "/eviction", func() error { return setReady(s, "c", corev1.ConditionFalse) })
	s.Run(workloads(s, quorum)).Want(report.StatusPending, "a stale-pod-ip fixed", "b stale-pod-ip deferred max-unavailable")
}

func TestTheReplicaSetsOfADeploymentShareItsLimit(t *testing.T) {
	t.Parallel()
	replica := func(hash, address string) lab.Pod {
		labels := checktest.Labels{appsv1.DefaultDeploymentUniqueLabelKey: hash}
		return lab.Pod{Name: hash, Node: "n1", IPs: []string{address}, Owner: lab.ReplicaSet("web-"+hash, 1), Labels: labels}
	}
	s := checktest.New(t, checktest.NodeAt("n1", addressB), replica("old", addressA), replica("older", addressA), replica("new", addressB))
	const waits = "older stale-pod-ip deferred max-unavailable"
	s.Run("--dry-run").Want(report.StatusPending, "old stale-pod-ip planned", waits)
	s.Must(setReady(s, "new", corev1.ConditionFalse))
	s.Run().Want(report.StatusPending, "old stale-pod-ip deferred max-unavailable", waits)
}

func TestASlotIsHeldForMinReadySeconds(t *testing.T) {
	t.Parallel()
	owner := lab.ReplicaSet("a", 2)
	s := checktest.New(t, checktest.Renumbered(owner, 2)...)
	patchOwner(s, "replicasets", "a", `{"spec":{"minReadySeconds":600}}`)
	s.Advance(time.Hour)
	evictOne(s)
	s.Add(lab.Pod{Name: "a-new", Node: "n1", IPs: []string{"10.0.1.1"}, Owner: owner, Edit: func(pod *corev1.Pod) {
		for i := range pod.Status.Conditions {
			pod.Status.Conditions[i].LastTransitionTime = metav1.NewTime(s.Now())
		}
	}})
	s.Advance(9 * time.Minute) // it is not late either
	s.Run("--dry-run").Want(report.StatusPending, "a-2 stale-pod-ip deferred max-unavailable")
	s.Advance(2 * time.Minute)
	s.Run().Want(report.StatusRepaired, "a-2 stale-pod-ip fixed")
}

func TestAnEvictionNeverChangesAPodsRevision(t *testing.T) {
	t.Parallel()
	daemon := checktest.With(checktest.PodAt("daemon", addressA), func(p *lab.Pod) { p.Labels = checktest.Labels{"pod-template-generation": "1"} })
	stateful := lab.Pod{Name: "db-0", Node: "n1", IPs: []string{addressA}, Owner: lab.StatefulSet("db", 1), Labels: checktest.Labels{appsv1.StatefulSetRevisionLabel: "v1"}}
	s := checktest.New(t, checktest.NodeAt("n1", addressB), daemon, stateful)
	const (
		onDelete          = `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null}}}`
		rolling           = `{"spec":{"updateStrategy":{"type":"RollingUpdate"}}}`
		newTemplate       = `{"spec":{"template":{"metadata":{"annotations":{"version":"2"}}}}}`
		goes, waits, kept = "planned", "deferred waiting", "manual other-revision"
	)
	want := func(status report.Status, ofDaemon, ofStateful string) checktest.Result {
		t.Helper()
		return s.Run("--dry-run").Want(status, "daemon stale-pod-ip "+ofDaemon, "db-0 stale-pod-ip "+ofStateful)
	}
	patchBoth := func(patch string) {
		patchOwner(s, "daemonsets", "daemon", patch)
		patchOwner(s, "statefulsets", "db", patch)
	}
	setRevisions := func(current, update string) {
		patchOwner(s, "statefulsets", "db", `{"status":{"observedGeneration":99,"currentRevision":"`+current+`","updateRevision":"`+update+`"}}`, "status")
	}

	patchBoth(onDelete)
	want(report.StatusPending, goes, waits) // the StatefulSet's status is behind
	setRevisions("v1", "v1")
	want(report.StatusPending, goes, goes)

	s.Before(http.MethodGet, "/pods/daemon", func() error {
		_, err := s.Cluster.Admin.AppsV1().DaemonSets("default").Patch(s.Context(), "daemon", types.MergePatchType, []byte(newTemplate), metav1.PatchOptions{})
		return err
	})
	setRevisions("v1", "v2")
	s.Run().Want(report.StatusAttention, "daemon stale-pod-ip "+kept, "db-0 stale-pod-ip "+kept)
	s.WantText(want(report.StatusAttention, kept, kept).Stdout, "OnDelete", "kubectl -n default delete pod db-0")

	patchBoth(rolling)
	want(report.StatusPending, waits, waits)

	// The DaemonSet's change is undone, and the StatefulSet's is staged.
	patchOwner(s, "daemonsets", "daemon", `{"status":{"observedGeneration":99,"updatedNumberScheduled":1}}`, "status")
	patchOwner(s, "statefulsets", "db", `{"spec":{"updateStrategy":{"rollingUpdate":{"partition":1}}}}`)
	want(report.StatusPending, goes, goes)
	setRevisions("v0", "v2")
	s.WantText(want(report.StatusAttention, goes, kept).Stdout, "partition")
}
