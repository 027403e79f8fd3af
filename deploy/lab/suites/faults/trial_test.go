//go:build e2e

// Package faults plays a scenario with the real binary, once for each way in which
// one request can go wrong, and checks that later runs end as if none had.
package faults

import (
	"bytes"
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/deploy/lab/netbirdlab"
	"github.com/nodemend/nodemend/report"
)

func TestMain(m *testing.M) { os.Exit(labtest.Run(m)) }

// binary is built once, in the folder of the first cluster. That lasts until every test has ended.
var binary struct {
	once sync.Once
	path string
	err  error
}

// scenario is a broken cluster, and a way to describe where it ends up.
type scenario struct {
	// setUp builds the cluster and sets the trial's flags.
	setUp func(*trial)
	// outcome lists all that must not depend on a fault, once a run is clean.
	outcome func(*trial) []string
}

// request is the nth request of a kind in a run, counted from 1.
type request struct {
	kind string
	nth  int
}

// varying matches the parts of a path that differ from one trial to the next.
var varying = regexp.MustCompile(`(ledger|svc)-\d+`)

func kindOf(r *http.Request) string {
	return r.Method + " " + varying.ReplaceAllString(r.URL.Path, "$1-N")
}

// trial is one playing of a scenario.
type trial struct {
	*testing.T
	cluster *lab.Cluster
	ctx     context.Context
	proxy   *lab.Proxy
	flags   []string
	// netbird is set by the scenario that has one.
	netbird *netbirdlab.Server
	// slack is set by a scenario that listens to it.
	slack *channel
	// lostEvents is set if the faulted run said that it could not create one.
	lostEvents bool
	// watch, if set, is called after each request that was forwarded.
	watch func(*http.Request)
	// betweenRuns, if set, plays the others who must act before a run can be clean.
	betweenRuns func()

	running atomic.Pointer[os.Process]

	mu       sync.Mutex
	counts   map[string]int
	target   request
	fault    lab.Fault
	injected bool
}

// newTrial borrows a cluster, so trials may run side by side.
func newTrial(t *testing.T, s scenario) *trial {
	t.Helper()
	tr := &trial{T: t, cluster: labtest.Borrow(t), ctx: t.Context(), counts: map[string]int{}}
	binary.once.Do(func() { binary.path, binary.err = tr.cluster.BuildNodemend(tr.ctx) })
	tr.must(binary.err)
	var err error
	tr.proxy, err = tr.cluster.StartProxy(tr.inject)
	tr.must(err)
	s.setUp(tr)
	return tr
}

func (tr *trial) must(err error) {
	tr.Helper()
	if err != nil {
		tr.Fatal(err)
	}
}

// inject counts requests, and gives the target to the fault.
func (tr *trial) inject(next http.Handler) http.Handler {
	watched := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if next.ServeHTTP(w, r); tr.watch != nil {
			tr.watch(r)
		}
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tr.mu.Lock()
		tr.counts[kindOf(r)]++
		fault, hit := tr.fault, tr.target == request{kindOf(r), tr.counts[kindOf(r)]}
		tr.injected = tr.injected || hit
		tr.mu.Unlock()
		if hit {
			fault(w, r, watched)
		} else {
			watched.ServeHTTP(w, r)
		}
	})
}

// setFault sets the next fault, and returns the requests seen since the last call, and whether that fault was injected.
func (tr *trial) setFault(target request, fault lab.Fault) (counts map[string]int, injected bool) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	counts, injected = tr.counts, tr.injected
	tr.counts, tr.target, tr.fault, tr.injected = map[string]int{}, target, fault, false
	return counts, injected
}

func (tr *trial) kill() {
	for tr.running.Load() == nil { // the request can overtake the return of Start
		time.Sleep(time.Millisecond)
	}
	_ = tr.running.Load().Kill()
}

// nodemend runs the binary and returns its standard output. killed is set if a signal ended it.
func (tr *trial) nodemend(args ...string) (stdout string, killed bool) {
	tr.Helper()
	var out bytes.Buffer
	cmd := exec.CommandContext(tr.ctx, binary.path, slices.Concat([]string{"--kubeconfig", tr.proxy.Kubeconfig}, tr.flags, args)...)
	cmd.Stdout, cmd.Env = &out, lab.Environ()
	tr.must(cmd.Start())
	tr.running.Store(cmd.Process)
	_ = cmd.Wait() // the summary says how it went
	tr.running.Store(nil)
	return out.String(), !cmd.ProcessState.Exited()
}

// run is a run that must end with a valid summary, unless it is killed.
func (tr *trial) run(args ...string) report.Summary {
	tr.Helper()
	stdout, killed := tr.nodemend(args...)
	if killed {
		return report.Summary{}
	}
	return labtest.Summary(tr.T, stdout)
}

// mustRepair is a run that sets up a scenario.
func (tr *trial) mustRepair(args ...string) {
	tr.Helper()
	if summary := tr.run(args...); summary.Status != report.StatusRepaired {
		tr.Fatalf("staging: %+v", summary)
	}
}

// runUntilClean makes the runs of the next minutes, of which the last must be clean.
func (tr *trial) runUntilClean() {
	tr.Helper()
	var last report.Summary
	for range 5 {
		tr.proxy.Advance(time.Minute)
		if tr.betweenRuns != nil {
			tr.betweenRuns()
		}
		switch last = tr.run(); last.Status {
		case report.StatusClean:
			return
		case report.StatusRepaired, report.StatusPending:
		default:
			tr.Fatalf("a later run did not recover: %+v", last)
		}
	}
	tr.Fatalf("no run is clean: %+v", last)
}

// startKubelet replaces evicted pods, slowly enough for a run that had lost a slot to take a second pod.
func (tr *trial) startKubelet() *lab.Kubelet {
	tr.Helper()
	kubelet, err := tr.cluster.StartKubelet(tr.ctx, lab.Behaviour{ReadyAfter: 220 * time.Millisecond})
	tr.must(err)
	tr.Cleanup(func() {
		tr.proxy.Close()
		tr.must(kubelet.Stop())
	})
	return kubelet
}

func (tr *trial) file(text string) string {
	tr.Helper()
	path := filepath.Join(tr.TempDir(), "policy.yaml")
	tr.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}
