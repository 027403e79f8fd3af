package podip_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// workloads returns the flag for a policy with these entries.
func workloads(s *checktest.Scene, entries string) string {
	return s.Policy("[]\nworkloads: " + entries)
}

// unlabelled is a pod on n1 that POD_SELECTOR does not match.
func unlabelled(name string, ips ...string) lab.Pod {
	return checktest.With(checktest.PodAt(name, ips...), func(p *lab.Pod) { p.Unlabelled = true })
}

func offHost(name string, env checktest.Labels) lab.Pod {
	return checktest.With(unlabelled(name, "10.244.0.9"), func(p *lab.Pod) {
		p.PodNetwork = true
		p.DownwardEnv = env
	})
}

const onMove = `[{name: agent, selector: app=p, restart: on-move}]`

func TestEntriesAddToTheSelectorAndTheFirstDecides(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", addressB),
		checktest.PodAt("labelled", addressA), checktest.PodAt("mon", addressA), unlabelled("listed", addressA), unlabelled("other", addressA))
	policy := workloads(s, `[
		{name: mons, selector: app=mon, action: report},
		{name: rest, selector: "app in (mon, listed)"},
		{name: elsewhere, namespace: kube-system, selector: app=other}]`)
	r := s.Run(policy).Want(report.StatusAttention, "labelled stale-pod-ip fixed", "listed stale-pod-ip fixed",
		"mon stale-pod-ip manual report-only", "other unselected-stale-pod manual report-only")
	r.WantNotice(report.NoticeNoMatch, "elsewhere")
	checktest.WantEqual(t, "pods scanned", r.Scanned.Pods, 3)
}

func TestARunWithoutThePolicyLeavesItsPodsAndFindingsAlone(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", addressB), checktest.PodAt("mon", addressA), unlabelled("osd", addressA))
	s.Run(workloads(s, `[{name: ceph, selector: "app in (mon, osd)", action: report}]`)).
		Want(report.StatusAttention, "mon stale-pod-ip manual report-only", "osd stale-pod-ip manual report-only")
	s.Run().Want(report.StatusPending, "mon stale-pod-ip deferred waiting")
	s.WantText(s.Command("status").Stdout, "default/osd")
	s.Run(s.Policy("[]")).Want(report.StatusAttention, "mon stale-pod-ip fixed", "osd unselected-stale-pod manual report-only")
}

func TestAPodOffTheHostNetworkIsRecreatedOnlyIfItTookTheHostIP(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA), offHost("p", checktest.Labels{"HOST": "status.hostIP"}), offHost("own", readsPodIP))
	s.Flags = append(s.Flags, workloads(s.Scene, `[{name: apps, selector: "app in (p, own)"}]`))
	s.wantKept()
	s.move(addressB)
	s.Run("--until-clean").Want(report.StatusRepaired, envFixed)
	s.wantKept()
}

func TestOnMoveRecreatesOnceForEachMove(t *testing.T) {
	t.Parallel()
	for name, pod := range map[string]lab.Pod{"hostNetwork": unlabelled("p", addressA), "off the host": offHost("p", nil)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newEnvScene(t, checktest.NodeAt("n1", addressA), pod)
			s.Flags = append(s.Flags, workloads(s.Scene, onMove))
			for _, next := range []string{addressB, addressA} {
				s.wantKept()
				s.move(next)
				r := s.Run("--until-clean").WantIncidents("n1 moved closed")
				checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 1, Fixed: 1})
				checktest.WantEqual(t, "code", r.Findings[0].Code, report.CodeRestartOnMove)
				checktest.WantEqual(t, "warnings of the next run", s.wantKept().Warnings, nil)
			}
			s.WantOnlyLeaseWrites(s.wantKept().Requests)
		})
	}
}

func TestAVirtualIPIsNoMove(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA), unlabelled("p", addressA))
	s.Flags = append(s.Flags, workloads(s.Scene, onMove))
	for _, addresses := range [][]string{{addressA, addressC}, {addressA}, {addressC, addressA}, {addressA}} {
		s.move(addresses...)
		checktest.WantEqual(t, "warnings", s.wantKept().Warnings, nil)
	}
}

