package cli

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

var forgetCommand = command{
	name:     "forget",
	operands: operands{usage: "NODE [KEY...]", min: 1, max: unlimited},
	summary:  "Drop a node's record.",
	details: "Nothing will be restored to a node of that name, and its open findings and incidents are dropped. " +
		"With the names or globs of keys, it only dismisses those from the finding not-restored, and the record stays.",
	example: `nodemend forget worker-9
nodemend forget worker-2 example.com/endpoint`,
	groups:         []config.Group{config.GroupCluster},
	flags:          []string{"dry-run", "timeout", "lock-wait"},
	changesCluster: true,
	do:             withoutSummary(forget),
}

func forget(ctx context.Context, inv *invocation) error {
	node := inv.operands[0]
	if keys := inv.operands[1:]; len(keys) > 0 {
		return dismissKeys(ctx, inv, node, keys)
	}
	return inv.editLedger(ctx, "forget the record of "+node, func(s *engine.Session) error {
		incidents := s.Incidents()
		err := memory.Forget(s.NewHandle(inv.nodeFilter()), node)
		// An incident can outlast the record of its node.
		hasIncident := slices.ContainsFunc(incidents.StillOpen(), func(i report.Incident) bool { return i.Node == node })
		onlyLacksRecord := hasIncident && engine.IsError[*check.BadInputError](err)
		if err != nil && !onlyLacksRecord {
			return err
		}
		incidents.Forget(node)
		s.Findings.DropOn(node)
		return nil
	})
}

func dismissKeys(ctx context.Context, inv *invocation, node string, names []string) error {
	var keys memory.KeyChoice
	for _, name := range names {
		pattern, err := glob.Parse(name)
		if err != nil {
			return check.BadInput(err)
		}
		keys = append(keys, pattern)
	}
	return inv.editLedger(ctx, "do without those keys on "+node, func(s *engine.Session) error {
		return memory.Dismiss(s.NewHandle(inv.nodeFilter()), node, keys)
	})
}
