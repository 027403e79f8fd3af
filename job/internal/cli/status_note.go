package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
)

// runJob makes the run of the run command, which alone may tell status that it failed on its input.
func (inv *invocation) runJob(ctx context.Context) engine.Result {
	options := inv.runOptions()
	_, serious := separateIgnorable(inv.badInput)
	// An unknown word may have been meant as another command, and an unknown flag as --dry-run or --context.
	leavesDoubt := func(mistake error) bool {
		isOfCheck := slices.ContainsFunc(options.Checks, func(d check.Definition) bool { return errors.Is(d.Invalid, mistake) })
		return !isOfCheck && !inv.isBadValueForRun(mistake)
	}
	meantToHoldBack := engine.IsError[*config.NearMissError](inv.badInput)
	if meantToHoldBack || len(inv.operands) > 0 || slices.ContainsFunc(serious, leavesDoubt) {
		return engine.Run(ctx, options)
	}
	return engine.RunAsJob(ctx, options)
}

// isBadValueForRun reports whether a mistake is in the value of a flag that has no say in which cluster
// the run acts on, or whether it does. Such an error starts with its flag.
func (inv *invocation) isBadValueForRun(mistake error) bool {
	return slices.ContainsFunc(config.Flags(inv.program.checkNames()), func(flag config.Flag) bool {
		harmless := slices.Contains(config.RunGroups(), flag.Group) && flag.Group != config.GroupCluster && flag.Name != "dry-run" && flag.Name != "installed"
		text := mistake.Error()
		return harmless && (strings.HasPrefix(text, "--"+flag.Name+"=") || strings.HasPrefix(text, "--"+flag.Name+":"))
	})
}
