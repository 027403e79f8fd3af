package tenantnet

import (
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

const missingNodeSection ledger.Section = "tenant-missing-nodes"

// missingNodeRecord is the ledger's record of a Node that is gone but still has a complete entry.
type missingNodeRecord struct {
	Since time.Time `json:"since"`
}

// missingNodes times the grace period of each such node.
type missingNodes struct {
	records ledger.Table[missingNodeRecord]
	since   map[string]time.Time
	// entries counts each node's entries, so that its record lasts until the last one is pruned.
	entries map[string]int
	// returned are the nodes that a fresh read found, although the list lacked them.
	returned map[string]bool
}

// trackMissingNodes starts the grace period of each node that is newly missing, and deletes the records of nodes that are back or have no entry left.
func trackMissingNodes(l *ledger.Ledger, tenants []*tenant, nodes cluster.NodeList, clock ledger.Clock) *missingNodes {
	m := &missingNodes{
		records:  ledger.Open[missingNodeRecord](l, missingNodeSection),
		since:    map[string]time.Time{},
		entries:  map[string]int{},
		returned: map[string]bool{},
	}
	for _, t := range tenants {
		for _, e := range t.Spec.Nodes {
			if e.Node != "" && e.complete() && nodes.Find(e.Node) == nil {
				m.entries[e.Node]++
			}
		}
	}
	for _, node := range m.records.Names() {
		if m.entries[node] == 0 {
			m.records.Delete(node)
		}
	}
	for node := range m.entries {
		record, _ := m.records.Get(node)
		if record.Since.IsZero() {
			record.Since = clock.Stamp().UTC()
			_ = m.records.Put(node, record) // unsaved, the clock starts again next run, which only delays the pruning
		}
		m.since[node] = record.Since
	}
	return m
}

// graceIsOver does not believe a reading of the clock that has skipped a whole grace period
// since the last run. If the reading is right, the next run confirms it.
func graceIsOver(grace time.Duration, since time.Time, clock ledger.Clock) bool {
	missingSinceThisRun := since.After(clock.Previous)
	skipped := clock.Now.Sub(clock.Previous) > grace && !missingSinceThisRun
	return grace == 0 || clock.Passed(grace, since) || !skipped && clock.Now.Sub(since) >= grace
}

func (m *missingNodes) recordPruned(node string) {
	m.entries[node]--
	if m.entries[node] == 0 {
		m.records.Delete(node)
	}
}

func (m *missingNodes) recordReturned(node string) {
	m.returned[node] = true
	m.records.Delete(node)
}
