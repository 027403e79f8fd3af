package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

var server *lab.Cluster

func TestMain(m *testing.M) { os.Exit(labtest.Main(m, &server)) }

var binary = sync.OnceValues(func() (string, error) { return server.BuildNodemend(context.Background()) })

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// process is the real binary, with only the variables that a test gives it.
type process struct {
	*exec.Cmd
	stdout, merged bytes.Buffer
}

func newProcess(t *testing.T, env []string, args ...string) *process {
	t.Helper()
	path, err := binary()
	must(t, err)
	p := &process{Cmd: exec.CommandContext(t.Context(), path, args...)}
	p.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	p.Stdout, p.Stderr = &p.stdout, &p.merged
	return p
}

func (p *process) wantExit(t *testing.T, code int) {
	t.Helper()
	if p.Process == nil {
		must(t, p.Start())
	}
	if _ = p.Wait(); p.ProcessState.ExitCode() != code {
		t.Fatalf("%s, want exit status %d\n%s%s", p.ProcessState, code, &p.merged, &p.stdout)
	}
}

func staleCluster(t *testing.T) {
	t.Helper()
	must(t, server.Reset(t.Context()))
	must(t, server.Add(t.Context(),
		lab.Node{Name: "n1", Internal: []string{"10.0.0.2"}},
		lab.Pod{Name: "p", Node: "n1", IPs: []string{"10.0.0.1"}, Owner: lab.DaemonSet("agent")}))
}

// hangingProxy never answers the list of nodes, and closes arrived when that is asked for.
func hangingProxy(t *testing.T) (kubeconfig string, arrived chan struct{}) {
	t.Helper()
	arrived = make(chan struct{})
	proxy, err := server.StartProxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/api/v1/nodes" {
				next.ServeHTTP(w, r)
				return
			}
			close(arrived)
			<-r.Context().Done()
		})
	})
	must(t, err)
	return proxy.Kubeconfig, arrived
}

func closedPort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func writeFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "policy.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

const policyHeader = "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\n"

func TestEveryWayOutPrintsOneSummary(t *testing.T) {
	const wrongToken = "not-the-token"
	variable := func(v string) func(*testing.T) []string { return func(*testing.T) []string { return []string{v} } }
	for _, c := range []struct {
		name   string
		env    func(*testing.T) []string
		args   []string
		exit   int
		notice report.NoticeCode
		words  string
	}{
		{name: "success", env: variable("NODEMEND_DRY_RUN=")},
		{name: "unknown variable", env: variable("NODEMEND_LOGLEVEL=info"), notice: report.NoticeUnknownSetting, words: "NODEMEND_LOG_LEVEL"},
		{name: "near miss", env: variable("NODEMEND_DRYRUN=true"), exit: 2, notice: report.NoticeBadSetting, words: "NODEMEND_DRY_RUN"},
		{name: "bad variable", env: variable("NODEMEND_BATCH_SIZE=many"), exit: 2, notice: report.NoticeBadSetting, words: "NODEMEND_BATCH_SIZE"},
		{name: "bad selector", env: variable("NODEMEND_POD_SELECTOR=a in"), exit: 2, notice: report.NoticeBadSetting, words: "POD_SELECTOR"},
		{name: "unknown flag", env: variable("A=b"), args: []string{"--dryrun"}, exit: 2, notice: report.NoticeBadSetting, words: "--dry-run"},
		{name: "unknown command", env: variable("A=b"), args: []string{"plam"}, exit: 2, notice: report.NoticeBadSetting, words: `"plan"`},
		{name: "unknown context", env: variable("A=b"), args: []string{"--context=other"}, exit: 2, notice: report.NoticeBadSetting, words: "other"},
		{name: "no kubeconfig", env: variable("KUBECONFIG="), exit: 2, notice: report.NoticeBadSetting, words: "--kubeconfig"},
		{name: "bad policy", exit: 2, notice: report.NoticeBadPolicy, words: "policy.yaml:4", env: func(t *testing.T) []string {
			return []string{"NODEMEND_POLICY=" + writeFile(t, policyHeader+"rulez: []\n")}
		}},
		{name: "no server", exit: 1, notice: report.NoticeUnreachable, words: "refused", env: func(t *testing.T) []string {
			return []string{"NODEMEND_API_SERVER=https://" + closedPort(t)}
		}},
		{name: "wrong token", exit: 1, notice: report.NoticeUnauthorized, env: func(t *testing.T) []string {
			config := rest.CopyConfig(server.AccountConfig)
			config.BearerToken = wrongToken
			path, err := server.WriteKubeconfig("wrong-token", config)
			must(t, err)
			return []string{"KUBECONFIG=" + path}
		}},
		{name: "deadline", exit: 1, notice: report.NoticeDeadline, words: "TIMEOUT", env: func(t *testing.T) []string {
			path, _ := hangingProxy(t)
			return []string{"KUBECONFIG=" + path, "NODEMEND_TIMEOUT=1s"}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			staleCluster(t)
			mark, err := server.Mark()
			must(t, err)
			p := newProcess(t, append([]string{"KUBECONFIG=" + server.Kubeconfig, "NODEMEND_LOG_LEVEL=debug"}, c.env(t)...), c.args...)
			p.wantExit(t, c.exit)
			summary := labtest.Summary(t, p.stdout.String())

			if c.notice != "" && !slices.ContainsFunc(slices.Concat(summary.Errors, summary.Warnings), func(n report.Notice) bool {
				return n.Code == c.notice && strings.Contains(n.Message, c.words)
			}) {
				t.Errorf("want a %s notice with %q in %s", c.notice, c.words, &p.stdout)
			}
			if fixed := summary.Counts.Fixed == 1; fixed != (c.exit == 0) {
				t.Errorf("fixed: %v in %s", fixed, &p.stdout)
			}
			requests, err := server.RequestsSince(t.Context(), mark)
			must(t, err)
			// The job's own account notes on the Lease that it was stopped. After a bad policy it records too.
			allowed := requests.On("leases")
			if c.exit == 2 && summary.Errors[0].Code == report.NoticeBadPolicy {
				requests = requests.Writes()
				allowed = append(requests.On("leases"), requests.On("configmaps")...)
			}
			if c.exit == 2 && len(requests) > len(allowed) {
				t.Errorf("bad input, yet it sent %v", requests)
			}
			if all := p.stdout.String() + p.merged.String(); strings.Contains(all, wrongToken) || strings.Contains(all, "\x1b") {
				t.Errorf("a token or a colour is in the output:\n%s", all)
			}
		})
	}
}

