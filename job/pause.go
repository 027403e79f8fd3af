package job

import (
	"context"
	"errors"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

func pauseCommand(ctx context.Context, inv *invocation) error { return inv.pauseFor(ctx, inv.For) }

func resumeCommand(ctx context.Context, inv *invocation) error { return inv.pauseFor(ctx, 0) }

// forgiving keeps the stop button working in a shell whose variables would stop a run.
func forgiving(do func(context.Context, *invocation) int) func(context.Context, *invocation) int {
	return func(ctx context.Context, inv *invocation) int {
		stray, blocking := sortMistakes(inv.badInput)
		for _, mistake := range stray {
			inv.log.Warn(mistake.Error())
		}
		inv.badInput = errors.Join(blocking...)
		return do(ctx, inv)
	}
}

// pauseFor loads no policy: a broken one must not disable the stop button.
func (inv *invocation) pauseFor(ctx context.Context, length time.Duration) error {
	client, err := inv.connect()
	if err != nil {
		return err
	}
	if inv.DryRun {
		return inv.say("Dry run, so the pause is as it was.")
	}
	// The stop button does not wait long for a read that only serves a warning.
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if notes, holder, err := ledger.ReadNotes(brief, client); err == nil && notes.LastRun == nil && holder == "" {
		inv.log.Warn(neverRanIn(client.Namespace))
	}
	until, err := ledger.Pause(ctx, client, length)
	switch {
	case err != nil:
		return err
	case length == 0:
		return inv.say("Fixes are on in context %s, namespace %s.", client.Context, client.Namespace)
	}
	return inv.say("Fixes are paused until %s in context %s, namespace %s. nodemend resume ends that sooner.",
		until.Format(time.RFC3339), client.Context, client.Namespace)
}
