package job

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

var deleteNow = *metav1.NewDeleteOptions(0)

// awaitPods waits until the owner has that many pods, none of them terminating or without an address.
func (s *scene) awaitPods(owner lab.Owner, count int) {
	s.Helper()
	s.must(lab.WaitFor(s.ctx, "the owner's pods", func(ctx context.Context) (bool, error) {
		pods, err := server.Pods(ctx, owner.Selector())
		for _, pod := range pods {
			if pod.DeletionTimestamp != nil || pod.Status.PodIP == "" {
				return false, err
			}
		}
		return len(pods) == count, err
	}))
}

// evictOne is a run that takes one pod and does not wait for its replacement.
func (s *scene) evictOne() {
	s.Helper()
	wantEqual(s, "fixed", s.run("--max-fixes=1").Counts.Fixed, 1)
}

func TestMaxUnavailableHoldsAcrossRuns(t *testing.T) {
	for name, fault := range map[string]lab.Behaviour{"never Ready": {NeverReady: true}, "never created": {NoReplacements: true}} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, 3, func(t *testing.T, owner lab.Owner) {
				s := newScene(t, renumbered(owner, 3)...)
				kubelet := s.kubelet(fault)
				s.evictOne()
				s.run(briefly).want(pending, "a-2 stale-pod-ip deferred max-unavailable", "a-3 stale-pod-ip deferred max-unavailable")
				for range 8 {
					s.advance(24 * time.Hour)
					r := s.run().want(attention, "a-2 stale-pod-ip manual replacement-unready", "a-3 stale-pod-ip manual replacement-unready")
					wantEqual(t, "writes to pods", r.requests.Writes().On("pods"), nil)
				}

				kubelet.Set(lab.Behaviour{})
				s.run("--until-clean", "--checks=pod-ip").want(repaired, "a-2 stale-pod-ip fixed", "a-3 stale-pod-ip fixed")
				s.wantOnlyLeaseWrites(s.run().want(clean).requests)
			})
		})
	}
}

func TestEachReplacementFreesOneSlotOnce(t *testing.T) {
	owner := lab.ReplicaSet("a", 4)
	s := newScene(t, renumbered(owner, 4)...)
	s.flags = append(s.flags, "--max-unavailable=2")
	s.kubelet(lab.Behaviour{NoReplacements: true})
	wantEqual(t, "fixed", s.run("--max-fixes=2").Counts.Fixed, 2)
	s.add(lab.Pod{Name: "a-new", Node: "n1", IPs: []string{"10.0.1.1"}, Owner: owner})
	s.run(briefly).want(pending, "a-3 stale-pod-ip fixed", "a-4 stale-pod-ip deferred max-unavailable")
	s.run(briefly).want(pending, "a-4 stale-pod-ip deferred max-unavailable")
}

func TestASlotIsFreedWhenItsPodIsNoLongerWanted(t *testing.T) {
	patch := []byte(`{"spec":{"replicas":1}}`)
	for name, c := range map[string]struct {
		owner lab.Owner
		end   func(*scene) error
	}{
		"node gone": {lab.DaemonSet("a"), func(s *scene) error { return server.Admin.CoreV1().Nodes().Delete(s.ctx, "n1", deleteNow) }},
		"scaled down": {lab.ReplicaSet("a", 2), func(s *scene) error {
			_, err := server.Admin.AppsV1().ReplicaSets("default").Patch(s.ctx, "a", types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}},
		"node no longer selected": {lab.DaemonSet("a"), func(s *scene) error {
			_, err := server.Admin.AppsV1().DaemonSets("default").Patch(s.ctx, "a", types.MergePatchType,
				[]byte(`{"status":{"desiredNumberScheduled":1}}`), metav1.PatchOptions{}, "status")
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, renumbered(c.owner, 2)...)
			s.evictOne()
			s.must(c.end(s))
			s.run(briefly).want(repaired, "a-2 stale-pod-ip fixed")
		})
	}
}

func TestAReplacementThatIsStaleAgainIsNotRecreated(t *testing.T) {
	eachKind(t, 1, func(t *testing.T, owner lab.Owner) {
		s := newScene(t, nodeAt("n1", "10.0.0.2"), lab.Pod{Name: "a-0", Node: "n1", IPs: []string{"10.42.0.0"}, Owner: owner})
		kubelet := s.kubelet(lab.Behaviour{Address: "10.42.0.0"})
		s.evictOne()
		s.awaitPods(owner, 1)
		for range 2 {
			s.run().want(attention, s.livePods()[0]+" stale-pod-ip manual still-stale")
			s.advance(2 * time.Hour)
		}
		// Other addresses are another fault.
		kubelet.Set(lab.Behaviour{})
		s.must(server.SetAddresses(s.ctx, "n1", "10.0.0.3"))
		wantEqual(t, "counts", s.run("--until-clean").Counts, report.Counts{Found: 1, Fixed: 1})
		s.run().want(clean)
	})
}

func TestRecreatingOneOwnersPodOnOneNodeCanBeContested(t *testing.T) {
	s := staleScene(t)
	s.kubelet(lab.Behaviour{})
	for i := range 5 {
		wantEqual(t, "fixed", s.run("--until-clean").Counts.Fixed, 1)
		s.must(server.SetAddresses(s.ctx, "n1", []string{"10.0.0.1", "10.0.0.2"}[i%2]))
	}
	s.run().want(attention, s.livePods()[0]+" stale-pod-ip manual contested")
}

