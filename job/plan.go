package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// planCommand is a dry run that first says what it looked at, since a plan
// for the wrong cluster or without the policy looks just as clean.
func planCommand(ctx context.Context, inv *invocation) int {
	inv.DryRun = true
	inv.preferText()
	r := supervise(ctx, inv)
	if inv.Output == config.OutputText && r.client != nil {
		_, _ = fmt.Fprintf(inv.stdout, "Context: %s (%s)\nPolicy:  %s\nLedger:  %s\n\n",
			r.client.Context, r.client.Server, describePolicies(r.policies), r.describeLedger())
	}
	return inv.print(r)
}

func describePolicies(policies *policy.Set) string {
	if policies == nil {
		return "none"
	}
	var each []string
	for _, p := range policies.Policies {
		noun := "rules"
		if len(p.Rules) == 1 {
			noun = "rule"
		}
		each = append(each, fmt.Sprintf("%s (%s, %d %s)", p.Name, p.Source, len(p.Rules), noun))
	}
	return strings.Join(each, ", ")
}

func (s *session) describeLedger() string {
	if !s.recalled {
		return "none: namespace " + s.client.Namespace + " could not be read"
	}
	return fmt.Sprintf("namespace %s, %d records", s.client.Namespace, s.records)
}

// preferText makes text the default of a command that a person types.
func (inv *invocation) preferText() {
	if !inv.OutputSet {
		inv.Output = config.OutputText
	}
}
