package podip_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// awaitOnePod waits until there is one pod, which has an address and is not terminating.
func awaitOnePod(s *checktest.Scene) {
	s.Helper()
	s.Must(lab.WaitFor(s.Context(), "one pod", func(ctx context.Context) (bool, error) {
		pods, err := s.Cluster.Pods(ctx, "")
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil || pod.Status.PodIP == "" {
				return false, err
			}
		}
		return len(pods) == 1, err
	}))
}

// evictOne is a run that takes one pod and does not wait for its replacement.
func evictOne(s *checktest.Scene) {
	s.Helper()
	checktest.WantEqual(s, "fixed", s.Run("--max-fixes=1").Counts.Fixed, 1)
}

func TestMaxUnavailableHoldsAcrossRuns(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]lab.Behaviour{"never Ready": {NeverReady: true}, "never created": {NoReplacements: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSceneOfEachKind(t, 3)
			kubelet := s.StartKubelet(fault)
			checktest.WantEqual(t, "fixed", s.Run("--max-fixes=3").Counts.Fixed, 3)
			s.Run(briefly).Want(report.StatusPending, ofEachKind("deferred max-unavailable", 2, 3)...)
			for range 8 {
				s.Advance(24 * time.Hour)
				r := s.Run().Want(report.StatusAttention, ofEachKind("manual replacement-unready", 2, 3)...)
				checktest.WantEqual(t, "writes to pods", r.Requests.Writes().On("pods"), nil)
			}

			kubelet.Set(lab.Behaviour{})
			s.Run("--until-clean", "--checks=pod-ip").Want(report.StatusRepaired, ofEachKind("fixed", 2, 3)...)
			s.WantOnlyLeaseWrites(s.Run().Want(report.StatusClean).Requests)
		})
	}
}

func TestEachReplacementFreesOneSlotOnce(t *testing.T) {
	t.Parallel()
	owner := lab.ReplicaSet("a", 4)
	s := checktest.New(t, checktest.Renumbered(owner, 4)...)
	s.Flags = append(s.Flags, "--max-unavailable=2")
	s.StartKubelet(lab.Behaviour{NoReplacements: true})
	checktest.WantEqual(t, "fixed", s.Run("--max-fixes=2").Counts.Fixed, 2)
	s.Add(lab.Pod{Name: "a-new", Node: "n1", IPs: []string{"10.0.1.1"}, Owner: owner})
	s.Run(briefly).Want(report.StatusPending, "a-3 stale-pod-ip fixed", "a-4 stale-pod-ip deferred max-unavailable")
	s.Run(briefly).Want(report.StatusPending, "a-4 stale-pod-ip deferred max-unavailable")
}

func TestASlotIsFreedWhenItsPodIsNoLongerWanted(t *testing.T) {
	t.Parallel()
	patch := []byte(`{"spec":{"replicas":1}}`)
	for name, c := range map[string]struct {
		owner lab.Owner
		end   func(*checktest.Scene) error
	}{
		"node gone": {lab.DaemonSet("a"), func(s *checktest.Scene) error {
			return s.Cluster.Admin.CoreV1().Nodes().Delete(s.Context(), "n1", checktest.DeleteNow)
		}},
		"scaled down": {lab.ReplicaSet("a", 2), func(s *checktest.Scene) error {
			_, err := s.Cluster.Admin.AppsV1().ReplicaSets("default").Patch(s.Context(), "a", types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}},
		"node no longer selected": {lab.DaemonSet("a"), func(s *checktest.Scene) error {
			_, err := s.Cluster.Admin.AppsV1().DaemonSets("default").Patch(s.Context(), "a", types.MergePatchType,
				[]byte(`{"status":{"desiredNumberScheduled":1}}`), metav1.PatchOptions{}, "status")
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.Renumbered(c.owner, 2)...)
			evictOne(s)
			s.Must(c.end(s))
			s.Run(briefly).Want(report.StatusRepaired, "a-2 stale-pod-ip fixed")
		})
	}
}

