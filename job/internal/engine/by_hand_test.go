package engine_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// laptop is the flag for a run as a person. The scene's own runs use the job's service account.
func laptop(s *checktest.Scene) string { return "--kubeconfig=" + s.Cluster.AdminKubeconfig }

func wantOpen(s *checktest.Scene, object string, open bool) {
	s.Helper()
	findings, _, _ := strings.Cut(s.Command("status").Stdout, "Recent fixes")
	checktest.WantEqual(s, object+" is open in "+findings, strings.Contains(findings, object), open)
}

func bareStalePod(name string) lab.Pod {
	return lab.Pod{Name: name, Node: "n1", IPs: []string{"10.0.0.1"}, Unlabelled: true}
}

func TestARunWithAnotherSelectorClosesOnlyWhatItChecked(t *testing.T) {
	t.Parallel()
	labelled := checktest.With(bareStalePod("labelled"), func(p *lab.Pod) { p.Unlabelled = false })
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), bareStalePod("other"), labelled)
	s.Run("--pod-selector=*").Want(report.StatusAttention, "labelled stale-pod-ip manual no-owner", "other stale-pod-ip manual no-owner")
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.1"))
	for _, flags := range [][]string{{laptop(s)}, nil} {
		s.Run(flags...).Want(report.StatusClean)
		wantOpen(s, "default/labelled", false)
		wantOpen(s, "default/other", true)
	}
	s.Run("--pod-selector=*").Want(report.StatusClean)
	wantOpen(s, "default/other", false)
}

func TestAFindingLapsesOnceNoRunSelectsItsPod(t *testing.T) {
	t.Parallel()
	for name, byJob := range map[string]bool{"made by hand": false, "the job's, as seen by hand": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), bareStalePod("other"))
			s.Enable(report.CheckPodIP)
			if !byJob {
				s.Intercept(nil) // a run through the proxy shows no token
			}
			s.Run("--pod-selector=*").Want(report.StatusAttention, "other stale-pod-ip manual no-owner")
			s.Advance(2 * time.Hour)
			s.Run().Want(report.StatusClean)
			wantOpen(s, "default/other", byJob)
		})
	}
}

func TestOtherRulesByHandCloseNoFindingOfTheJobs(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.BareNode)
	s.Run(s.Policy(`[{nodes: n1, labels: {a: x}}, {nodes: n1, labels: {a: y}}]`)).Want(report.StatusAttention, "n1 metadata-drift manual rule-conflict")
	s.Run(s.Policy("[]"), laptop(s)).Want(report.StatusClean)
	wantOpen(s, "rule-conflict", true)
	s.Run(s.Policy("[]")).Want(report.StatusClean)
	wantOpen(s, "rule-conflict", false)
}

