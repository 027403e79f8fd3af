package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/internal/proc"
	"github.com/nodemend/nodemend/report"
)

type demo struct {
	cluster        *lab.Cluster
	binary, policy string
}

// record lets nodemend see the cluster while it is healthy: it can restore only what it has seen.
func (d demo) record(ctx context.Context) error {
	_, err := d.expect(ctx, io.Discard, report.StatusClean, report.Counts{}, "run")
	return err
}

func (d demo) tour(ctx context.Context) error {
	for _, step := range []func(context.Context) error{d.plan, d.repair, d.selectWorkload, d.runClean} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	fmt.Println("\nThe API server confirms the repair. To try it yourself: make lab")
	return nil
}

func (d demo) plan(ctx context.Context) error {
	announce("1. The plan, which writes nothing.", "plan")
	if err := d.nodemend(ctx, os.Stdout, "plan"); err != nil {
		return err
	}
	// Planning again also shows that the first plan mended nothing.
	problems := len(daemons) + len(rebuiltNodes)
	counts := report.Counts{Found: problems, Planned: problems - 1, Manual: 1}
	summary, err := d.expect(ctx, io.Discard, report.StatusAttention, counts, "plan", "--output", "json")
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(summary.Findings, func(f report.Finding) bool {
		return f.Name == storageNode.Name && f.Code == report.CodeMetadataLost
	}) {
		return fmt.Errorf("the plan has no %s finding for %s", report.CodeMetadataLost, storageNode.Name)
	}
	return nil
}

func (d demo) repair(ctx context.Context) error {
	announce("2. The repair. It closes two incidents, and leaves alone the workload that nobody selected.", "run --output text")
	if err := d.wantToSay(ctx, "closed: "+storageNode.Name+" was rebuilt", "run", "--output", "text"); err != nil {
		return err
	}
	announce("3. So the move is still open.", "status")
	return d.wantToSay(ctx, "open: "+theMove+"; 1 of 2 healed, 1 needs you", "status")
}

// wantToSay runs nodemend, and fails unless what it prints has the text.
func (d demo) wantToSay(ctx context.Context, text string, args ...string) error {
	var output strings.Builder
	if err := d.nodemend(ctx, io.MultiWriter(&output, os.Stdout), args...); err != nil {
		return err
	}
	if !strings.Contains(output.String(), text) {
		return fmt.Errorf("nodemend %s did not say %q", args[0], text)
	}
	return nil
}

// suggestedEntry finds the line for "workloads" in a hint.
var suggestedEntry = regexp.MustCompile(`- \{.*\}`)

// selectWorkload does as the hint of the one finding that is left says.
func (d demo) selectWorkload(ctx context.Context) error {
	summary, err := d.expect(ctx, io.Discard, report.StatusAttention, report.Counts{Found: 1, Manual: 1}, "plan", "--output", "json")
	if err != nil {
		return err
	}
	finding := summary.Findings[0]
	entry := suggestedEntry.FindString(finding.Hint)
	if finding.Code != report.CodeUnselectedStalePod || entry == "" {
		return fmt.Errorf("want %s with an entry to paste, got %+v", report.CodeUnselectedStalePod, finding)
	}
	lines := "workloads:\n  " + entry + "\n"
	if err := os.WriteFile(d.policy, slices.Concat(policyFile, []byte(lines)), 0o600); err != nil {
		return err
	}

	announce("4. The hint's line goes into the policy. The next run heals that workload, and closes the incident.\n\n$ cat >>policy.yaml <<'END'\n"+lines+"END", "run --output text")
	if err := d.wantToSay(ctx, "closed: "+theMove, "run", "--output", "text"); err != nil {
		return err
	}
	return checkRepaired(ctx, d.cluster)
}

func (d demo) runClean(ctx context.Context) error {
	announce("5. The next run finds nothing, and prints the line that a CronJob would log.", "run")
	_, err := d.expect(ctx, os.Stdout, report.StatusClean, report.Counts{}, "run")
	return err
}

func announce(title, command string) {
	fmt.Printf("\n%s\n\n$ nodemend %s --policy policy.yaml\n", title, command)
}

// expect runs nodemend and fails unless its summary has that status and those counts.
func (d demo) expect(ctx context.Context, echo io.Writer, status report.Status, counts report.Counts, args ...string) (summary report.Summary, err error) {
	var line bytes.Buffer
	if err := d.nodemend(ctx, io.MultiWriter(&line, echo), args...); err != nil {
		return summary, err
	}
	if err := json.Unmarshal(line.Bytes(), &summary); err != nil {
		return summary, fmt.Errorf("read the summary: %w", err)
	}
	if summary.Status != status || summary.Counts != counts {
		return summary, fmt.Errorf("got %s %+v, want %s %+v", summary.Status, summary.Counts, status, counts)
	}
	return summary, nil
}

func (d demo) nodemend(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd := exec.Command(d.binary, append(args, "--kubeconfig", d.cluster.Kubeconfig, "--policy", d.policy, "--log-level", "warn")...)
	cmd.Env = lab.Environ()
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	if err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("nodemend %s: %w", args[0], err)
	}
	return nil
}
