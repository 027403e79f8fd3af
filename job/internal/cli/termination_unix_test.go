//go:build unix

package cli

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestATerminationLogThatBlocksDoesNotHoldTheSummary(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
	program := withoutChecks
	program.TerminationLog = filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(program.TerminationLog, 0o600); err != nil {
		t.Fatal(err)
	}
	reader := openPager()
	program.Main(t.Context(), mistyped, reader, reader)
	if !strings.Contains(reader.text.String(), "nodemend.summary") {
		t.Errorf("no summary in %s", &reader.text)
	}
}
