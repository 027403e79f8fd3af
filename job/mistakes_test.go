package job

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/report"
)

func TestAMistakenCommandLineSaysWhatToTypeAndWritesNothing(t *testing.T) {
	s := staleScene(t)
	for says, args := range map[string][]string{
		"only nodemend pause takes":               {"--for", "2h"},
		"only nodemend export takes":              {"status", "--owned"},
		"a policy goes in --policy":               {"plan", "policy.yaml"},
		`one of ["lab"] with --context`:           {"status", "--context=prod"},
		"only nodemend plan has seen, add its --": {"approve", "0123456789ab", "--dry-run"},
	} {
		out := s.command(args...)
		s.wantText(out.stdout+out.stderr, says)
		wantEqual(t, "exit", out.exit, ExitBadInput)
		wantEqual(t, "writes", out.requests.Writes(), nil)
	}
	s.flags = nil
	t.Setenv("KUBECONFIG", "/absent")
	s.run().wantExit(ExitBadInput).wantNotice(report.NoticeBadSetting, "/absent does not exist")
}

func TestCommandsWarnOfANamespaceWhereNothingRan(t *testing.T) {
	const warning = "is on record in namespace default"
	s := newScene(t, furnished)
	s.run().want(clean)
	s.flags = []string{"--kubeconfig", server.AdminKubeconfig}
	t.Cleanup(func() {
		s.check(server.Admin.CoreV1().ConfigMaps("default").Delete(context.Background(), "nodemend-pause", metav1.DeleteOptions{}))
	})
	for _, command := range []string{"pause", "resume", "export", "doctor", "status"} {
		wrong, right := s.command(command, "-n", "default"), s.command(command)
		s.wantText(wrong.stdout+wrong.stderr, warning, "--namespace")
		wantEqual(t, command+" warns in the right namespace", strings.Contains(right.stdout+right.stderr, "on record"), false)
	}
}

func TestARuleThatNamesNoKnownNodeIsAWarning(t *testing.T) {
	s := recordedScene(t, furnished)
	s.must(server.Admin.CoreV1().Nodes().Delete(s.ctx, "n1", metav1.DeleteOptions{}))
	s.add(nodeAt("n2"))
	s.flags = append(s.flags, "--checks=node-metadata")
	wantEqual(t, "warnings", s.run(s.policy(`[{nodes: [n1, n2, "gpu-*"]}]`)).want(clean).Warnings, nil)
	s.run(s.policy(`[{name: typo, nodes: [m2]}, {nodes: [a, b, c, d, e, f]}]`)).want(clean).wantNotice(report.NoticeNoMatch, "m2 (rule typo)", "and 2 more")
}

func TestAForbiddenFixPointsToDoctor(t *testing.T) {
	s := staleScene(t)
	s.wantText(s.run("--pod-action=delete").want(failed, "p stale-pod-ip failed Forbidden").Findings[0].Hint, "nodemend doctor")
}

func TestASinkThatDoesNotSpeakTLSIsNamed(t *testing.T) {
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	newScene(t).run("--heartbeat-url", strings.Replace(plain.URL, "http:", "https:", 1)).wantNotice(report.NoticeSinkFailed, "speaks http, not https")
}
