// Package job is nodemend as a function: what the binary does, for a program that embeds it.
package job

import (
	"context"
	"io"
	"os"

	"github.com/nodemend/nodemend/job/internal/cli"
)

// The exit codes.
const (
	// ExitOK is a run without an error, whatever it found.
	ExitOK = cli.ExitOK
	// ExitFailed is an error or a failed fix.
	ExitFailed = cli.ExitFailed
	// ExitBadInput is a bad setting, argument or policy. Nothing was fixed.
	ExitBadInput = cli.ExitBadInput
	// ExitDrift is a run that left something unfixed under FAIL_ON_DRIFT.
	ExitDrift = cli.ExitDrift
)

// Main does what the arguments and the NODEMEND_ variables ask, and returns the exit
// code. args leaves out the program's name. When ctx ends, a run stops fixing and reports.
// With no command and a terminal as stdout, it prints the help.
// In a process that was called as kubectl-nodemend, --installed is the default.
//
// A run never waits for stdout or stderr while it holds the Lease. After that it waits for
// them until its time is up, and other commands until ctx ends. So Main may return while a Write
// is still blocked. It leaves the process's own loggers, those of packages log and klog, as they are.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	program := cli.Program{Version: currentVersion(), DefineChecks: defineChecks, TerminationLog: "/dev/termination-log"}
	if len(os.Args) > 0 {
		program.Path = os.Args[0]
	}
	return program.Main(ctx, args, stdout, stderr)
}
