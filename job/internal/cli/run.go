package cli

import (
	"context"
	"time"

	"github.com/nodemend/nodemend/job/internal/config"
)

var runCommand = command{
	name:    "run",
	summary: "Find and fix, then print the summary. This is the default.",
	details: "However the run ends, it prints one summary on standard output. The log goes to standard error.",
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
	inv.rawStdout().waitUntil(waiting)

	result := inv.runJob(ctx)
	if result.Uneventful() {
		inv.comparison = nil // a clean run makes no request for it
	}
	return inv.printSummary(result.Summary, inv.settings().Output, inv.settings().FailOnDrift)
}
