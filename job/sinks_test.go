package job

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

const sinkSecret = "s3cr3t"

var sinkNames = []string{"alertmanager", "heartbeat", "pushgateway", "slack", "webhook"}

// inbox stands in for every sink, each under its own name.
type inbox struct {
	mu     sync.Mutex
	bodies map[string][]string
}

// listen points all sinks at one TLS server. answer may be nil.
func (s *scene) listen(answer http.HandlerFunc) *inbox {
	in := &inbox{bodies: map[string][]string{}}
	sinks := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if name := strings.Split(r.URL.Path, "/")[1]; name != "" {
			if got := r.Header.Get("Authorization"); got != "Bearer "+name+sinkSecret {
				s.Errorf("%s got the authorization %q", name, got)
			}
			in.mu.Lock()
			in.bodies[name] = append(in.bodies[name], string(body))
			in.mu.Unlock()
		}
		if answer != nil {
			answer(w, r)
		}
	}))
	sinks.Config.ErrorLog = log.New(io.Discard, "", 0) // runs drop the connections that they did not need
	sinks.StartTLS()
	s.Cleanup(sinks.Close)
	s.flags = append(s.flags, "--log-level=debug", "--ca-file", s.file("ca.pem", string(authorityOf(sinks))))
	for _, name := range sinkNames {
		s.flags = append(s.flags, "--"+name+"-url", sinks.URL+"/"+name+"/"+sinkSecret, "--"+name+"-token-file", s.file("token", name+sinkSecret+"\n"))
	}
	return in
}

func authorityOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}

// take checks which sinks were told since the last call, and returns what they got first.
func (in *inbox) take(t *testing.T, want ...string) map[string]string {
	t.Helper()
	in.mu.Lock()
	defer in.mu.Unlock()
	var told []string
	first := map[string]string{}
	for _, name := range sinkNames {
		if len(in.bodies[name]) > 0 {
			told, first[name] = append(told, name), in.bodies[name][0]
		}
	}
	clear(in.bodies)
	wantEqual(t, "sinks told", told, want)
	return first
}

func TestWhichSinkHearsOfWhichRun(t *testing.T) {
	s := newScene(t, nodeAt("n1", "10.0.0.2"))
	in := s.listen(nil)
	s.run().want(clean)
	in.take(t, "alertmanager", "heartbeat", "pushgateway")

	s.add(podAt("p", "10.0.0.1"), lab.Pod{Name: "bare", Node: "n1", IPs: []string{"10.0.0.1"}})
	s.run("--dry-run")
	in.take(t)
	s.run("--dry-run", "--notify-dry-run")
	s.wantText(in.take(t, "alertmanager", "heartbeat", "pushgateway", "webhook")["alertmanager"], "NodemendFixPlanned", "default/p")

	r := s.run()
	got := in.take(t, sinkNames...)
	wantEqual(t, "the webhook's findings", labtest.Summary(t, got["webhook"]).Findings, r.Findings)
	s.wantText(got["slack"], "fixed: Pod default/p", "manual (no-owner): Pod default/bare")
	s.run().want(attention, "bare stale-pod-ip manual no-owner")
	in.take(t, "alertmanager", "heartbeat", "pushgateway", "webhook") // nothing new for Slack

	s.must(s.holdLease(0))
	s.run("--lock-wait=0s").want(report.StatusSkipped)
	s.wantText(in.take(t, "alertmanager", "heartbeat")["alertmanager"], "NodemendWatchdog", "default/bare")
	s.must(s.holdLease(time.Hour))

	s.run("--policy=/absent").wantExit(ExitBadInput)
	s.wantText(in.take(t, "alertmanager", "pushgateway", "webhook")["alertmanager"], "NodemendRunFailed", "/absent")

	s.must(server.SetAddresses(s.ctx, "n1", "10.0.0.1"))
	s.run().want(clean)
	s.wantText(in.take(t, "alertmanager", "heartbeat", "pushgateway", "slack")["slack"], "resolved: Pod default/bare")
}

func TestADeferredFindingAlertsAfterFifteenMinutes(t *testing.T) {
	s := staleScene(t)
	in := s.listen(nil)
	s.command("pause", "--for=1h")
	for _, want := range []bool{false, false, true} {
		s.run().want(pending, "p stale-pod-ip deferred paused")
		wantEqual(t, "alerting", strings.Contains(strings.Join(in.bodies["alertmanager"], ""), "NodemendDeferredTooLong"), want)
		s.advance(8 * time.Minute)
	}
}

