// Package memory records each node's keys, knows a machine again, and says what a rebuilt
// node gets back. It backs the records up, and loads them again. It patches nothing.
package memory

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/ledger/incident"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// Memory is one pass's access to the node records.
type Memory struct {
	scope  *check.Scope
	ledger *ledger.Ledger
	// policies is nil if none is loaded.
	policies  *policy.Set
	records   ledger.Table[Record]
	journal   *history.Journal
	incidents *incident.Book
	clock     ledger.Clock
	// request is zero unless a person has asked for a restore.
	request Request

	// Observe fills in these.
	now             time.Time
	nodes           cluster.NodeList
	remember        rememberSettings
	asked           map[string]asked
	RequestWarnings []report.Notice

	// rebuilding are the nodes whose rebuild was an open incident when the pass began.
	rebuilding map[string]bool
	// machines is made when it is first needed, and again once records have come and gone.
	machines *machines
	// asFound holds what each node was recorded from. Only a dry run keeps it.
	asFound map[string]Basis
}

// Open must come before the nodes are listed, since it says which annotations it needs.
func Open(handle check.Handle, request Request) *Memory {
	m := &Memory{
		scope: handle.Scope, ledger: handle.Ledger, policies: handle.Policy, records: Records(handle.Ledger),
		journal: handle.Journal, incidents: handle.Incidents, clock: handle.Clock, request: request, asked: map[string]asked{},
	}
	if handle.DryRun {
		m.asFound = map[string]Basis{}
	}
	use := &annotationUse{memory: m, newValues: map[string]bool{}}
	handle.Scope.Use(use.keep)
	return m
}

// Observe reads the settings and the request, and changes no record. It fails if the request cannot be met.
// missingPolicies are those that this run lacks and another has loaded lately.
func (m *Memory) Observe(nodes cluster.NodeList, now time.Time, missingPolicies []string) error {
	m.nodes, m.now = nodes, now
	m.remember = currentRememberSettings(m.ledger, m.policies, missingPolicies)
	for _, node := range nodes {
		m.scope.Admit(node, func() labels.Set {
			in := m.InputFor(node)
			return lostLabels(node, slices.Concat(in.formerInTime(), in.kin.oldKeys))
		})
	}
	return m.readRequest()
}

// RecordCluster stores the settings and the departures. It comes before any node is recorded.
func (m *Memory) RecordCluster() {
	m.storeRememberSettings()
	m.recordDepartures()
	m.machines = nil
	m.rebuilding = map[string]bool{}
	for _, open := range m.incidents.StillOpen() {
		if open.Kind == report.IncidentRebuilt {
			m.rebuilding[open.Node] = true
		}
	}
}

// RecordNode stores what is true of a node whether or not it is patched. It returns what to report if that does not fit.
func (m *Memory) RecordNode(from Basis, in *Input, next *NextRecords) (unrecorded check.Plan) {
	if m.asFound != nil {
		m.asFound[in.Node.Name] = from
	}
	if !in.stored.sameAs(next.Unpatched) { // on most runs no record is encoded at all
		unrecorded = m.Save(in.Node, next.Unpatched, false)
	}
	if m.isNewMachine(in.Node, &in.stored) && !in.filter.Disabled {
		m.journal.Add(in.Node.Name, history.Event{Kind: history.NewMachine})
	}
	m.noteLeftOff(in.Node.Name, next.Left)
	m.noteRebuild(in, next)
	if !next.Restores {
		m.FinishMove(in.Node.Name)
	}
	return unrecorded
}

// IsOnRecord reports whether the name has a record.
func (m *Memory) IsOnRecord(name string) bool {
	_, found := m.records.Get(name)
	return found
}

// Basis stands for a node's input while the ledger changes, in a tenth of the memory.
type Basis struct {
	node   *cluster.Node
	stored ledger.Encoded[Record]
	kin    kin
}

// BasisOf must be asked before the node's record changes.
func (m *Memory) BasisOf(in *Input) Basis {
	return Basis{node: in.Node, stored: m.records.Encoded(in.Node.Name), kin: in.kin}
}

// InputFor returns the node beside its record as it is now.
func (m *Memory) InputFor(node *cluster.Node) Input {
	stored, _ := m.records.Get(node.Name)
	return m.inputFrom(node, stored, m.kinOf(node, &stored))
}

// InputOn returns the input that the basis stands for.
func (m *Memory) InputOn(from Basis) Input {
	stored, _ := from.stored.Decode()
	return m.inputFrom(from.node, stored, from.kin)
}

// InputAsFound returns the node beside its record as the last run left it. It serves dry runs only.
func (m *Memory) InputAsFound(node *cluster.Node) Input {
	if from, recorded := m.asFound[node.Name]; recorded {
		return m.InputOn(from)
	}
	return m.InputFor(node)
}

func (m *Memory) inputFrom(node *cluster.Node, stored Record, k kin) Input {
	in := newNodeInput(node, stored, m.policies, &m.remember, m.clock)
	in.kin = k
	in.asked = m.asked[node.Name]
	return in
}
