package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/job/internal/config"
)

// helpCommand is filled in by init, since it refers to the list that holds it.
var helpCommand command

func init() {
	helpCommand = command{
		name:    "help",
		summary: "Print the help of a command, or of them all.",
		example: "nodemend help plan",
		do:      printHelp,
	}
	helpCommand.operands = operands{usage: "[COMMAND]", max: 1, choices: CommandNames()}
}

// printHelp ignores every mistake, since whoever made one may be looking for the remedy.
func printHelp(_ context.Context, inv *invocation) int {
	root := inv.program.newRoot()
	root.SetOut(inv.stdout)
	topic, _, _ := root.Find(inv.operands) // an unknown name gives the root
	topic.InitDefaultHelpFlag()
	topic.InitDefaultVersionFlag()
	return inv.printError(topic.Help())
}

// newRoot builds cobra's tree, which serves help and completion.
func (p Program) newRoot() *cobra.Command {
	root := p.newNode(runCommand)
	root.Use = "nodemend"
	root.Long = overview
	root.Example = ""
	root.Version = p.Version
	root.SilenceUsage = true
	if p.isPlugin() {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl nodemend"}
	}
	for _, cmd := range commands() {
		node := p.newNode(cmd)
		root.AddCommand(node)
		if cmd.name == helpCommand.name {
			root.SetHelpCommand(node)
		}
	}
	return root
}

func (p Program) newNode(cmd command) *cobra.Command {
	node := &cobra.Command{
		Use:               cmd.usage(),
		Short:             cmd.summary,
		Long:              p.inOwnName(strings.TrimSpace(cmd.summary + "\n\n" + cmd.details)),
		Example:           p.inOwnName("  " + strings.ReplaceAll(cmd.example, "\n", "\n  ")),
		Args:              cobra.ArbitraryArgs,
		Run:               func(*cobra.Command, []string) {}, // cobra lists only commands that have one
		ValidArgsFunction: cmd.operands.complete,
	}
	node.Flags().SortFlags = false
	for _, flag := range config.Flags(p.checkNames()) {
		flag.Hidden = !cmd.offers(flag)
		node.Flags().AddFlag(flag.Flag)
		// This fails only for a flag that is missing or has been registered.
		_ = node.RegisterFlagCompletionFunc(flag.Name, completeValue(flag))
	}
	return node
}

const overview = `nodemend recreates hostNetwork pods that hold an address their node has lost, and
gives nodes the labels and taints that a policy declares, or that they had before
a rebuild. It runs once and exits. A flag beats its variable.

A policy file:
  apiVersion: nodemend.io/v1
  kind: Policy
  metadata: {name: production}
  rules:
    - name: gpu
      nodes: ["gpu-*"]                 # or selector: example.org/pool=gpu
      labels: {example.com/tier: gold}
      taints: ["example.com/gpu=true:NoSchedule"]

A node or pod with the label or annotation nodemend.io/skip=true is reported, never touched.

Exit codes: 0 no error; 1 an error, a failed fix or an incomplete trace;
2 a bad setting or policy; 3 something is left unfixed, with --fail-on-drift.`
