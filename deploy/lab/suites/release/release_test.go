//go:build e2e

// Package release_test gets the binary in each way that a user can, and puts it to work.
package release_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

const (
	checkout = "../../../.."
	version  = "v1.2.3"
	policy   = `apiVersion: nodemend.io/v1
kind: Policy
metadata: {name: main}
rules:
  - name: gpu
    nodes: ["gpu-*"]
    labels: {example.com/tier: gold}
`
)

var cluster *lab.Cluster

func TestMain(m *testing.M) {
	// The make that runs these tests must not steer the ones that they run.
	for _, name := range []string{"MAKEFLAGS", "VERSION"} {
		_ = os.Unsetenv(name)
	}
	os.Exit(labtest.Main(m, &cluster))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a program in dir, which must succeed, and returns its standard output.
func output(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stdout bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &stdout, t.Output()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	defer cancel()
	if err := proc.Run(ctx, cmd); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stdout)
	}
	return stdout.String()
}

func tool(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	return output(t, dir, lab.Environ(), program, args...)
}

// makeFor builds only these platforms, because each costs a whole compilation.
func makeFor(t *testing.T, target string, platforms ...string) (dist string) {
	t.Helper()
	dist = t.TempDir()
	tool(t, checkout, "make", target, "VERSION="+version, "DIST="+dist, "PLATFORMS="+strings.Join(platforms, " "))
	return dist
}

// expectWorks has a binary print its version and do the main job, in a folder of its own
// and with nothing from the environment. The command is the binary, after its emulator if it needs one.
func expectWorks(t *testing.T, wantVersion string, command ...string) {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	nodemend := func(args ...string) string {
		return output(t, dir, []string{"HOME=" + dir}, command[0], slices.Concat(command[1:], args)...)
	}
	run := func(status report.Status, fixed int) {
		t.Helper()
		stdout := nodemend("run", "--kubeconfig", cluster.Kubeconfig, "--policy", "policy.yaml")
		summary := labtest.Summary(t, stdout)
		if summary.Status != status || summary.Counts != (report.Counts{Found: fixed, Fixed: fixed}) {
			t.Fatalf("want %s with %d fixes, got %s", status, fixed, stdout)
		}
	}
	if got := nodemend("version"); got != "nodemend "+wantVersion+"\n" {
		t.Errorf("got %q, want version %s", got, wantVersion)
	}

	const oldAddress, newAddress = "10.0.0.1", "10.0.0.2"
	agent := lab.DaemonSet("agent")
	drifted := lab.Node{Name: "gpu-1", Internal: []string{"10.0.0.3"}, Labels: map[string]string{"example.com/tier": "gold"}}
	// No rule names this node, so only the ledger knows its label.
	rebuilt := lab.Node{Name: "storage-1", Internal: []string{"10.0.0.4"}, SystemUUID: "one", Labels: map[string]string{"example.com/rack": "r12"}}
	must(t, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte(policy), 0o600))
	must(t, cluster.Reset(ctx))
	must(t, cluster.Add(ctx, drifted, rebuilt,
		lab.Node{Name: "moved", Internal: []string{oldAddress}},
		lab.Pod{Name: "stale", Node: "moved", IPs: []string{oldAddress}, Owner: agent},
	))
	kubelet, err := cluster.StartKubelet(ctx, lab.Behaviour{})
	must(t, err)
	defer func() { must(t, kubelet.Stop()) }()
	run(report.StatusClean, 0)

	must(t, cluster.SetAddresses(ctx, "moved", newAddress))
	removeLabel := []byte(`{"metadata":{"labels":{"example.com/tier":null}}}`)
	_, err = cluster.Admin.CoreV1().Nodes().Patch(ctx, drifted.Name, types.MergePatchType, removeLabel, metav1.PatchOptions{})
	must(t, err)
	must(t, cluster.Reregister(ctx, lab.Node{Name: rebuilt.Name, Internal: rebuilt.Internal, SystemUUID: rebuilt.SystemUUID}))
	run(report.StatusRepaired, 3)

	for _, want := range []lab.Node{drifted, rebuilt} {
		node, err := cluster.Node(ctx, want.Name)
		must(t, err)
		if !maps.Equal(node.Labels, want.Labels) {
			t.Errorf("%s has the labels %v, want %v", want.Name, node.Labels, want.Labels)
		}
	}
	must(t, lab.WaitFor(ctx, "one Ready pod, at its node's address", func(ctx context.Context) (bool, error) {
		pods, err := cluster.Pods(ctx, agent.Selector())
		return len(pods) == 1 && pods[0].Status.PodIP == newAddress && lab.IsReady(&pods[0]), err
	}))
	run(report.StatusClean, 0)
}

func TestFromAnArchive(t *testing.T) {
	dist, dir := makeFor(t, "dist", runtime.GOOS+"/"+runtime.GOARCH), t.TempDir()
	name := "nodemend_" + version + "_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"
	if got, want := string(read(t, dist, "checksums.txt")), fmt.Sprintf("%x  %s\n", sha256.Sum256(read(t, dist, name)), name); got != want {
		t.Errorf("got the checksums %q, want %q", got, want)
	}
	if got := strings.Fields(tool(t, dist, "tar", "-tzf", name)); !slices.Equal(got, []string{"nodemend", "LICENSE", "README.md"}) {
		t.Errorf("the archive holds %v", got)
	}
	if manifest := string(read(t, dist, "nodemend.yaml")); !strings.Contains(manifest, fmt.Sprintf("%x", sha256.Sum256(read(t, dist, name)))) {
		t.Errorf("the krew manifest lacks the archive's sum:\n%s", manifest)
	}
	tool(t, dir, "tar", "-xzf", filepath.Join(dist, name))
	expectWorks(t, version, filepath.Join(dir, "nodemend"))
}

// A clone has only what is committed, so this fails on a file that was never added.
func TestFromAClone(t *testing.T) {
	origin, err := filepath.Abs(checkout)
	must(t, err)
	clone, binary := t.TempDir(), filepath.Join(t.TempDir(), "nodemend")
	tool(t, clone, "git", "clone", "--quiet", "file://"+origin, ".")
	described := strings.TrimSpace(tool(t, clone, "git", "describe", "--tags", "--always"))
	tool(t, clone, "make", "build")
	must(t, os.Rename(filepath.Join(clone, "bin", "nodemend"), binary))
	must(t, os.RemoveAll(clone))
	expectWorks(t, described, binary)
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}