func TestOnMoveHealsAMoveThatAnEarlierRunSaw(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA), unlabelled("p", addressA))
	s.move(addressB)
	s.Run("--checks=node-metadata").WantIncidents("n1 moved open")
	s.Run(workloads(s.Scene, onMove), "--until-clean").Want(report.StatusRepaired, "p restart-on-move fixed")
	s.Run(workloads(s.Scene, strings.Replace(onMove, "agent", "renamed", 1))).Want(report.StatusClean)
}

func TestOnMoveSparesAPodThatCameAfterTheMoveWasSeen(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA), unlabelled("p", addressA))
	s.Flags = append(s.Flags, workloads(s.Scene, onMove))
	s.move(addressB)
	s.pausedRun()
	s.Must(s.Cluster.Admin.CoreV1().Pods("default").Delete(s.Context(), "p", checktest.DeleteNow))
	s.Add(checktest.With(unlabelled("p", addressB), func(p *lab.Pod) { p.Name = "newer" }))
	s.wantKept()
}

func TestOnMoveSparesThePodOfANewNodeAndWaitsForAnAddressThatIsOnlyMissing(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", addressA, "fd00::1"))
	s.Flags = append(s.Flags, workloads(s, onMove))
	s.Run().Want(report.StatusClean)
	s.Reregister(checktest.NodeAt("n1", addressB, "fd00::1"))
	s.Add(offHost("p", nil))
	s.Run().Want(report.StatusClean)

	for _, addresses := range [][]string{{addressB}, {addressB, "fd00::1"}, {addressB}} {
		s.Advance(10 * time.Minute)
		s.Must(s.Cluster.SetAddresses(s.Context(), "n1", addresses...))
		s.Run().Want(report.StatusClean)
	}
	s.Advance(6 * time.Minute)
	s.Run().Want(report.StatusRepaired, "p restart-on-move fixed")
}

func TestAMoveOutlastsARunThatCannotSave(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA))
	s.Flags = append(s.Flags, workloads(s.Scene, onMove))
	s.Add(offHost("p", nil))
	s.move(addressB)
	s.Intercept(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/configmaps") {
				lab.Refuse(http.StatusForbidden)(w, r, next)
				return
			}
			next.ServeHTTP(w, r)
		})
	})
	s.Run().Want(report.StatusFailed, "p restart-on-move deferred waiting")
	s.Intercept(nil)
	s.Run().Want(report.StatusRepaired, "p restart-on-move fixed")
}

func TestOnMoveSettlesADoubtfulEnvironment(t *testing.T) {
	t.Parallel()
	s := newEnvScene(t, checktest.NodeAt("n1", addressA), reader("p", addressA))
	s.Must(s.kubelet.Reboot(s.Context(), "n1", lab.Reboot{Addresses: []string{addressB}}))
	s.wantKept("p")
	s.Flags = append(s.Flags, workloads(s.Scene, onMove))
	s.Run("--until-clean").Want(report.StatusRepaired, "p restart-on-move fixed")
	s.wantKept()
}

// single is a stale pod on n1 with a ReplicaSet of its own, as Rook makes its monitors.
func single(name string, unready bool) lab.Pod {
	return lab.Pod{Name: name, Node: "n1", IPs: []string{addressA}, Owner: lab.ReplicaSet(name, 1), Unready: unready}
}

const quorum = `[{name: quorum, selector: "app in (a, b, c)", maxUnavailable: 1}]`

