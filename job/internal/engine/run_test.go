package engine_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestADryRunWritesNothingAndForetellsTheRun(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("a"), 3)...)
	s.Add(lab.Pod{Name: "bare", Node: "n1", IPs: []string{"10.0.0.1"}})
	s.Tolerate("a", `[{"key":"gpu"}]`)
	s.Flags = append(s.Flags, "--brake=off")
	s.StartKubelet(lab.Behaviour{})
	policy := s.Policy(`[{nodes: ["*"], labels: {tier: gold}, taints: ["gpu:NoSchedule"]}]`)

	dry := s.Run(policy, "--dry-run")
	checktest.WantEqual(t, "writes", dry.Requests.Writes(), nil)
	checktest.WantEqual(t, "dry counts", dry.Counts, report.Counts{Found: 7, Planned: 4, Deferred: 2, Manual: 1})
	text := s.Command("plan", policy)
	checktest.WantEqual(t, "writes", text.Requests.Writes(), nil)
	s.WantText(text.Stdout, "Context: lab", "Policy:  main", "Ledger:  namespace nodemend", "n1", "tier", "gold", "10.0.1.1")

	wet := s.Run(policy)
	checktest.WantEqual(t, "counts", wet.Counts, report.Counts{Found: 7, Fixed: 6, Manual: 1})
	substance := func(r checktest.Result) map[string][]report.Change {
		found := map[string][]report.Change{}
		for _, f := range r.Findings {
			found[fmt.Sprint(f.Kind, f.Namespace, f.Name, f.Code)] = f.Changes
		}
		return found
	}
	checktest.WantEqual(t, "findings", substance(wet), substance(dry))
}

func TestACleanRunCostsTheSameAtAnySize(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	policy := s.Policy(checktest.GoldRule)
	requestsAt := func(from, to int) int {
		var group errgroup.Group
		group.SetLimit(8)
		for i := from; i < to; i++ {
			name, ip := fmt.Sprint("n", i), []string{fmt.Sprintf("10.0.%d.%d", i/250, i%250+1)}
			group.Go(func() error {
				return s.Cluster.Add(s.Context(), lab.Node{Name: name, Internal: ip, Labels: checktest.Labels{"tier": "gold"}}, lab.Pod{Name: name, Node: name, IPs: ip})
			})
		}
		s.Must(group.Wait())
		s.Run(policy).Want(report.StatusClean) // records the new nodes
		r := s.Run(policy).Want(report.StatusClean)
		s.WantOnlyLeaseWrites(r.Requests)
		checktest.WantEqual(t, "scanned", r.Scanned, report.Scanned{Nodes: to, Pods: to})
		return len(r.Requests)
	}
	small := requestsAt(0, 5)
	checktest.WantEqual(t, "requests at 500 nodes", requestsAt(5, 500), small)
}

func TestMaxFixesHoldsAndIsShared(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("a"), 5)...)
	r := s.Run(s.Policy(checktest.GoldRule), "--max-fixes=4", "--max-unavailable=100%").WantExit(job.ExitOK)
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 10, Fixed: 4, Deferred: 6})
	checktest.WantEqual(t, "evictions", len(r.Requests.Writes().On("pods")), 2)
	checktest.WantEqual(t, "patches", len(r.Requests.Writes().On("nodes")), 2)
	checktest.WantEqual(t, "findings held by the budget", strings.Count(r.Stdout, `"max-fixes"`), 6)
}

func TestAutoMaxFixesFollowsTheNumberOfNodes(t *testing.T) {
	t.Parallel()
	objects := append(checktest.Renumbered(lab.DaemonSet("a"), 51), checktest.StalePods(lab.DaemonSet("b"), 51)...)
	s := checktest.New(t, objects...)
	r := s.Run(s.Policy(checktest.GoldRule), "--dry-run", "--max-fixes=auto", "--max-unavailable=100%")
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 153, Planned: 102, Deferred: 51})
}

