// Package check is the contract between the engine and a check.
package check

import (
	"context"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/job/internal/track"
	"github.com/nodemend/nodemend/report"
)

// Check finds one family of faults. Each pass over the cluster makes a new one.
type Check interface {
	// Observe reads what the check needs. After an error the check does nothing.
	Observe(ctx context.Context) error
	// Plan decides from what was read, and updates the check's records in memory. It makes no request.
	Plan() plan.Plan
}

// Definition is what the engine knows of a check before it runs.
type Definition struct {
	Name report.CheckName
	New  func(*World) Check
	// Validate, if set, names the settings that the check cannot do without.
	Validate func(*config.Settings) error
	// Needs lists the permissions that the check uses under these settings.
	Needs func(*config.Settings) cluster.Permissions
}

// World is what the checks of one pass share.
type World struct {
	Client   *cluster.Client
	Settings *config.Settings
	// Policy is nil if none is loaded.
	Policy  *policy.Set
	Ledger  *ledger.Ledger
	Notes   *ledger.Notes
	History *track.History

	Scanned report.Scanned
	// Stamps go into the notes once the ledger has been saved.
	Stamps ledger.Stamps

	nodes    cluster.NodeList
	nodesErr error
	listed   bool
}

// Nodes lists the nodes when it is first called, so that a check can order that list among its own.
func (w *World) Nodes(ctx context.Context) (cluster.NodeList, error) {
	if !w.listed {
		w.listed = true
		w.nodes, w.nodesErr = w.Client.ListNodes(ctx)
		w.Scanned.Nodes = len(w.nodes)
	}
	return w.nodes, w.nodesErr
}