func TestABudgetThatKeepsRefusingNeedsAPerson(t *testing.T) {
	s := staleScene(t)
	s.add(lab.Budget{Name: "guard", Owner: lab.DaemonSet("p")})
	since := s.run().want(pending, "p stale-pod-ip deferred disruption-budget").Findings[0].Since
	s.advance(14 * time.Minute)
	s.run().want(pending, "p stale-pod-ip deferred disruption-budget")
	s.advance(2 * time.Minute)
	finding := s.run().want(attention, "p stale-pod-ip manual disruption-budget").Findings[0]
	s.wantText(finding.Hint, "guard", "unhealthyPodEvictionPolicy: AlwaysAllow", "POD_ACTION=delete")
	if since.IsZero() || !finding.Since.Equal(since) {
		t.Errorf("since went from %s to %s", since, finding.Since)
	}
	s.must(server.Admin.PolicyV1().PodDisruptionBudgets("default").Delete(s.ctx, "guard", deleteNow))
	s.run().want(repaired, "p stale-pod-ip fixed")
}

func TestAStaleEnvironment(t *testing.T) {
	reading := func(name, field string, edit func(*lab.Pod)) lab.Pod {
		return with(with(podAt(name, "10.0.0.2"), func(p *lab.Pod) { p.DownwardEnv = labelMap{"IP": field} }), edit)
	}
	asIs := func(*lab.Pod) {}
	s := newScene(t, nodeAt("n1", "10.0.0.1"), nodeAt("n2", "10.0.0.2", "10.0.0.9"))
	s.run().want(clean)
	s.advance(time.Hour)
	s.run().want(clean) // the old address is last seen
	s.must(server.SetAddresses(s.ctx, "n1", "10.0.0.2"))
	s.must(server.SetAddresses(s.ctx, "n2", "10.0.0.2"))
	s.add(
		reading("pod-ip", "status.podIP", func(p *lab.Pod) { p.StartedAt = s.now().Add(-time.Minute) }),
		reading("host-ip", "status.hostIP", asIs),
		reading("started-later", "status.podIP", func(p *lab.Pod) { p.StartedAt = s.now().Add(time.Minute) }),
		reading("other-field", "spec.nodeName", asIs),
		reading("second-address-gone", "status.podIP", func(p *lab.Pod) { p.Node = "n2" }),
	)
	s.advance(2 * time.Minute)
	s.run("--max-fixes=1").want(pending, "host-ip stale-pod-env fixed", "pod-ip stale-pod-env deferred max-fixes")
	r := s.run().want(repaired, "pod-ip stale-pod-env fixed")
	s.wantText(r.Findings[0].Message, "10.0.0.1", "10.0.0.2")
}

func TestUntilCleanHealsEverythingInOneSummary(t *testing.T) {
	s := newScene(t, renumbered(lab.DaemonSet("a"), 4)...)
	s.kubelet(lab.Behaviour{ReadyAfter: 100 * time.Millisecond})
	s.must(s.holdLease(39 * time.Second))
	r := s.run(s.policy(goldRule), "--until-clean", "--fail-on-drift", "--max-fixes=3", "--lock-wait=0s").wantExit(ExitOK)
	wantEqual(t, "counts", r.Counts, report.Counts{Found: 8, Fixed: 8})
	s.wantText(r.stderr, "progress", "pass=3")
	pods, err := server.Pods(s.ctx, "")
	s.must(err)
	for i := range pods {
		wantEqual(t, pods[i].Name+" is Ready", lab.IsReady(&pods[i]), true)
	}
}

func TestUntilCleanIsPendingWhileAReplacementIsNotReady(t *testing.T) {
	s := staleScene(t)
	s.kubelet(lab.Behaviour{NeverReady: true})
	s.run("--until-clean", "--fail-on-drift", briefly).want(pending, "p stale-pod-ip fixed").wantExit(ExitDrift).wantNotice(report.NoticeReplacementUnready)
}

func TestPauseStopsARollBeforeItsNextBatch(t *testing.T) {
	s := newScene(t, renumbered(lab.DaemonSet("a"), 2)...)
	s.kubelet(lab.Behaviour{})
	s.before(http.MethodPost, "/eviction", func() error {
		if out := s.invoke(s.ctx, "pause", "--for=2h"); out.exit != ExitOK {
			t.Errorf("pause under another run's Lease: %+v", out)
		}
		return nil
	})
	const held = "a-2 stale-pod-ip deferred paused"
	s.run("--until-clean", "--max-unavailable=2", "--batch-size=1").want(pending, "a-1 stale-pod-ip fixed", held)
	s.run("--dry-run").want(pending, held)
	s.advance(119 * time.Minute)
	s.run().want(pending, held).wantNotice(report.NoticePaused)
	s.advance(2 * time.Minute)
	s.run("--dry-run", "--max-unavailable=2").want(pending, "a-2 stale-pod-ip planned")

	s.command("pause")
	s.run().want(pending, held)
	s.must(s.holdLease(0))
	wantEqual(t, "exit of resume", s.command("resume").exit, ExitOK)
	s.must(s.holdLease(time.Hour))
	s.run().want(repaired, "a-2 stale-pod-ip fixed")
}

func TestAFailingFixStarvesNoOther(t *testing.T) {
	s := newScene(t, bareNodes(3)...)
	s.intercept(func(next http.Handler) http.Handler {
		return on(http.MethodPatch, "/n1", lab.Refuse(http.StatusForbidden))(on(http.MethodPatch, "/n2", lab.Refuse(http.StatusForbidden))(next))
	})
	policy := s.policy(goldRule)
	var tried []string
	for range 4 {
		s.advance(time.Minute)
		for _, f := range s.run(policy, "--max-fixes=1").Findings {
			if f.Reason != report.ReasonMaxFixes {
				tried = append(tried, f.Name)
			}
		}
	}
	wantEqual(t, "order", strings.Join(tried, " "), "n1 n2 n3 n1")
	s.wantNode("n3", labelMap{"tier": "gold"})
}
