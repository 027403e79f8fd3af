package cli_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestAMistakenCommandLineSaysWhatToTypeAndWritesNothing(t *testing.T) {
	s := checktest.NewWithStalePod(t)
	for says, args := range map[string][]string{
		"only nodemend pause takes":               {"--for", "2h"},
		"only nodemend export takes":              {"status", "--owned"},
		"not an IP address, a CIDR":               {"trace", "10.0.0.1:6443"},
		`wrong arguments ["false"]`:               {"run", "--dry-run", "false"},
		"a policy goes in --policy":               {"plan", "policy.yaml"},
		`one of ["lab"] with --context`:           {"status", "--context=prod"},
		"only nodemend plan has seen, add its --": {"approve", "0123456789ab", "--dry-run"},
	} {
		out := s.Command(args...)
		s.WantText(out.Stdout+out.Stderr, says)
		checktest.WantEqual(t, "exit", out.Exit, job.ExitBadInput)
		checktest.WantEqual(t, "writes", out.Requests.Writes(), nil)
	}
	s.Flags = nil
	t.Setenv("KUBECONFIG", "/absent")
	s.Run().WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, "/absent does not exist")
}

func TestCommandsWarnOfANamespaceWhereNothingRan(t *testing.T) {
	t.Parallel()
	const warning = "is on record in namespace default"
	s := checktest.New(t, checktest.ConfiguredNode)
	s.Run().Want(report.StatusClean)
	s.Flags = []string{"--kubeconfig", s.Cluster.AdminKubeconfig}
	t.Cleanup(func() {
		s.NoError(s.Cluster.Admin.CoreV1().ConfigMaps("default").Delete(context.Background(), "nodemend-pause", metav1.DeleteOptions{}))
	})
	for _, command := range []string{"pause", "resume", "export", "doctor", "status"} {
		wrong, right := s.Command(command, "-n", "default"), s.Command(command)
		s.WantText(wrong.Stdout+wrong.Stderr, warning, "--namespace")
		checktest.WantEqual(t, command+" warns in the right namespace", strings.Contains(right.Stdout+right.Stderr, "on record"), false)
	}
}

func TestARuleThatNamesNoKnownNodeIsAWarning(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.ConfiguredNode)
	s.Must(s.Cluster.Admin.CoreV1().Nodes().Delete(s.Context(), "n1", metav1.DeleteOptions{}))
	s.Add(checktest.NodeAt("n2"))
	s.Flags = append(s.Flags, "--checks=node-metadata")
	checktest.WantEqual(t, "warnings", s.Run(s.Policy(`[{nodes: [n1, n2, "gpu-*"]}]`)).Want(report.StatusClean).Warnings, nil)
	s.Run(s.Policy(`[{name: typo, nodes: [m2]}, {nodes: [a, b, c, d, e, f]}]`)).Want(report.StatusClean).WantNotice(report.NoticeNoMatch, "m2 (rule typo)", "and 2 more")
}

func TestAForbiddenFixPointsToDoctor(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	s.WantText(s.Run("--pod-action=delete").Want(report.StatusFailed, "p stale-pod-ip failed Forbidden").Findings[0].Hint, "nodemend doctor")
}

func TestASinkThatDoesNotSpeakTLSIsNamed(t *testing.T) {
	t.Parallel()
	plain := httptest.NewServer(http.NotFoundHandler())
	defer plain.Close()
	checktest.New(t).Run("--heartbeat-url", strings.Replace(plain.URL, "http:", "https:", 1)).WantNotice(report.NoticeSinkFailed, "speaks http, not https")
}
