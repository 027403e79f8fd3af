package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/glob"
)

var restoreCommand = command{
	name:     "restore",
	operands: operands{usage: "NODE...", max: unlimited},
	summary:  "Put keys back from a record, an old name, the history or a backup.",
	details: "Alone, it restores the record although the node's identity changed, as after a new motherboard, " +
		"and brings back the keys that were left off and that remember.include now matches. " +
		"NODE may be a glob, which vouches for no machine's identity. With --key, only those keys come back. " +
		"With --all and --from-file in place of NODE, it loads a backup, restores the nodes that are there, and leaves the others until they join. " +
		"It removes no key, and exits with 3 if the restore was put off.",
	example: `nodemend restore storage-1 --dry-run
nodemend restore storage-1
nodemend restore storage-9 --from storage-1
nodemend restore 'storage-*' --at 2h --key rack
nodemend restore --all --from-file nodes.json`,
	groups: []config.Group{config.GroupCluster, config.GroupNodes},
	flags:  []string{"from", "at", "key", "all", "from-file", "nodes", "node-selector", "dry-run", "max-fixes", "timeout", "lock-wait", "output"},
	do:     restore,
}

// The nodes of a backup are restored in one go, unless the user has set TIMEOUT or MAX_FIXES.
const loadTimeout = 10 * time.Minute

// restore is a run, so that it has the same safeguards as any fix.
func restore(ctx context.Context, inv *invocation) int {
	var nodes glob.List
	if inv.badInput == nil {
		inv.badInput = checkRestoreArguments(inv.input, inv.operands)
	}
	for _, operand := range slices.Compact(slices.Sorted(slices.Values(inv.operands))) {
		pattern, err := glob.Parse(operand)
		inv.badInput = cmp.Or(inv.badInput, err)
		nodes = append(nodes, pattern)
	}
	options := inv.runOptions()
	checkOptions := nodemeta.Options{Brake: inv.settings().Brake, BrakePods: inv.settings().BrakePods, Approve: inv.settings().Approve}
	switch {
	case inv.badInput != nil:
	case inv.settings().All:
		options = inv.loadOptions(ctx, checkOptions)
	default:
		request := memory.Request{Nodes: nodes, From: inv.settings().From, At: inv.settings().At, Keys: memory.KeyChoice(inv.settings().Key)}
		if len(nodes) == 1 && nodes[0].IsLiteral() {
			request.Node = string(nodes[0])
		}
		options.Checks = []check.Definition{nodemeta.Restoring(request, checkOptions)}
		options.Nodes = check.NodeFilter{Names: nodes}
	}
	result := engine.Run(ctx, options)
	failOnDrift := !options.DryRun // a restore that was put off must not look like one that was done
	return inv.printSummary(result.Summary, inv.outputForPeople(), failOnDrift)
}

func checkRestoreArguments(s config.Loaded, nodes []string) error {
	fromBackup := s.All || s.FromFile != ""
	switch {
	case fromBackup && (s.From != "" || s.At.IsSet()):
		return errors.New("--from is for one node and --at for named ones, so neither can be used with --all or --from-file")
	case fromBackup && len(nodes) > 0:
		return errors.New("--all and --from-file take no NODE; to load part of a backup, run nodemend restore --all --from-file FILE --nodes NODE")
	case s.All && s.FromFile == "":
		return errors.New("--all needs --from-file FILE, the file that nodemend backup printed")
	case !s.All && s.FromFile != "":
		return errors.New("--from-file needs --all, since it restores every node of the backup")
	case !s.All && slices.ContainsFunc(s.Flags, func(name string) bool { return slices.Contains(nodeFlags, name) }):
		return errors.New("--nodes does not narrow nodemend restore NODE, and neither does --node-selector; they go with --all")
	case !s.All && len(nodes) == 0:
		return errors.New("no node is named; usage: nodemend restore NODE, or nodemend restore --all --from-file FILE")
	case s.From != "" && (len(nodes) > 1 || !glob.Pattern(nodes[0]).IsLiteral()):
		return errors.New("--from moves the keys of one machine, so name one node in full: nodemend restore NEW --from OLD")
	case s.From != "" && s.At.IsSet():
		return errors.New("--from and --at cannot be used together; move the keys first")
	}
	return nil
}

// loadOptions describe the run that loads a backup. A bad file fails it before any request.
func (inv *invocation) loadOptions(ctx context.Context, checkOptions nodemeta.Options) engine.Options {
	options := inv.runOptions()
	if !inv.input.TimeoutSet {
		options.Timeout = loadTimeout
	}
	if !inv.input.MaxFixesSet {
		options.MaxFixes = func(nodes int) int { return nodes }
	}
	ctx, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	backup, err := readBackup(ctx, inv.settings().FromFile)
	options.BadInput = err
	options.Checks = []check.Definition{nodemeta.Loading(backup, memory.KeyChoice(inv.settings().Key), checkOptions)}
	return options
}
