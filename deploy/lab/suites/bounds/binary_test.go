//go:build e2e

package bounds_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

// shippedLimitMiB is the CronJob's limit. As a cap on writable memory it is the stricter
// one, since that counts what the Go runtime has mapped and never touched.
const shippedLimitMiB = 256

// programs builds nodemend and the benchmark's launcher, and returns their folder.
var programs = sync.OnceValues(func() (string, error) {
	folder, err := filepath.Abs("../../../../bin/bounds")
	if err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-buildvcs=false", "-o", folder+"/", "../../../..", "../../bench/launch")
	_, err = proc.Output(context.Background(), build)
	return folder, err
})

// measured is one run of the real binary.
type measured struct {
	report.Summary
	peakMiB int
}

// runUnderCap runs the binary against the cluster, and fails the test if it passes the shipped limit.
func runUnderCap(t *testing.T, cluster *lab.Cluster, args ...string) measured {
	t.Helper()
	folder, err := programs()
	if err != nil {
		t.Fatal(err)
	}
	costFile := filepath.Join(t.TempDir(), "cost")
	capped := []string{costFile, "sh", "-c", `ulimit -d "$0" && exec "$@"`, strconv.Itoa(shippedLimitMiB << 10)}
	run := []string{filepath.Join(folder, "nodemend"), "--kubeconfig", cluster.Kubeconfig}
	cmd := exec.Command(filepath.Join(folder, "launch"), slices.Concat(capped, run, args)...)
	var stdout, stderr strings.Builder
	// The runtime's own memory grows with the number of cores.
	cmd.Env = append(lab.Environ(), "GOMAXPROCS=2")
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	err = proc.Run(t.Context(), cmd)
	if stdout.Len() == 0 {
		t.Fatalf("no summary under a cap of %d MiB: %v\n%.2000s", shippedLimitMiB, err, &stderr)
	}

	var wall, cpu, peak int
	cost, readErr := os.ReadFile(costFile)
	_, scanErr := fmt.Sscan(string(cost), &wall, &cpu, &peak)
	if err := errors.Join(readErr, scanErr); err != nil {
		t.Fatal(err)
	}
	t.Logf("the run peaked at %d MiB", peak>>20)
	return measured{Summary: labtest.Summary(t, stdout.String()), peakMiB: peak >> 20}
}
