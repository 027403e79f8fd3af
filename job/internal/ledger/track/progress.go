package track

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// OwnerSection has a record for each owner whose pods are being replaced. The check
// that paces them writes it, and this package reads only its namespace and its [Progress].
const OwnerSection ledger.Section = "owners"

// Progress is what the open findings cannot tell of an owner's roll.
type Progress struct {
	// Workload is as in a finding.
	Workload string `json:"workload,omitempty"`
	// Healed counts the evicted pods whose replacement became Ready, since the owner last had no stale pod.
	Healed int `json:"healed,omitempty"`
	// Out counts the evicted pods that have neither a Ready replacement nor an open finding.
	Out int `json:"out,omitempty"`
	// Blocker is the replacement that has been awaited longest, as in "pod web-1 (ImagePullBackOff)".
	Blocker string `json:"blocker,omitempty"`
}

// WorkloadID names a workload. Workload is as in a finding, such as "DaemonSet/node-exporter".
type WorkloadID struct{ Namespace, Workload string }

// WorkloadOf returns false for a finding that is about no workload.
func WorkloadOf(f report.Finding) (WorkloadID, bool) {
	return WorkloadID{f.Namespace, f.Workload}, f.Workload != ""
}

// Name is the workload's name without its kind.
func (id WorkloadID) Name() string { return id.Workload[strings.Index(id.Workload, "/")+1:] }

// Workload says how far the healing of one workload has come.
type Workload struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	Healed    int    `json:"healed"`
	// Total counts the pods that were healed, are being replaced, or are still stale.
	Total     int    `json:"total"`
	BlockedBy string `json:"blockedBy,omitempty"`
}

// ID names the workload.
func (w Workload) ID() WorkloadID { return WorkloadID{w.Namespace, w.Workload} }

// String reads as in "node-exporter: 2 of 21 healed, blocked by pod X (ImagePullBackOff)".
func (w Workload) String() string {
	line := fmt.Sprintf("%s: %d of %d healed", w.ID().Name(), w.Healed, w.Total)
	if w.BlockedBy != "" {
		line += ", blocked by " + w.BlockedBy
	}
	return line
}

// Workloads returns, in order, those that have a stale pod or await a replacement.
func Workloads(l *ledger.Ledger, findings []report.Finding) (workloads []Workload) {
	type owner struct {
		Namespace string   `json:"namespace"`
		Progress  Progress `json:"progress"`
	}
	// A Deployment can have several owners, one for each ReplicaSet.
	progress := map[WorkloadID]Progress{}
	owners := ledger.Open[owner](l, OwnerSection).All()
	for _, name := range slices.Sorted(maps.Keys(owners)) {
		one := owners[name].Progress
		id := WorkloadID{owners[name].Namespace, one.Workload}
		sum := progress[id]
		progress[id] = Progress{Healed: sum.Healed + one.Healed, Out: sum.Out + one.Out, Blocker: cmp.Or(sum.Blocker, one.Blocker)}
	}

	stale := map[WorkloadID][]report.Finding{}
	for id, p := range progress {
		if p.Out > 0 && id.Workload != "" {
			stale[id] = nil
		}
	}
	for _, f := range findings {
		if id, has := WorkloadOf(f); has && f.Kind == "Pod" && f.Outcome != report.OutcomeFixed {
			stale[id] = append(stale[id], f)
		}
	}

	for id, pods := range stale {
		p := progress[id]
		workloads = append(workloads, Workload{
			Namespace: id.Namespace, Workload: id.Workload,
			Healed: p.Healed, Total: p.Healed + p.Out + len(pods), BlockedBy: blocker(p, pods),
		})
	}
	slices.SortFunc(workloads, func(a, b Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Workload, b.Workload))
	})
	return workloads
}

// blocker names what a person should look at first.
func blocker(p Progress, stale []report.Finding) string {
	has := func(reason report.Reason) bool {
		return slices.ContainsFunc(stale, func(f report.Finding) bool { return f.Reason == reason })
	}
	switch {
	case has(report.ReasonPaused):
		return "a pause"
	case p.Blocker != "":
		return p.Blocker
	case len(stale) == 0:
		return ""
	}
	first := stale[max(0, slices.IndexFunc(stale, func(f report.Finding) bool { return f.Outcome != report.OutcomeDeferred }))]
	// A verdict puts its detail, such as the budget's name, after the first semicolon.
	if _, detail, found := strings.Cut(first.Message, "; "); found && first.Reason != "" {
		return fmt.Sprintf("%s (%s)", first.Reason, detail)
	}
	return string(first.Reason)
}
