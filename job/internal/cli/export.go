package cli

import (
	"context"
	"errors"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

var exportCommand = command{
	name:     "export",
	operands: operands{usage: "[NODE...]", max: unlimited},
	summary:  "Print the nodes' restorable metadata as a policy file.",
	details:  "Deleted nodes are included for as long as the ledger keeps their records.",
	example: `nodemend export > nodes.yaml
nodemend export --owned worker-2`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"owned", "nodes", "node-selector", "policy", "timeout"},
	do:     withoutSummary(export),
}

func export(ctx context.Context, inv *invocation) error {
	s, err := engine.OpenSession(inv.target(), inv.loadPolicy)
	if err != nil {
		return err
	}
	ownedOnly := inv.settings().Owned
	err = s.ReadLedger(ctx)
	switch {
	case err != nil && (ownedOnly || ctx.Err() != nil):
		return err
	case err != nil:
		inv.log.Warn("exporting living nodes only", "error", err)
	case s.NeverRan():
		inv.log.Warn("exporting living nodes only: " + neverRanIn(s.Client.Namespace))
	}
	snapshot := engine.Observe(ctx, s, engine.Options{Checks: []check.Definition{nodemeta.Define(nodemeta.Options{})}, Nodes: inv.nodeFilter()})
	if len(snapshot.Errors) > 0 {
		return errors.Join(append(snapshot.Errors, s.Ledger.Damage())...)
	}
	exported, err := nodemeta.Export(snapshot.Checks[report.CheckNodeMetadata], inv.operands, ownedOnly)
	// It is printed even beside a damaged shard: the living nodes' keys are what someone would rescue.
	if err == nil {
		err = policy.Write(inv.stdout, exported)
		for _, warning := range memory.ExportWarnings(exported) {
			inv.log.Warn(warning)
		}
	}
	return errors.Join(err, s.Ledger.Damage())
}
