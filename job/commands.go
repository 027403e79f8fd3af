package job

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

type command struct {
	name, operands, help     string
	minOperands, maxOperands int
	// runsChecks is set if the checks' own settings must be complete.
	runsChecks bool
	do         func(context.Context, *invocation) int
}

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.operands) }

// commands lists the commands as the help shows them. The first is the default.
func commands() []command {
	return []command{
		{name: "run", runsChecks: true, help: "Find and fix, then print the summary. This is the default.", do: runCommand},
		{name: "plan", runsChecks: true, help: "Show what a run would do, and write nothing.", do: planCommand},
		{name: "validate", runsChecks: true, operands: "[FILE]", maxOperands: 1, help: "Check the settings and the policy without a cluster.", do: plain(validateCommand)},
		{name: "status", help: "Show the last run, the open findings and the recent fixes.", do: plain(statusCommand)},
		{name: "export", operands: "[NODE...]", maxOperands: math.MaxInt, help: "Print the nodes' restorable metadata as a policy file.", do: plain(exportCommand)},
		{name: "restore", operands: "NODE", minOperands: 1, maxOperands: 1, help: "Restore a node's record although its identity changed.", do: restoreCommand},
		{name: "forget", operands: "NODE", minOperands: 1, maxOperands: 1, help: "Drop a node's record.", do: plain(forgetCommand)},
		{name: "approve", operands: "DIGEST", minOperands: 1, maxOperands: 1, help: "Release the brake for that version of the policy.", do: plain(approveCommand)},
		{name: "pause", operands: "[--for 2h]", help: "Stop all fixes for a time. Runs go on reporting.", do: forgiving(plain(pauseCommand))},
		{name: "resume", help: "End a pause.", do: forgiving(plain(resumeCommand))},
		{name: "doctor", runsChecks: true, help: "Check the connection, permissions, selectors, policy and sinks.", do: plain(doctorCommand)},
		{name: "version", help: "Print the version.", do: versionCommand},
		{name: "help", maxOperands: 1, help: "Print this help.", do: helpCommand},
	}
}

// plain adapts a command that prints no summary: its errors go to standard error.
func plain(do func(context.Context, *invocation) error) func(context.Context, *invocation) int {
	return func(ctx context.Context, inv *invocation) int {
		for _, warning := range inv.Warnings {
			inv.log.Warn(warning.Message)
		}
		err := check.BadInput(inv.badInput)
		if inv.badInput == nil {
			ctx, cancel := context.WithTimeout(ctx, inv.Timeout)
			defer cancel()
			err = parallel.Catch(func() error { return do(ctx, inv) })
		}
		notices := noticesOf(err)
		for _, notice := range notices {
			_, _ = fmt.Fprintln(inv.stderr, "nodemend:", notice.Message)
		}
		return exitCodeOf(notices)
	}
}
