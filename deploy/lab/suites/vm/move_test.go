//go:build e2e

package vm_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nodemend/nodemend/report"
)

const (
	evictedForStatus      = "stale-pod-ip fixed"
	evictedForEnvironment = "stale-pod-env fixed"
	evictedForMove        = "restart-on-move fixed"
	leftOver              = "address-left-over manual report-only"
	inDoubt               = "maybe-stale-env manual report-only"
)

// The two share one move, because a Node takes 45 s to report it.
func TestLiveMoveOfADaemonSetAndAStaticPod(t *testing.T) {
	s := newScene(t, slowClock)
	s.keepRunsAway()
	agent := s.daemonSet("live")
	static := s.staticPod("static")
	agentBefore := agent.waitUntilHealthy()
	staticBefore := static.waitUntilHealthy()
	old := s.guest.Address

	must(t, s.guest.Move(t.Context()))
	s.waitForNode()
	for _, w := range []workload{agent, static} {
		w.waitUntil("the fault", func(o observation) bool { return o.environmentHas(old) && o.advertises(old) })
	}

	run := s.runOnSchedule()
	run.want(agentBefore.pod, evictedForStatus)
	run.want(staticBefore.pod, "stale-pod-ip manual static-pod")
	run.wantIncident(s.node(), report.IncidentOpen)
	agentAfter := agent.waitUntilHealthy()
	static.wantStill(staticBefore)

	// Moving the manifest out and back is a race: the pod keeps its UID, and the kubelet
	// may give its new container the old POD_IP again. An edit makes a new pod.
	static.writeManifest("edited")
	static.waitUntilHealthy()
	run = s.run()
	run.wantIncident(s.node(), report.IncidentClosed)
	if run.Status != report.StatusClean || len(run.Warnings) > 0 {
		t.Errorf("the healed cluster is %s, with the warnings %v", run.Status, run.Warnings)
	}
	agent.wantStill(agentAfter)
}

// The restart heals each pod's status. What is left is one agent's environment, and another's annotation.
func TestKubeletRestart(t *testing.T) {
	t.Parallel()
	s := newScene(t, slowClock)
	old := s.guest.Address
	agent := s.daemonSet("restart")
	publisher := s.publisher("publisher")
	before := agent.waitUntilHealthy()
	publisher.waitUntilItPublishes(old)
	run := s.run()
	run.want(before.pod, nothing)
	run.want(s.node(), nothing)

	must(t, s.guest.Move(t.Context()))
	must(t, s.guest.RestartKubelet(t.Context()))
	s.waitForNode()
	// Whether that restart healed the status is a race. One that finds the Node updated always does.
	must(t, s.guest.RestartKubelet(t.Context()))
	agent.waitUntil("a healed status over an old environment", func(o observation) bool {
		return o.advertises(s.guest.Address) && o.environmentHas(old)
	})
	stale := publisher.waitUntilItPublishes(old)

	run = s.run()
	run.want(before.pod, evictedForEnvironment)
	run.want(stale, nothing)
	run.want(s.node(), leftOver)
	run.wantIncident(s.node(), report.IncidentOpen)
	after := agent.waitUntilHealthy()

	publisher.restartOnMove()
	run = s.run()
	run.want(after.pod, nothing)
	run.want(stale, evictedForMove)
	replacement := publisher.waitUntilItPublishes(s.guest.Address)

	run = s.run()
	run.want(replacement, nothing)
	run.want(s.node(), nothing)
	if status := sh(t, "nodemend status"); strings.Contains(status, string(report.CodeAddressLeftOver)) {
		t.Errorf("the finding is still open:\n%s", status)
	}
	agent.wantStill(after)
}

func TestReboot(t *testing.T) {
	for name, guest := range map[string]guestIndex{"right-clock": rightClock, "slow-clock": slowClock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testReboot(newScene(t, guest), name)
		})
	}
}

func testReboot(s *scene, name string) {
	t := s.t
	agent := s.daemonSet(name)
	before := agent.waitUntilHealthy()
	s.run().want(before.pod, nothing)

	must(t, s.guest.RebootElsewhere(t.Context()))
	s.waitForNode()
	rebooted := agent.waitUntil("a new container", func(o observation) bool {
		return o.containerID() != before.containerID() && o.advertises(o.pod.Status.PodIP)
	})

	// The kubelet races its own report of the new address, so the status and the environment
	// may each have either one. A stale status may also heal before the run looks.
	allowed := []string{inDoubt}
	if rebooted.environmentHas(s.guest.Address) {
		allowed = append(allowed, nothing)
	} else {
		allowed = append(allowed, evictedForEnvironment)
	}
	if !rebooted.advertises(s.guest.Address) {
		allowed = append(allowed, evictedForStatus)
	}
	run := s.run()
	said := run.want(rebooted.pod, allowed...)
	if said == inDoubt {
		run.wantIncident(s.node(), report.IncidentOpen)
		followHint(t, run, rebooted)
	}
	if said == inDoubt || said == nothing {
		if kept := agent.wantStill(rebooted); kept.pod.Status.PodIP != s.guest.Address {
			t.Fatalf("the run kept the %s", kept)
		}
		// This is the hint's remedy, and gives every outcome a replacement to judge.
		sh(t, "kubectl delete pod "+rebooted.pod.Name)
	}

	// By a slow clock, the replacement started before the move.
	replacement := agent.waitUntilHealthy()
	started := replacement.pod.Status.ContainerStatuses[0].State.Running.StartedAt
	if age := time.Since(started.Time); age < s.guest.ClockLag {
		t.Fatalf("the replacement looks %s old, so the node's clock is not behind by %s", age, s.guest.ClockLag)
	}
	// The first run has not seen this container before, and the second has.
	s.run().want(replacement.pod, nothing)
	s.run().want(replacement.pod, nothing)
	agent.wantStill(replacement)
}

var suggestedCheck = regexp.MustCompile(`kubectl [^;]* -- env`)

// followHint runs the check that the pod's hint suggests, which must show what the container holds.
func followHint(t *testing.T, run summary, o observation) {
	t.Helper()
	hint := run.findingsOf(o.pod)[0].Hint
	environment := sh(t, suggestedCheck.FindString(hint))
	if !strings.Contains(environment, "POD_IP="+o.podIP+"\n") {
		t.Errorf("the container has POD_IP=%s, but the check in %q shows:\n%s", o.podIP, hint, environment)
	}
}
