package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
)

var runCommand = command{
	name:    "run",
	summary: "Find and fix, then print the summary.",
	details: "However the run ends, it prints one summary on standard output. The log goes to standard error. " +
		"With no command, nodemend makes a run unless its output is a terminal.",
	example: `nodemend run --policy policy.yaml -o text
nodemend run --nodes worker-2 --until-clean --timeout 10m`,
	groups:         config.RunGroups(),
	usesChecks:     true,
	changesCluster: true,
	do:             run,
}

// readerTime is how long past TIMEOUT a run waits for a reader. With the grace of each stream, that makes
// the 10 s that reporting has. Other commands wait until a signal, since a person with a pager may take any time.
const readerTime = 8 * time.Second

func run(ctx context.Context, inv *invocation) int {
	waiting, cancel := context.WithDeadline(ctx, time.Now().Add(inv.settings().Timeout).Add(readerTime))
	defer cancel()
	inv.streams.deadline = waiting.Done()

	start := engine.Run
	if inv.isSurelyARun() {
		start = engine.RunAsJob
	}
	result := start(ctx, inv.runOptions())
	if result.Uneventful() {
		inv.comparison = nil // a clean run makes no request for it
	}
	return inv.printSummary(result.Summary, inv.settings().Output, inv.settings().FailOnDrift)
}

// isSurelyARun reports whether a run that fails on its input may tell status so. An unknown word
// may have been meant as another command, and an unknown flag as --dry-run or --context.
func (inv *invocation) isSurelyARun() bool {
	checks := inv.enabledChecks(inv.settings())
	leavesDoubt := func(mistake error) bool {
		isOfCheck := slices.ContainsFunc(checks, func(d check.Definition) bool { return errors.Is(d.Invalid, mistake) })
		return !isOfCheck && !engine.IsError[*config.ValueError](mistake)
	}
	_, serious := separateIgnorable(inv.badInput)
	meantToHoldBack := engine.IsError[*config.NearMissError](inv.badInput)
	return !meantToHoldBack && len(inv.operands) == 0 && !slices.ContainsFunc(serious, leavesDoubt)
}