func TestUsersTextStaysTextInSlack(t *testing.T) {
	s := newScene(t, bareNodes(30)...)
	in := s.listen(nil)
	s.run(s.policy(`[{name: "<!here>`+strings.Repeat("&", 200)+`", nodes: "*", labels: {a: b}}]`), "--cluster-name", "a \"b\"\n<!channel> & c")
	var message struct {
		Text   string
		Mrkdwn *bool
	}
	body := in.take(t, sinkNames...)["slack"]
	s.wantText(body, `"unfurl_links":false`, `"unfurl_media":false`)
	s.must(json.Unmarshal([]byte(body), &message))
	s.wantText(message.Text, `nodemend a "b" &lt;!channel&gt; &amp; c: repaired, 30 fixed`, "&lt;!here&gt;", "more")
	if strings.ContainsAny(message.Text, "<>") || len(message.Text) > 4000 || message.Mrkdwn == nil || *message.Mrkdwn {
		t.Errorf("markup, or %d bytes: %+v", len(message.Text), message)
	}
}

func TestAFailingSinkIsAWarningThatHoldsNoSecret(t *testing.T) {
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		says   string
	}{
		"refusing":    {answer: func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.Path, http.StatusForbidden) }, says: "403"},
		"redirecting": {answer: func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/"+sinkSecret, http.StatusFound) }, says: "302"},
		"cut off":     {answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, says: "cut"},
		"hanging":     {answer: func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, says: "in time"},
	} {
		t.Run(name, func(t *testing.T) {
			s := staleScene(t)
			s.listen(c.answer)
			r := s.run().want(repaired, "p stale-pod-ip fixed").wantExit(ExitOK)
			for _, name := range sinkNames {
				r.wantNotice(report.NoticeSinkFailed, strings.ToUpper(name)+"_URL", c.says)
			}
			if strings.Contains(r.stdout+r.stderr, sinkSecret) {
				t.Errorf("a secret is in the output:\n%s%s", r.stdout, r.stderr)
			}
		})
	}
}

func TestASinkIsTriedAgainAfterAPassingFault(t *testing.T) {
	s := staleScene(t)
	var seen sync.Map
	s.listen(func(w http.ResponseWriter, r *http.Request) {
		if _, again := seen.LoadOrStore(r.URL.Path, true); !again {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	wantEqual(t, "warnings", s.run().Warnings, nil)
}

func TestABadSinkURLStopsTheRunUnquoted(t *testing.T) {
	s := staleScene(t)
	for _, args := range [][]string{{"--slack-url", "hooks.example.com/" + sinkSecret}, {"--chat", "https://example.com/" + sinkSecret}} {
		r := s.run(args...).want(failed).wantExit(ExitBadInput).wantNotice(report.NoticeBadSetting, args[0])
		if len(r.requests) > 0 || strings.Contains(r.stdout+r.stderr, sinkSecret) {
			t.Errorf("requests %v, output %s%s", r.requests, r.stdout, r.stderr)
		}
	}
}

func TestTheTerminationMessageHoldsTheCounts(t *testing.T) {
	s := newScene(t, bareNodes(30)...)
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	original := terminationLog
	terminationLog = s.file("termination-log", "")
	t.Cleanup(func() { terminationLog = original })
	r := s.run(s.policy(goldRule))
	text, err := os.ReadFile(terminationLog)
	s.must(err)
	wantEqual(t, "counts", labtest.Summary(t, string(text)).Counts, r.Counts)
	wantEqual(t, "fits", len(text) <= 4096, true)
}

func TestDoctor(t *testing.T) {
	s := newScene(t, nodeAt("n1", "10.0.0.2"), with(podAt("missed", "10.0.0.1"), func(p *lab.Pod) { p.Unlabelled = true }))
	in := s.listen(nil)
	out := s.command("doctor")
	wantEqual(t, "exit with warnings: "+out.stdout, out.exit, ExitOK)
	s.wantText(out.stdout, "matches no hostNetwork pod", "Pod default/missed is stale", "SLACK_URL can be reached")
	writes := out.requests.Writes()
	wantEqual(t, "writes but access reviews", len(writes)-len(writes.On("selfsubjectaccessreviews")), 0)
	in.take(t, "alertmanager", "pushgateway") // their status pages

	for says, args := range map[string][]string{
		"may not delete pods":    {"--pod-action=delete"},
		"in namespace elsewhere": {"--namespace=elsewhere"},
		"policy.yaml:4":          {s.policy("[{nodez: a}]")},
		"CA_FILE":                {"--webhook-url", server.AdminConfig.Host},
	} {
		out := s.command(append(args, "doctor")...)
		s.wantText(out.stdout, "FAULT", says)
		wantEqual(t, "exit", out.exit, ExitFailed)
	}
}
