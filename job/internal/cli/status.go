package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/track"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

var statusCommand = command{
	name:    "status",
	summary: "Show the last run, the open findings and the recent fixes.",
	example: `nodemend status
nodemend status -o json | jq .findings`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"output", "timeout"},
	do:     withoutSummary(showStatus),
}

// status is what the status command prints.
type status struct {
	Kind string `json:"kind"`
	// Cluster is the CLUSTER_NAME of the last run, or else the caller's.
	Cluster   string `json:"cluster,omitempty"`
	Context   string `json:"context"`
	Server    string `json:"server"`
	Namespace string `json:"namespace"`
	// LastRun is null if no run is on record.
	LastRun     *ledger.LastRun  `json:"lastRun"`
	Holder      string           `json:"leaseHolder,omitempty"`
	PausedUntil time.Time        `json:"pausedUntil,omitzero"`
	PausedNodes []pausedNodes    `json:"pausedNodes,omitempty"`
	Workloads   []track.Workload `json:"workloads"`
	Findings    []report.Finding `json:"findings"`
	Fixes       []ledger.Fix     `json:"recentFixes"`
}

// pausedNodes is a pause of some nodes.
type pausedNodes struct {
	Nodes    string    `json:"nodes,omitempty"`
	Selector string    `json:"nodeSelector,omitempty"`
	Until    time.Time `json:"until"`
}

func (p pausedNodes) String() string {
	words := "the nodes"
	if p.Nodes != "" {
		words += " " + p.Nodes
	}
	if p.Selector != "" {
		words += " that match " + p.Selector
	}
	return words
}

func showStatus(ctx context.Context, inv *invocation) error {
	s, err := engine.OpenSession(inv.target(), engine.NoPolicy) // it shows what runs did, whatever the policy is now
	if err != nil {
		return err
	}
	if err := s.ReadLedger(ctx); err != nil {
		return err
	}
	pause, pauseErr := ledger.ReadPause(ctx, s.Client)
	current := status{
		Kind: "nodemend.status", Cluster: inv.settings().ClusterName, Context: s.Client.Context, Server: s.Client.Server, Namespace: s.Client.Namespace,
		LastRun: s.Notes.Latest(), Holder: s.Holder, PausedUntil: pause.Until,
		Workloads: append([]track.Workload{}, track.Workloads(s.Ledger, s.Findings.All())...),
		Findings:  append([]report.Finding{}, s.Findings.All()...),
		Fixes:     append([]ledger.Fix{}, s.Notes.Fixes...),
	}
	if current.LastRun != nil {
		current.Cluster = cmp.Or(current.LastRun.Cluster, current.Cluster)
	}
	for _, p := range pause.Nodes {
		current.PausedNodes = append(current.PausedNodes, pausedNodes{Nodes: p.Nodes, Selector: p.Selector, Until: p.Until})
	}
	var printErr error
	if inv.outputForPeople() == config.OutputJSON {
		printErr = json.NewEncoder(inv.stdout).Encode(current)
	} else {
		printErr = current.writeText(inv.stdout, s.Client.Now())
	}
	return errors.Join(s.Ledger.Damage(), pauseErr, printErr)
}

func (s status) writeText(w io.Writer, now time.Time) error {
	table := newTable(w)
	ago := func(t time.Time) string { return duration.HumanDuration(max(0, now.Sub(t))) + " ago" }

	where := fmt.Sprintf("context %s, server %s, namespace %s", s.Context, s.Server, s.Namespace)
	if s.Cluster != "" {
		where = s.Cluster + ", " + where
	}
	table.row("Cluster: " + where)
	if last := s.LastRun; last == nil {
		table.row("No run is on record in namespace " + s.Namespace + ". If nodemend is installed in another, name that with --namespace.")
	} else {
		table.row(fmt.Sprintf("Last run: %s, %s (%d found, %d fixed)", last.Status, ago(last.At), last.Counts.Found, last.Counts.Fixed))
		for _, failure := range last.Errors {
			table.row("  error: " + failure.Message)
		}
	}
	if s.Holder != "" {
		table.row("A run is in progress: " + s.Holder)
	}
	if !s.PausedUntil.IsZero() {
		table.row("Fixes are paused until " + s.PausedUntil.UTC().Format(time.RFC3339))
	}
	for _, p := range s.PausedNodes {
		table.row(fmt.Sprintf("Fixes on %s are paused until %s", p, p.Until.UTC().Format(time.RFC3339)))
	}
	if len(s.Workloads) > 0 {
		table.row()
		table.row(fmt.Sprintf("Workloads that are not healed: %d", len(s.Workloads)))
	}
	for _, workload := range s.Workloads {
		table.row("  " + workload.Namespace + "/" + workload.String())
	}

	table.row()
	table.row(fmt.Sprintf("Open findings: %d", len(s.Findings)))
	var hints []string
	for _, f := range s.Findings {
		table.row("  "+text.Object(f), string(f.Code), fmt.Sprintf("%s (%s)", f.Outcome, f.Reason), ago(f.Since), f.Message)
		if hint := fmt.Sprintf("  %s: %s", f.Reason, f.Hint); f.Hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	for _, hint := range hints {
		table.row(hint)
	}

	table.row()
	table.row(fmt.Sprintf("Recent fixes: %d", len(s.Fixes)))
	for _, f := range slices.Backward(s.Fixes) {
		table.row("  "+text.Object(f.Finding), string(f.Code), ago(f.At), f.Message)
	}
	return table.Flush()
}
