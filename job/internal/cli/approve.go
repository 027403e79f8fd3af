package cli

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
)

var approveCommand = command{
	name:     "approve",
	operands: exactlyOne("DIGEST"),
	summary:  "Release the brake for that version of the policy.",
	details:  "The digest is in the finding's hint. For a policy that no run has loaded yet, give its file too.",
	example: `nodemend approve 52ff219fa7aa
nodemend approve 52ff219fa7aa --policy policy.yaml`,
	groups:         []config.Group{config.GroupCluster},
	flags:          []string{"policy", "dry-run", "timeout", "lock-wait"},
	changesCluster: true,
	do:             withoutSummary(approve),
}

func approve(ctx context.Context, inv *invocation) error {
	digest := inv.operands[0]
	return inv.editLedger(ctx, "approve policy "+digest+" from the next run on", func(s *engine.Session) error {
		return rules.Approve(s.NewHandle(inv.nodeFilter()), digest)
	})
}