func TestAPolicyTriedByHandDoesNotHoldUpTheJob(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.1"), checktest.PodAt("p", "10.0.0.1"))
	experiment := s.NamedPolicy("experiment", "[{nodes: other, labels: {a: x}}]\nworkloads: [{name: p, selector: app=p, action: report}]")
	s.Run(experiment, laptop(s)).Want(report.StatusClean)
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2"))
	s.EditNode("n1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{checktest.PendingTaint} })
	s.Tolerate("p", `[{"operator": "Exists"}]`)
	s.Run(laptop(s)).Want(report.StatusPending, "p stale-pod-ip deferred waiting", "n1 metadata-drift deferred waiting")
	s.Run().Want(report.StatusRepaired, "p stale-pod-ip fixed", checktest.DriftFixed)
}

func twoStaleNodes(t *testing.T) *checktest.Scene {
	t.Helper()
	second := checktest.With(checktest.PodAt("q", "10.0.0.3"), func(p *lab.Pod) { p.Node = "n2" })
	return checktest.New(t, checktest.NodeAt("n1", "10.0.0.2"), checktest.PodAt("p", "10.0.0.1"),
		lab.Node{Name: "n2", Internal: []string{"10.0.0.4"}, Labels: checktest.Labels{"pool": "storage"}}, second)
}

func TestAPauseOfSomeNodesLeavesTheOthersToBeFixed(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--nodes=n2", "--nodes=*2,absent", "--node-selector=pool=storage"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			s := twoStaleNodes(t)
			s.Flags = append(s.Flags, s.Policy(checktest.GoldRule))
			out := s.Command("pause", flag)
			s.WantText(out.Stdout, "only on")
			checktest.WantEqual(t, "a warning of the unknown name", strings.Contains(out.Stderr, "matches no node"), strings.Contains(flag, "absent"))
			paused := []string{"q stale-pod-ip deferred paused", "n2 metadata-drift deferred paused"}
			s.Run("--dry-run").Want(report.StatusPending, append(paused, "p stale-pod-ip planned", "n1 metadata-drift planned")...)
			s.Run().Want(report.StatusPending, append(paused, "p stale-pod-ip fixed", checktest.DriftFixed)...).WantNotice(report.NoticePaused, "until")

			checktest.WantEqual(t, "exit of resuming another node", s.Command("resume", "--nodes=n1").Exit, job.ExitBadInput)
			s.WantText(s.Command("resume", flag).Stdout, "Fixes are on")
			s.Run().Want(report.StatusRepaired, "q stale-pod-ip fixed", "n2 metadata-drift fixed")
		})
	}
}

func TestPausesOfNodesAndOfEverythingKeepTheirOwnTimes(t *testing.T) {
	t.Parallel()
	s := twoStaleNodes(t)
	s.StartKubelet(lab.Behaviour{})
	s.Command("pause", "--nodes=n2", "--for=3h")
	s.Command("pause", "--for=1h")
	s.WantText(s.Command("pause", "--nodes=n1", "--for=1m").Stdout, "on all nodes")
	s.Run().Want(report.StatusPending, "p stale-pod-ip deferred paused", "q stale-pod-ip deferred paused")
	s.Advance(2 * time.Hour)
	s.Run().Want(report.StatusPending, "p stale-pod-ip fixed", "q stale-pod-ip deferred paused")
	s.Run("--nodes=n1", "--until-clean", "--settle=0").Want(report.StatusClean) // the replacement is Ready
	s.Advance(2 * time.Hour)
	s.Run().Want(report.StatusRepaired, "q stale-pod-ip fixed")
}

func TestAPauseOfANodeStopsARunInProgress(t *testing.T) {
	t.Parallel()
	s := twoStaleNodes(t)
	s.Before(http.MethodPost, "/eviction", func() error {
		checktest.WantEqual(t, "exit", s.Invoke(s.Context(), "pause", "--nodes=n2").Exit, job.ExitOK)
		return nil
	})
	s.Run("--batch-size=1").Want(report.StatusPending, "p stale-pod-ip fixed", "q stale-pod-ip deferred paused")
}

func TestNoCommandSilentlyIgnoresAFlagThatNarrowsIt(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	for _, args := range [][]string{{"approve", "0123456789ab"}, {"forget", "n1"}, {"restore", "n1"}} {
		out := s.Command(append(args, "--nodes=n2")...)
		checktest.WantEqual(t, args[0]+"'s exit", out.Exit, job.ExitBadInput)
		s.WantText(out.Stdout+out.Stderr, "--nodes does not narrow")
		checktest.WantEqual(t, args[0]+"'s writes", out.Requests.Writes(), nil)
	}
	for _, args := range [][]string{{"status", "--nodes=n2"}, {"backup", "--node-selector=a=b"}, {"history", "--nodes=n2"}, {"pause", "--checks=pod-ip"}} {
		out := s.Command(args...)
		checktest.WantEqual(t, args[0]+"'s exit", out.Exit, job.ExitOK)
		s.WantText(out.Stderr, "does not narrow nodemend "+args[0])
	}
}
