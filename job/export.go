package job

import (
	"context"
	"errors"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func exportCommand(ctx context.Context, inv *invocation) error {
	var s session
	if err := s.prepare(inv); err != nil {
		return err
	}
	if err := s.recall(ctx); err != nil {
		if inv.Owned || ctx.Err() != nil {
			return err
		}
		inv.log.Warn("exporting living nodes only", "error", err)
	} else if s.isNew() {
		inv.log.Warn("exporting living nodes only: " + neverRanIn(s.client.Namespace))
	}
	exported, err := nodemeta.Export(ctx, s.newWorld(), inv.operands, inv.Owned)
	if err != nil {
		return errors.Join(err, s.ledger.Damage())
	}
	// The export is printed even so: the living nodes' keys are what someone would rescue.
	return errors.Join(policy.Write(inv.stdout, exported), s.ledger.Damage())
}
