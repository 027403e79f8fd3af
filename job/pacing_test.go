package job

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

// briefly is the time given to a run that will wait in vain for a replacement.
const briefly = "--timeout=1500ms"

// watchOut records, at each eviction, the most pods that the owner has had out.
func (s *scene) watchOut(owner lab.Owner, total int) *atomic.Int64 {
	var most atomic.Int64
	s.intercept(on(http.MethodPost, "/eviction", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(w, r)
		pods, err := server.Pods(s.ctx, owner.Selector())
		s.check(err)
		out := int64(total)
		for i := range pods {
			if lab.IsReady(&pods[i]) {
				out--
			}
		}
		for seen := most.Load(); out > seen && !most.CompareAndSwap(seen, out); {
			seen = most.Load()
		}
	}))
	return &most
}

func eachKind(t *testing.T, replicas int32, test func(*testing.T, lab.Owner)) {
	t.Helper()
	for kind, owner := range map[string]lab.Owner{
		"DaemonSet": lab.DaemonSet("a"), "ReplicaSet": lab.ReplicaSet("a", replicas), "StatefulSet": lab.StatefulSet("a", replicas),
	} {
		t.Run(kind, func(t *testing.T) { test(t, owner) })
	}
}

func TestMaxUnavailableHoldsWithinARun(t *testing.T) {
	eachKind(t, 4, func(t *testing.T, owner lab.Owner) {
		s := newScene(t, renumbered(owner, 4)...)
		s.kubelet(lab.Behaviour{ReadyAfter: 400 * time.Millisecond})
		most := s.watchOut(owner, 4)
		r := s.run("--max-unavailable=50%")
		wantEqual(t, "counts", r.Counts, report.Counts{Found: 4, Fixed: 4})
		wantEqual(t, "most pods out", most.Load(), 2)
		for _, list := range r.requests.On("pods") {
			if list.Verb == lab.List && list.Namespace != "" && !strings.Contains(list.URI, "labelSelector=app") {
				t.Errorf("read more than the owner's pods: %s", list.URI)
			}
		}
	})
}

func TestAStuckOwnerHoldsUpNoOther(t *testing.T) {
	s := newScene(t, renumbered(lab.DaemonSet("a"), 2)...)
	s.add(stalePods(lab.DaemonSet("b"), 2)...)
	s.kubelet(lab.Behaviour{})
	// a's eviction is swallowed, so its slot never frees.
	s.intercept(on(http.MethodPost, "a-1/eviction", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		_, _ = w.Write([]byte(`{"kind":"Status","status":"Success"}`))
	}))
	s.run("--timeout=3s").want(pending,
		"a-1 stale-pod-ip fixed", "a-2 stale-pod-ip deferred max-unavailable", "b-1 stale-pod-ip fixed", "b-2 stale-pod-ip fixed")
}

func TestAPodThatIsOutForAnotherReasonTakesNoSlot(t *testing.T) {
	eachKind(t, 3, func(t *testing.T, owner lab.Owner) {
		s := newScene(t, renumbered(owner, 2)...)
		s.add(nodeAt("dead", "10.0.1.9"), lab.Pod{Name: "a-0", Node: "dead", IPs: []string{"10.0.1.9"}, Owner: owner, Unready: true})
		s.kubelet(lab.Behaviour{})
		s.run().want(repaired, "a-1 stale-pod-ip fixed", "a-2 stale-pod-ip fixed")
	})
}

func TestABudgetOfOneLetsAllThroughInTurn(t *testing.T) {
	typha := lab.ReplicaSet("typha", 3)
	s := newScene(t, renumbered(typha, 3)...)
	s.add(lab.Budget{Owner: typha, MaxUnavailable: 1})
	s.kubelet(lab.Behaviour{ReadyAfter: 200 * time.Millisecond})
	most := s.watchOut(typha, 3)
	s.run("--max-unavailable=3").want(repaired, "typha-1 stale-pod-ip fixed", "typha-2 stale-pod-ip fixed", "typha-3 stale-pod-ip fixed")
	wantEqual(t, "most pods out", most.Load(), 1)
}

func TestABudgetWithoutRoomDefersWithoutRetries(t *testing.T) {
	for name, status := range map[string]*policyv1.PodDisruptionBudgetStatus{"current": nil, "stale, with Retry-After": {}} {
		t.Run(name, func(t *testing.T) {
			s := staleScene(t)
			s.add(lab.Budget{Name: "guard", Owner: lab.DaemonSet("p"), Status: status})
			r := s.run().want(pending, "p stale-pod-ip deferred disruption-budget")
			s.wantText(r.Findings[0].Message, "guard")
			wantEqual(t, "evictions", len(r.requests.Writes().On("pods")), 1)

			s.must(server.Grant(s.ctx, lab.Rule("", "pods", "delete")))
			s.run("--pod-action=delete").want(repaired, "p stale-pod-ip fixed")
		})
	}
}

func TestOtherRefusalsOfAnEvictionAreFailures(t *testing.T) {
	s := staleScene(t)
	s.intercept(on(http.MethodPost, "/eviction", lab.Refuse(http.StatusTooManyRequests)))
	s.run().want(failed, "p stale-pod-ip failed TooManyRequests").wantExit(ExitFailed)

	s.intercept(nil)
	s.add(lab.Budget{Name: "one", Owner: lab.DaemonSet("p"), MaxUnavailable: 1}, lab.Budget{Name: "two", Owner: lab.DaemonSet("p"), MaxUnavailable: 1})
	r := s.run().want(failed, "p stale-pod-ip failed InternalError")
	s.wantText(r.Findings[0].Message, "more than one PodDisruptionBudget")
	s.wantText(r.Findings[0].Hint, "only one selects this pod")
}

func TestPodsUnderTwoBudgetsAreNoSignOfATroubledServer(t *testing.T) {
	owner := lab.DaemonSet("a")
	s := newScene(t, renumbered(owner, 7)...)
	s.add(lab.Budget{Name: "one", Owner: owner, MaxUnavailable: 1}, lab.Budget{Name: "two", Owner: owner, MaxUnavailable: 1})
	r := s.run()
	wantEqual(t, "counts", r.Counts, report.Counts{Found: 7, Failed: 7})
	wantEqual(t, "errors", r.Errors, nil)
}
