package job

import (
	"context"
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/phrase"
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
		each = append(each, fmt.Sprintf("%s (%s, %s)", p.Name, p.Source, phrase.Count(len(p.Rules), "rule")))
	}
	return strings.Join(each, ", ")
}

func (s *session) describeLedger() string {
	if !s.recalled {
		return "none: namespace " + s.client.Namespace + " could not be read"
	}
	return fmt.Sprintf("namespace %s, %s", s.client.Namespace, phrase.Count(s.records, "record"))
}

// preferText makes text the default of a command that a person types.
func (inv *invocation) preferText() {
	if !inv.OutputSet {
		inv.Output = config.OutputText
	}
}
