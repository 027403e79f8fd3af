package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/text"
)

// commands lists the commands in the order of the help.
func commands() []command {
	return []command{
		runCommand, planCommand, explainCommand, validateCommand, statusCommand, traceCommand, historyCommand, exportCommand, backupCommand, restoreCommand,
		forgetCommand, approveCommand, pauseCommand, resumeCommand, doctorCommand, completionCommand, versionCommand, helpCommand,
	}
}

// CommandNames lists the commands.
func CommandNames() (names []string) {
	for _, cmd := range commands() {
		names = append(names, cmd.name)
	}
	return names
}

type command struct {
	name     string
	operands operands
	// summary is its line in the list of commands. details and example follow it in its own help.
	summary, details, example string
	// groups and flags are the settings that its help and completion offer. Every
	// command accepts the others too, so that one set of flags can serve them all.
	groups []config.Group
	flags  []string
	// usesChecks is set if the checks' own settings must be complete.
	usesChecks bool
	// changesCluster is set if it writes, so that a flag which narrows it is refused rather than ignored.
	changesCluster bool
	do             action
}

// action does a command's work, and returns the exit code.
type action func(context.Context, *invocation) int

// operands are the arguments that follow a command's name.
type operands struct {
	usage    string
	min, max int
	// choices are offered for completion, and so are file names if isPath is set.
	choices []string
	isPath  bool
}

const unlimited = math.MaxInt

func exactlyOne(usage string) operands { return operands{usage: usage, min: 1, max: 1} }

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.operands.usage) }

func (c command) offers(flag config.Flag) bool {
	return slices.Contains(c.groups, flag.Group) || slices.Contains(c.flags, flag.Name)
}

// checkOperands takes the first operand of the root, which has no name, for a mistyped command.
func (c command) checkOperands(given []string) error {
	switch {
	case c.operands.min <= len(given) && len(given) <= c.operands.max:
		return nil
	case c.name == "":
		return unknownCommand(given[0])
	}
	var shown []string
	for _, operand := range given {
		shown = append(shown, config.Shown(operand))
	}
	err := fmt.Errorf("wrong arguments %q; usage: nodemend %s", shown, c.usage())
	if c.usesChecks && c.operands.max == 0 {
		return fmt.Errorf("%w [FLAGS]; a policy goes in --policy, and nodes in --nodes", err)
	}
	return err
}

func unknownCommand(name string) error {
	if meant, found := text.Nearest(name, CommandNames()); found {
		return fmt.Errorf("unknown command %q; did you mean %q?", config.Shown(name), meant)
	}
	return fmt.Errorf("unknown command %q; see nodemend --help", config.Shown(name))
}

// withoutSummary adapts a command that prints no summary: its warnings and errors go to standard error.
func withoutSummary(do func(context.Context, *invocation) error) action {
	return withoutSummaryWithin(func(s config.Loaded) time.Duration { return s.Timeout }, do)
}

// withoutSummaryWithin is for a command that chooses its own time limit.
func withoutSummaryWithin(limit func(config.Loaded) time.Duration, do func(context.Context, *invocation) error) action {
	return func(ctx context.Context, inv *invocation) int {
		inv.logWarnings(inv.input.Warnings)
		if inv.badInput != nil {
			return inv.printError(check.BadInput(inv.badInput))
		}
		ctx, cancel := context.WithTimeout(ctx, limit(inv.input))
		defer cancel()
		err := parallel.Catch(func() error { return do(ctx, inv) })
		return inv.printError(err)
	}
}

// printError returns the exit code for err, which may be nil.
func (inv *invocation) printError(err error) int {
	notices := engine.Notices(err)
	for _, one := range notices {
		_, _ = fmt.Fprintln(inv.stderr, "nodemend:", one.Message)
	}
	return exitCodeOfErrors(notices)
}