func TestAReplacementThatIsStaleAgainIsNotRecreated(t *testing.T) {
	t.Parallel()
	eachKind(t, 1, func(t *testing.T, owner lab.Owner) {
		s := newQuickScene(t, checktest.NodeAt("n1", "10.0.0.2"), lab.Pod{Name: "a-0", Node: "n1", IPs: []string{"10.42.0.0"}, Owner: owner})
		kubelet := s.StartKubelet(lab.Behaviour{Address: "10.42.0.0"})
		evictOne(s)
		awaitOnePod(s)
		for range 2 {
			s.Run().Want(report.StatusAttention, s.LivePods()[0]+" stale-pod-ip manual still-stale")
			s.Advance(2 * time.Hour)
		}
		// Other addresses are another fault.
		kubelet.Set(lab.Behaviour{})
		s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.3"))
		checktest.WantEqual(t, "counts", s.Run("--until-clean").Counts, report.Counts{Found: 1, Fixed: 1})
		s.Run().Want(report.StatusClean)
	})
}

func TestManyMovesAreContestedButManyEvictionsForOneAreNot(t *testing.T) {
	t.Parallel()
	const replicas = 7
	s := newQuickScene(t, checktest.NodeAt("n1", "10.0.0.2"), checktest.PodAt("p", "10.0.0.1"))
	for i := range replicas {
		s.Add(lab.Pod{Name: fmt.Sprint("web-", i), Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.ReplicaSet("web", replicas)})
	}
	s.StartKubelet(lab.Behaviour{})
	// The last of the replicas is planned in a later pass than the first six.
	r := s.Run("--until-clean", "--max-unavailable=3", "--max-fixes=7")
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 1 + replicas, Fixed: 1 + replicas})
	s.Flags = append(s.Flags, "--checks=pod-ip", "--pod-selector=app=p")
	for i := range 4 {
		s.Must(s.Cluster.SetAddresses(s.Context(), "n1", []string{"10.0.0.1", "10.0.0.2"}[i%2]))
		checktest.WantEqual(t, "fixed", s.Run("--until-clean").Counts.Fixed, 1)
	}
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.1"))
	s.Run().Want(report.StatusAttention, s.LivePods()[0]+" stale-pod-ip manual contested")
}

func TestABudgetThatKeepsRefusingNeedsAPerson(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Add(lab.Budget{Name: "guard", Owner: lab.DaemonSet("p")})
	since := s.Run().Want(report.StatusPending, "p stale-pod-ip deferred disruption-budget").Findings[0].Since
	s.Advance(14 * time.Minute)
	s.Run().Want(report.StatusPending, "p stale-pod-ip deferred disruption-budget")
	s.Advance(2 * time.Minute)
	finding := s.Run().Want(report.StatusAttention, "p stale-pod-ip manual disruption-budget").Findings[0]
	s.WantText(finding.Hint, "guard", "unhealthyPodEvictionPolicy: AlwaysAllow", "POD_ACTION=delete")
	if since.IsZero() || !finding.Since.Equal(since) {
		t.Errorf("since went from %s to %s", since, finding.Since)
	}
	s.Must(s.Cluster.Admin.PolicyV1().PodDisruptionBudgets("default").Delete(s.Context(), "guard", checktest.DeleteNow))
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed")
}

func TestUntilCleanHealsEverythingInOneSummary(t *testing.T) {
	t.Parallel()
	s := newQuickScene(t, checktest.Renumbered(lab.DaemonSet("a"), 4)...)
	s.StartKubelet(lab.Behaviour{ReadyAfter: 100 * time.Millisecond})
	s.Must(s.HoldLease(39 * time.Second))
	r := s.Run(s.Policy(checktest.GoldRule), "--until-clean", "--fail-on-drift", "--max-fixes=3", "--lock-wait=0s").WantExit(job.ExitOK)
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 8, Fixed: 8})
	s.WantText(r.Stderr, "progress", "pass=3")
	pods, err := s.Cluster.Pods(s.Context(), "")
	s.Must(err)
	for i := range pods {
		checktest.WantEqual(t, pods[i].Name+" is Ready", lab.IsReady(&pods[i]), true)
	}
}

