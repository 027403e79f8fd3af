package cli

import (
	"os"
	"testing"
)

func TestWithoutACommandATerminalGetsTheHelp(t *testing.T) {
	t.Parallel()
	// The master side of a pseudo-terminal is a terminal too.
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	// Only the help ignores this mistake. A run reports it before it looks for a cluster.
	args := []string{"--batch-size=none"}
	if exit := withoutChecks.Main(t.Context(), args, terminal, openPager()); exit != ExitOK {
		t.Fatalf("exit %d on a terminal", exit)
	}
	if exit := withoutChecks.Main(t.Context(), args, openPager(), openPager()); exit != ExitBadInput {
		t.Errorf("exit %d on a pipe", exit)
	}
}
