package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// comparisonTimeout is short, since the comparison serves only a warning.
const comparisonTimeout = 3 * time.Second

// comparing is how much of a command's settings is compared with the installed job's.
type comparing int

const (
	compareNothing comparing = iota
	comparePolicy
	compareAll
)

// compareOnce returns the warning settings-differ, if that is due and has not been given yet.
func (inv *invocation) compareOnce() []report.Notice {
	compare := inv.comparison
	inv.comparison = nil
	if compare == nil {
		return nil
	}
	return compare()
}

// compareWithInstalled is silent about whatever it cannot read.
func (inv *invocation) compareWithInstalled(ctx context.Context, commandName string, what comparing) []report.Notice {
	client, err := cluster.Connect(inv.target())
	// A run in a pod is the job itself, or a Job made from the maintenance template.
	if err != nil || commandName == "run" && client.OwnPod != "" {
		return nil
	}
	job, err := within(ctx, comparisonTimeout, func(ctx context.Context) (installedJob, error) {
		return readInstalled(ctx, client, inv.settings().Namespace == "", true)
	})
	if err != nil {
		return nil
	}

	var differences []string
	if job.Text("NAMESPACE") != client.Namespace {
		differences = append(differences, "NAMESPACE")
	}
	if what == compareAll {
		own := inv.settings()
		own.DryRun = own.DryRun || commandName != "run"
		differences = append(differences, job.Differences(own, inv.program.checkNames())...)
	}
	differences = append(differences, inv.policyDifference(job)...)
	if len(differences) == 0 {
		return nil
	}
	message := fmt.Sprintf("these settings differ from those of %s: %s; add --installed to use the job's", job.Name, strings.Join(differences, ", "))
	return []report.Notice{{Code: report.NoticeSettingsDiffer, Message: message}}
}

func (inv *invocation) policyDifference(job installedJob) []string {
	own, err := inv.loadPolicy()
	switch {
	case err != nil:
		return nil
	case engine.IsError[*policy.Error](job.policyErr):
		return []string{"POLICY (the job's is not valid)"}
	case job.policyErr != nil && own == nil:
		return []string{"POLICY (none here)"}
	case job.policyErr != nil || own.Digest() == job.policy.Digest():
		return nil
	}
	return []string{fmt.Sprintf("POLICY (%s here, %s there)", digestOrNone(own), digestOrNone(job.policy))}
}

func digestOrNone(policies *policy.Set) string {
	if policies == nil {
		return "none"
	}
	return policies.Digest()
}