func TestALastReplacementThatIsNotReadyIsPendingAndThenNeedsAPerson(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	kubelet := s.StartKubelet(lab.Behaviour{NeverReady: true})
	s.Run("--until-clean", "--fail-on-drift", briefly).Want(report.StatusPending, "p stale-pod-ip fixed").WantExit(job.ExitDrift).WantNotice(report.NoticeReplacementUnready)
	s.Advance(6 * time.Minute)
	finding := s.Run().Want(report.StatusAttention, "p replacement-unready manual replacement-unready").Findings[0]
	checktest.WantEqual(t, "subject", finding.Kind+" "+finding.Workload+" "+finding.Node, "DaemonSet DaemonSet/p n1")
	s.WantText(finding.Hint, "describe daemonset p")
	kubelet.Set(lab.Behaviour{})
	s.Run("--until-clean")
	s.Run().Want(report.StatusClean)
}

func TestPauseStopsARollBeforeItsNextBatch(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("a"), 2)...)
	s.StartKubelet(lab.Behaviour{})
	s.Before(http.MethodPost, "/eviction", func() error {
		if out := s.Invoke(s.Context(), "pause", "--for=2h"); out.Exit != job.ExitOK {
			t.Errorf("pause under another run's Lease: %+v", out)
		}
		return nil
	})
	const held = "a-2 stale-pod-ip deferred paused"
	s.Run("--until-clean", "--max-unavailable=2", "--batch-size=1").Want(report.StatusPending, "a-1 stale-pod-ip fixed", held)
	s.Run("--dry-run").Want(report.StatusPending, held)
	s.Advance(119 * time.Minute)
	s.Run().Want(report.StatusPending, held).WantNotice(report.NoticePaused)
	s.Advance(2 * time.Minute)
	s.Run("--dry-run", "--max-unavailable=2").Want(report.StatusPending, "a-2 stale-pod-ip planned")

	s.Command("pause")
	s.Run().Want(report.StatusPending, held)
	s.Must(s.HoldLease(0))
	checktest.WantEqual(t, "exit of resume", s.Command("resume").Exit, job.ExitOK)
	s.Must(s.HoldLease(time.Hour))
	s.Run().Want(report.StatusRepaired, "a-2 stale-pod-ip fixed")
}

func TestAFailingFixStarvesNoOther(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(3)...)
	s.Intercept(func(next http.Handler) http.Handler {
		return checktest.On(http.MethodPatch, "/n1", lab.Refuse(http.StatusForbidden))(checktest.On(http.MethodPatch, "/n2", lab.Refuse(http.StatusForbidden))(next))
	})
	policy := s.Policy(checktest.GoldRule)
	var tried []string
	for range 4 {
		s.Advance(time.Minute)
		for _, f := range s.Run(policy, "--max-fixes=1").Findings {
			if f.Reason != report.ReasonMaxFixes {
				tried = append(tried, f.Name)
			}
		}
	}
	checktest.WantEqual(t, "order", strings.Join(tried, " "), "n1 n2 n3 n1")
	s.WantNode("n3", checktest.Labels{"tier": "gold"})
}

// The server checks no name in an owner reference.
func TestAnOwnersNameIsQuotedInASuggestedCommand(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	owner := metav1.OwnerReference{APIVersion: "acme.example/v1", Kind: "Fleet", Name: "a; echo $(date)", UID: "fleet-1", Controller: new(true)}
	for _, name := range []string{"1", "2"} {
		s.Add(checktest.NodeAt("n"+name, "10.0.1."+name), lab.Pod{
			Name: "p" + name, Node: "n" + name, IPs: []string{"10.0.0." + name},
			Edit: func(pod *corev1.Pod) { pod.OwnerReferences = []metav1.OwnerReference{owner} },
		})
	}
	evictOne(s)
	s.Advance(10 * time.Minute)
	r := s.Run().Want(report.StatusAttention, "p2 stale-pod-ip manual replacement-unready")
	s.WantText(r.Findings[0].Hint, `describe fleet 'a; echo $(date)';`)
}
