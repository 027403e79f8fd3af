package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

// editLedger makes one change to the ledger, and says so once the Lease is free. A dry run makes it only in memory.
func (inv *invocation) editLedger(ctx context.Context, what string, edit func(*engine.Session) error) error {
	if err := inv.editUnderLease(ctx, edit); err != nil {
		return err
	}
	if inv.settings().DryRun {
		return inv.say("Dry run, so not done: %s.", what)
	}
	return inv.say("Done: %s.", what)
}

func (inv *invocation) editUnderLease(ctx context.Context, edit func(*engine.Session) error) (err error) {
	settings := inv.settings()
	s, err := engine.OpenSession(inv.target(), inv.loadPolicy)
	if err != nil {
		return err
	}
	if !settings.DryRun {
		err = s.Lock(ctx, settings.LockWait)
		if engine.IsError[*ledger.HeldError](err) {
			return fmt.Errorf("%w; try again, or wait longer with --lock-wait", err)
		}
		if err != nil {
			return err
		}
		cleanUp, cancel := parallel.Outlive(ctx, engine.CleanUpTime)
		defer cancel()
		defer func() { err = errors.Join(err, s.Unlock(cleanUp)) }()
	}
	if err := s.ReadLedger(ctx); err != nil {
		return err
	}
	if err := edit(s); err != nil {
		return err
	}
	if settings.DryRun {
		return nil
	}
	return s.Save(ctx)
}
