package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/cli"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestAMistypedArgumentNeverShowsItsSecret(t *testing.T) {
	t.Parallel()
	const key = "Zq7Xk2Lw9Vb4Tn6R"
	s := checktest.NewWithStalePod(t)
	var mu sync.Mutex
	var sent strings.Builder
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = io.Copy(&sent, r.Body)
	}))
	defer webhook.Close()
	s.Flags = append(s.Flags, "--webhook-url", webhook.URL)

	url := webhook.URL + "/services/" + key
	mistakes := [][]string{{url}, {"--" + url}, {"--dry-run=" + url}, {"--timeout", url}, {"--policy", url}, {"--nodes", url}, {"-o" + url}}
	for flag, value := range map[string]string{"slack-url": url, "token": key} {
		variable := "NODEMEND_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
		mistakes = append(mistakes, [][]string{
			{"--" + flag + " " + value}, {"--" + flag + ":" + value}, {"--" + flag + value}, {"-" + flag + "=" + value}, {"--" + flag + "s", value},
			{"--" + flag + "=", value}, {"--dry-run --" + flag + "=" + value}, {"--" + variable + "=" + value},
			{"--cluster-name", "--" + flag + "=" + value}, {"--" + flag, value, value}, {"--" + flag, value, "--cluster-name", value},
		}...)
	}
	for _, command := range append(cli.CommandNames(), "") {
		for _, mistake := range mistakes {
			args := slices.Concat(strings.Fields(command), mistake)
			out := s.Invoke(s.Context(), args...)
			if strings.Contains(out.Stdout+out.Stderr, key) {
				t.Errorf("%q shows the secret:\n%s%s", args, out.Stdout, out.Stderr)
			}
			if command == "run" && out.Exit != job.ExitBadInput {
				t.Errorf("%q exits with %d", args, out.Exit)
			}
		}
	}

	mu.Lock()
	defer mu.Unlock()
	s.WantText(sent.String(), "write --slack-url=VALUE", "neither used nor shown")
	leases, err := s.Cluster.Admin.CoordinationV1().Leases(lab.Namespace).List(s.Context(), metav1.ListOptions{})
	s.Must(err)
	checktest.WantEqual(t, "the secret was sent or stored", strings.Contains(sent.String()+fmt.Sprint(leases), key), false)
}

func TestANearMissOfARestraintWritesNothing(t *testing.T) {
	s := checktest.NewWithStalePod(t)
	// Like a bad value, a near miss stops a pause only if it leaves in doubt where that goes, or whether.
	for variable, pauseExit := range map[string]int{
		"NODEMEND_DRY_RUNN": job.ExitBadInput,
		"NODEMEND_NAMESPCE": job.ExitBadInput,
		"NODEMEND_MAX_FIXS": job.ExitOK,
	} {
		t.Setenv(variable, "true")
		run := s.Run().WantExit(job.ExitBadInput).WantNotice(report.NoticeBadSetting, variable, "did you mean")
		checktest.WantEqual(t, "writes with "+variable, run.Requests.Writes(), nil)
		for _, command := range []string{"pause", "resume"} {
			checktest.WantEqual(t, command+" with "+variable, s.Command(command).Exit, pauseExit)
		}
		t.Setenv(variable, "")
	}
	checktest.WantEqual(t, "pods", s.LivePods(), []string{"p"})
}

// The status is given because no quota controller runs in the lab.
const fullConfigMapQuota = `
apiVersion: v1
kind: ResourceQuota
metadata: {name: few-objects, namespace: nodemend}
spec: {hard: {configmaps: "0"}}
status: {hard: {configmaps: "0"}, used: {configmaps: "0"}}`

func TestPauseUnderAFullQuotaNamesItAndAnotherWayToStop(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, checktest.ConfiguredNode)
	waitForQuota := func(ctx context.Context, enforced bool) error {
		return lab.WaitFor(ctx, "the server to see the quota", func(ctx context.Context) (bool, error) {
			probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
			_, err := s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return (err != nil) == enforced, nil
		})
	}
	s.Must(s.Cluster.Apply(s.Context(), fullConfigMapQuota))
	s.Must(waitForQuota(s.Context(), true))

	pause := s.Command("pause")
	checktest.WantEqual(t, "exit", pause.Exit, job.ExitFailed)
	s.WantText(pause.Stderr, "exceeded quota: few-objects", "kubectl describe resourcequota -n nodemend",
		`-n nodemend patch cronjob nodemend -p '{"spec":{"suspend":true}}'`)
	run := s.Run().WantNotice(report.NoticeForbidden, "few-objects", "raise that ResourceQuota")
	checktest.WantEqual(t, "permissions are blamed", strings.Contains(pause.Stderr+run.Stdout, "permissions"), false)
	checktest.WantEqual(t, "exit of resume, with nothing paused", s.Command("resume").Exit, job.ExitOK)

	s.Must(s.Cluster.Admin.CoreV1().ResourceQuotas(lab.Namespace).Delete(s.Context(), "few-objects", checktest.DeleteNow))
	s.Must(waitForQuota(s.Context(), false))
	checktest.WantEqual(t, "exit without the quota", s.Command("pause").Exit, job.ExitOK)
}