func TestSIGTERMEndsWithTheSummaryAndFreesTheLease(t *testing.T) {
	staleCluster(t)
	kubeconfig, arrived := hangingProxy(t)
	p := newProcess(t, nil, "--kubeconfig", kubeconfig)
	p.Stdout = &p.merged // as kubectl logs shows it
	must(t, p.Start())
	<-arrived
	must(t, p.Process.Signal(syscall.SIGTERM))
	p.wantExit(t, 1)
	lines := slices.Collect(strings.Lines(p.merged.String()))
	if summary := labtest.Summary(t, lines[len(lines)-1]); summary.Errors[0].Code != report.NoticeInterrupted {
		t.Errorf("errors: %v", summary.Errors)
	}

	next := newProcess(t, nil, "--kubeconfig", server.Kubeconfig, "--lock-wait=0s")
	next.wantExit(t, 0)
	if status := labtest.Summary(t, next.stdout.String()).Status; status != report.StatusRepaired {
		t.Errorf("the next run was %s", status)
	}
}

func TestSIGTERMEndsARunThatNobodyReads(t *testing.T) {
	staleCluster(t)
	reader, writer, err := os.Pipe()
	must(t, err)
	defer reader.Close()
	defer writer.Close()
	go func() { _, _ = writer.Write(make([]byte, 1<<20)) }() // fills the pipe
	notified := make(chan struct{})
	heartbeat := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(notified) }))
	defer heartbeat.Close()

	p := newProcess(t, nil, "--kubeconfig", server.Kubeconfig, "--heartbeat-url", heartbeat.URL)
	p.Stdout, p.Stderr = writer, writer
	must(t, p.Start())
	<-notified
	newProcess(t, nil, "--kubeconfig", server.Kubeconfig, "--lock-wait=0s", "forget", "n1").wantExit(t, 0)
	must(t, p.Process.Signal(syscall.SIGTERM))
	p.wantExit(t, 1)
}

// echoAfterReply answers, and then sends the request's path where no byte belongs.
func echoAfterReply(w http.ResponseWriter, r *http.Request) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	defer conn.Close()
	fmt.Fprintf(conn, "HTTP/1.1 503 Busy\r\nContent-Length: 0\r\n\r\n%s", r.URL.Path)
}

func TestBytesAfterAReplyStayOutOfTheLog(t *testing.T) {
	staleCluster(t)
	sink := httptest.NewServer(http.HandlerFunc(echoAfterReply))
	defer sink.Close()
	p := newProcess(t, nil, "--kubeconfig", server.Kubeconfig, "--log-format=json", "--webhook-url", sink.URL+"/s3cr3t")
	p.wantExit(t, 0)
	for line := range strings.Lines(p.merged.String() + p.stdout.String()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "s3cr3t") {
			t.Errorf("it printed %s", line)
		}
	}
}

func TestAServersMessageIsEscapedAndCut(t *testing.T) {
	staleCluster(t)
	proxy, err := server.StartProxy(func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":403,"message":"no\u001b[2J\u009b\u202e%s"}`, strings.Repeat("x", 100_000))
		})
	})
	must(t, err)
	for _, args := range [][]string{{"run"}, {"run", "--log-format=json"}, {"plan"}, {"status"}, {"forget", "n1"}} {
		p := newProcess(t, []string{"KUBECONFIG=" + proxy.Kubeconfig}, args...)
		p.wantExit(t, 1)
		if all := p.merged.String() + p.stdout.String(); len(all) > 50_000 || strings.ContainsAny(all, "\x1b\u009b\u202e") || !strings.Contains(all, "[2J") {
			t.Errorf("%v printed %d bytes: %.500q", args, len(all), all)
		}
	}
}

func TestCommandsThatNeedNoCluster(t *testing.T) {
	good := writeFile(t, policyHeader+"rules: []\n")
	bad := writeFile(t, policyHeader+"rules: [{nodes: [a], labels: {kubernetes.io/os: linux}}]\n")
	for _, c := range []struct {
		args           []string
		exit           int
		stdout, stderr string
	}{
		{args: []string{"version"}, stdout: "nodemend "},
		{args: []string{"--help"}, stdout: "NODEMEND_MAX_UNAVAILABLE"},
		{args: []string{"validate", good}, stdout: "policyDigest: "},
		{args: []string{"validate", bad}, exit: 2, stderr: "policy.yaml:4"},
		{args: []string{"validate", "--timeout=soon"}, exit: 2, stderr: "--timeout"},
		{args: []string{"validate", good, good}, exit: 2, stderr: "usage: nodemend validate [FILE]"},
	} {
		p := newProcess(t, nil, c.args...)
		p.wantExit(t, c.exit)
		if !strings.Contains(p.stdout.String(), c.stdout) || !strings.Contains(p.merged.String(), c.stderr) {
			t.Errorf("%v printed %q and %q", c.args, &p.stdout, &p.merged)
		}
	}
}
