// Package capped runs a test in a child process with a cap on memory and time,
// so that a limit that fails to hold ends one test and not the machine.
package capped

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const (
	childVariable = "CAPPED_TEST"
	// hangTimeout ends a child that waits without using the processor.
	hangTimeout = 2 * time.Minute
)

// Limits are enforced on Linux, without the race detector, whose shadow memory would exceed them.
type Limits struct {
	// MemoryMiB bounds all writable memory, that of the Go runtime included.
	MemoryMiB uint64
	// CPUSeconds is processor time, which a busy machine does not use up.
	CPUSeconds uint64
}

// Run runs body in a new process of the test binary. That process repeats the
// test up to this call, so a test calls Run once, and builds large inputs in body.
func Run(t *testing.T, limits Limits, body func()) {
	t.Helper()
	if output, passed := run(t, limits, body); !passed {
		t.Errorf("under %+v:\n%.4000s", limits, output)
	}
}

func run(t *testing.T, limits Limits, body func()) (output string, passed bool) {
	t.Helper()
	if os.Getenv(childVariable) == t.Name() {
		if err := limits.apply(); err != nil {
			t.Fatal(err)
		}
		body()
		return "", true
	}
	binary, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), hangTimeout)
	defer cancel()
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.CommandContext(ctx, binary, "-test.v", "-test.run="+pattern)
	// The runtime's own memory and processor time grow with the number of cores.
	child.Env = append(os.Environ(), childVariable+"="+t.Name(), "GOMAXPROCS=2")
	text, err := child.CombinedOutput()
	if err != nil {
		return err.Error() + "\n" + string(text), false
	}
	// A pattern that matches no test exits with 0 too.
	return string(text), bytes.Contains(text, []byte("--- PASS: "+t.Name()+" ("))
}
