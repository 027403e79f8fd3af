package cli

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
)

var forgetCommand = command{
	name:           "forget",
	operands:       exactlyOne("NODE"),
	summary:        "Drop a node's record.",
	details:        "Nothing will be restored to a node of that name, and its open findings are closed.",
	example:        "nodemend forget worker-9",
	groups:         []config.Group{config.GroupCluster},
	flags:          []string{"dry-run", "timeout", "lock-wait"},
	changesCluster: true,
	do:             withoutSummary(forget),
}

func forget(ctx context.Context, inv *invocation) error {
	node := inv.operands[0]
	return inv.editLedger(ctx, "forget the record of "+node, func(s *engine.Session) error {
		if err := memory.Forget(s.NewHandle(inv.nodeFilter()), node); err != nil {
			return err
		}
		s.Findings.DropOn(node)
		return nil
	})
}
