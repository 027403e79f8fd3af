//go:build linux && !race

package capped

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestChildFails(t *testing.T) {
	for name, tt := range map[string]struct {
		body func(t *testing.T)
		want string
	}{
		"on an assertion": {func(t *testing.T) { t.Error("wrong answer") }, "wrong answer"},
		"on memory":       {func(*testing.T) { runtime.KeepAlive(make([]byte, 512<<20)) }, "exit status 2"}, // the runtime crashes, in more ways than one
		"on time": {func(*testing.T) {
			for start := time.Now(); time.Since(start) < time.Minute; {
				runtime.Gosched()
			}
		}, "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			output, passed := run(t, Limits{MemoryMiB: 256, CPUSeconds: 1}, func() { tt.body(t) })
			if os.Getenv(childVariable) == "" && (passed || !strings.Contains(output, tt.want)) {
				t.Errorf("passed = %v, want a failure with %q:\n%.1000s", passed, tt.want, output)
			}
		})
	}
}