func TestMaxUnavailableIsSharedByAllOwnersAcrossRuns(t *testing.T) {
	t.Parallel()
	for name, unready := range map[string]bool{"Ready": false, "not Ready": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newQuickScene(t, checktest.NodeAt("n1", addressB), single("a", unready), single("b", unready), single("c", unready))
			s.Flags = append(s.Flags, workloads(s, quorum))
			kubelet := s.StartKubelet(lab.Behaviour{NoReplacements: true})
			waiting := []string{"b stale-pod-ip deferred max-unavailable", "c stale-pod-ip deferred max-unavailable"}
			s.Run("--dry-run").Want(report.StatusPending, append(waiting, "a stale-pod-ip planned")...)
			evictOne(s)
			s.Run(briefly).Want(report.StatusPending, waiting...)
			s.Advance(10 * time.Minute)
			s.Run().Want(report.StatusAttention, "a replacement-unready manual replacement-unready",
				"b stale-pod-ip manual replacement-unready", "c stale-pod-ip manual replacement-unready")
			kubelet.Set(lab.Behaviour{})
			s.Run("--until-clean", "--timeout=20s", "--checks=pod-ip")
			s.Run("--until-clean").Want(report.StatusClean)
		})
	}
}

func TestASharedLimitGivesADaemonSetsUnreadyPodsNoShortcut(t *testing.T) {
	t.Parallel()
	down := func(name string) lab.Pod {
		return checktest.With(checktest.PodAt(name, addressA), func(p *lab.Pod) { p.Unready = true })
	}
	s := checktest.New(t, checktest.NodeAt("n1", addressB), down("a"), down("b"))
	s.Run(workloads(s, quorum), briefly).Want(report.StatusPending, "a stale-pod-ip fixed", "b stale-pod-ip deferred max-unavailable")
}

func TestAnEntrysLimitReplacesTheOwners(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("a"), 4)...)
	r := s.Run(workloads(s, `[{name: a, selector: app=a, maxUnavailable: 75%}]`), "--dry-run")
	checktest.WantEqual(t, "counts", r.Counts, report.Counts{Found: 4, Planned: 3, Deferred: 1})
}

const inOrder = `[
	{name: app, selector: app=app, after: [proxy], maxUnavailable: 2},
	{name: proxy, selector: app=absent, after: [net]},
	{name: net, selector: app=net}]`

func TestAfterWaitsOnEachNodeUntilTheOthersAreReady(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("net"), 2)...)
	s.Add(checktest.StalePods(lab.DaemonSet("app"), 2)...)
	s.StartKubelet(lab.Behaviour{ReadyAfter: 300 * time.Millisecond})
	var mu sync.Mutex
	var healedAtEviction []string
	s.Intercept(checktest.On(http.MethodPost, "/eviction", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, number, isApp := strings.Cut(strings.TrimSuffix(r.URL.Path, "/eviction"), "/app-"); isApp {
			pods, err := s.Cluster.Pods(s.Context(), "app=net")
			s.NoError(err)
			healed := func(p corev1.Pod) bool { return lab.IsReady(&p) && p.Status.PodIP == "10.0.1."+number }
			mu.Lock()
			if slices.ContainsFunc(pods, healed) {
				healedAtEviction = append(healedAtEviction, number)
			}
			mu.Unlock()
		}
		next.ServeHTTP(w, r)
	}))
	checktest.WantEqual(t, "counts", s.Run(workloads(s, inOrder)).Counts, report.Counts{Found: 4, Fixed: 4})
	checktest.WantEqual(t, "nodes whose network was healed first", healedAtEviction, []string{"1", "2"})
}

func TestAfterHoldsOnlyTheNodeThatIsNotHealed(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.Renumbered(lab.DaemonSet("app"), 2)...)
	s.Add(checktest.StalePods(lab.DaemonSet("net"), 1)...)
	s.Flags = append(s.Flags, workloads(s, inOrder), briefly)
	s.StartKubelet(lab.Behaviour{NoReplacements: true})
	s.Run().Want(report.StatusPending, "net-1 stale-pod-ip fixed", "app-2 stale-pod-ip fixed", "app-1 stale-pod-ip deferred waiting")
	r := s.Run().Want(report.StatusPending, "app-1 stale-pod-ip deferred waiting")
	s.WantText(r.Findings[0].Message, "after the workloads entry net")
}