func TestBatchSizeBoundsTheFixesInFlight(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(6)...)
	var inFlight atomic.Int64
	var overlapped, exceeded atomic.Bool
	s.Intercept(checktest.On(http.MethodPatch, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		now := inFlight.Add(1)
		overlapped.CompareAndSwap(false, now == 2)
		exceeded.CompareAndSwap(false, now > 2)
		time.Sleep(100 * time.Millisecond)
		inFlight.Add(-1)
		next.ServeHTTP(w, r)
	}))
	checktest.WantEqual(t, "fixed", s.Run(s.Policy(checktest.GoldRule), "--batch-size=2").Counts.Fixed, 6)
	if !overlapped.Load() || exceeded.Load() {
		t.Errorf("two at once: %v; more than two: %v", overlapped.Load(), exceeded.Load())
	}
}

func TestEachFixGetsAnEvent(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Run(s.Policy(`[{nodes: [n1], annotations: {note: `+strings.Repeat("é", 2000)+`}}]`)).Want(report.StatusRepaired, checktest.DriftFixed, "p stale-pod-ip fixed")
	events, err := s.Cluster.Admin.EventsV1().Events("default").List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	got := map[string]string{}
	for _, event := range events.Items {
		got[event.Regarding.Name] = event.Reason
		if event.Regarding.Kind == "Node" {
			checktest.WantEqual(t, "UID", event.Regarding.UID, s.Node("n1").UID)
		}
	}
	checktest.WantEqual(t, "events", got, map[string]string{"n1": "MetadataMended", "p": "StaleAddress"})
}

func TestARefusedEventFailsNoFix(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Must(s.Cluster.Revoke(s.Context(), lab.BindingEvents))
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed").WantExit(job.ExitOK).WantNotice(report.NoticeEventFailed)
}

func TestAFailedListStopsOnlyItsCheck(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Intercept(checktest.On(http.MethodGet, "/pods", lab.Refuse(http.StatusForbidden)))
	r := s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusFailed, checktest.DriftFixed).WantExit(job.ExitFailed).WantNotice(report.NoticeForbidden, "list pods")
	checktest.WantEqual(t, "checks", r.Checks, map[report.CheckName]report.CheckResult{
		report.CheckPodIP: {State: report.StateFailed}, report.CheckNodeMetadata: {State: report.StateRan, Found: 1},
		report.CheckNodeAddress: {State: report.StateFailed},
	})
}

func TestACheckThatIsOffMakesNoRequest(t *testing.T) {
	t.Parallel()
	r := checktest.NewWithStalePod(t).Run("--checks=node-metadata").Want(report.StatusClean)
	checktest.WantEqual(t, "requests for pods", r.Requests.On("pods"), nil)
}

func TestARunStopsEarlyWhenTheServerIsInTrouble(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(12)...)
	s.Intercept(checktest.On(http.MethodPatch, "", lab.Refuse(http.StatusServiceUnavailable)))
	r := s.Run(s.Policy(checktest.GoldRule), "--batch-size=3").WantExit(job.ExitFailed).WantNotice(report.NoticeAPIError, "stopped early")
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 12, Failed: 6, Deferred: 6})
}

func TestFailOnDrift(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.Run("--dry-run", "--fail-on-drift").WantExit(job.ExitDrift)
	s.Run("--fail-on-drift").Want(report.StatusRepaired, "p stale-pod-ip fixed").WantExit(job.ExitOK)
}

func TestASignalEndsNewWrites(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNodes(3)...)
	ctx, signal := context.WithCancel(s.Context())
	defer signal()
	s.Before(http.MethodPatch, "/nodes/n1", func() error { signal(); return nil })
	s.Parse(s.Invoke(ctx, s.Policy(checktest.GoldRule), "--batch-size=1")).
		Want(report.StatusPending, checktest.DriftFixed, "n2 metadata-drift deferred deadline", "n3 metadata-drift deferred deadline")
	s.WantNode("n2", nil)
	s.Run("--lock-wait=0s").Want(report.StatusClean) // the Lease was released
}

func TestAMissingNamespaceIsNamed(t *testing.T) {
	t.Parallel()
	s := checktest.New(t)
	s.Run("--kubeconfig", s.Cluster.AdminKubeconfig, "--namespace=absent").Want(report.StatusFailed).WantNotice(report.NoticeAPIError, `"absent"`, "NODEMEND_NAMESPACE")
}

func TestListsFallBackToJSON(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.EditNode("n1", func(n *corev1.Node) { n.Labels = checktest.Labels{"tier": "silver"} })
	s.Intercept(checktest.On(http.MethodGet, "", lab.AnswerJSON))
	s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed, "p stale-pod-ip fixed")
}
