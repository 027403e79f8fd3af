package job

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/nodemend/nodemend/job/internal/config"
)

func helpCommand(_ context.Context, inv *invocation) int {
	table := tabwriter.NewWriter(inv.stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprint(table, helpIntroduction)
	for _, cmd := range commands() {
		_, _ = fmt.Fprintf(table, "  %s\t%s\n", cmd.usage(), cmd.help)
	}
	_ = table.Flush()
	_, _ = fmt.Fprint(inv.stdout, "\nSettings (a flag beats its variable):\n", config.Usage(), helpClosing)
	return ExitOK
}

const helpIntroduction = `nodemend recreates hostNetwork pods that hold an address their node has lost, and
gives nodes the labels and taints that a policy declares, or that they had before
a rebuild. It runs once and exits.

Usage: nodemend [COMMAND] [FLAGS]

Commands:
`

const helpClosing = `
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

Exit codes: 0 no error; 1 an error or a failed fix; 2 a bad setting or policy;
3 something is left unfixed, with --fail-on-drift.
`
