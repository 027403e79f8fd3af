package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/config"
)

var shells = []string{"bash", "zsh", "fish"}

var completionCommand = command{
	name:     "completion",
	operands: operands{usage: "bash|zsh|fish", min: 1, max: 1, choices: shells},
	summary:  "Print a script that completes commands and flags in that shell.",
	details:  "kubectl completes a plugin through a program of its own. For kubectl nodemend, put a link to this binary on your PATH, and call it " + completerName + ".",
	example: `source <(nodemend completion bash)
nodemend completion zsh > "${fpath[1]}/_nodemend"
nodemend completion fish > ~/.config/fish/completions/nodemend.fish`,
	do: ignoringVariables(withoutSummary(printCompletion)),
}

func printCompletion(_ context.Context, inv *invocation) error {
	// The scripts hold only the program's name, and ask it for the rest.
	root := &cobra.Command{Use: "nodemend"}
	if inv.program.isPlugin() {
		root.Use = pluginName
	}
	switch shell := inv.operands[0]; shell {
	case "bash":
		return root.GenBashCompletionV2(inv.stdout, true)
	case "zsh":
		return root.GenZshCompletion(inv.stdout)
	case "fish":
		return root.GenFishCompletion(inv.stdout, true)
	default:
		return check.Unknown("shell", shell, shells)
	}
}

// asksForCompletion reports whether the caller is a shell's completion script.
func asksForCompletion(args []string) bool {
	return len(args) > 0 && (args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd)
}

// complete answers such a script.
func (inv *invocation) complete() int {
	root := inv.program.newRoot()
	root.SetOut(inv.stdout)
	root.SetErr(inv.stderr)
	root.SetArgs(inv.args)
	if root.Execute() != nil {
		return ExitBadInput
	}
	return ExitOK
}

// completeValue completes the last item, if the value is a list.
func completeValue(flag config.Flag) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (values []cobra.Completion, _ cobra.ShellCompDirective) {
		earlierItems := typed[:strings.LastIndex(typed, ",")+1]
		for _, choice := range flag.Choices {
			values = append(values, earlierItems+choice)
		}
		return values, directive(flag.IsPath)
	}
}

func (o operands) complete(_ *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(given) >= o.max {
		return nil, directive(false)
	}
	return o.choices, directive(o.isPath)
}

func directive(offerFiles bool) cobra.ShellCompDirective {
	if offerFiles {
		return cobra.ShellCompDirectiveDefault
	}
	return cobra.ShellCompDirectiveNoFileComp
}
