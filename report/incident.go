package report

import (
	"cmp"
	"slices"
	"time"
)

// IncidentKind is what happened to a node.
type IncidentKind string

// The kinds of incident.
const (
	// IncidentMoved is a node that has lost an InternalIP or an ExternalIP.
	IncidentMoved IncidentKind = "moved"
	// IncidentRebuilt is a machine that has registered again.
	IncidentRebuilt IncidentKind = "rebuilt"
	// IncidentDeparted is a Node that is gone, and was of the control plane or had the last copy of a person's key.
	IncidentDeparted IncidentKind = "departed"
)

// IncidentKinds lists them all.
func IncidentKinds() []IncidentKind {
	return []IncidentKind{IncidentMoved, IncidentRebuilt, IncidentDeparted}
}

// IncidentState says whether anything is left of an incident.
type IncidentState string

// The states of an incident.
const (
	IncidentOpen   IncidentState = "open"
	IncidentClosed IncidentState = "closed"
)

// Incident is something that happened to a node. It is open while a finding belongs to it.
type Incident struct {
	Node  string        `json:"node"`
	Kind  IncidentKind  `json:"kind"`
	State IncidentState `json:"state"`
	// Since is when a run first saw it, and Until when one closed it.
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
	// LostAddresses are those that it cost the node, and Addresses those that the node has now.
	LostAddresses []string `json:"lostAddresses,omitempty"`
	Addresses     []string `json:"addresses,omitempty"`
	// Mended counts its findings that nodemend has fixed.
	Mended map[Code]int `json:"mended,omitempty"`
	// LeftKeys are those that a restore left to their programs, or to the node's new registration.
	LeftKeys []string `json:"leftKeys,omitempty"`
	// Notes are what else a person should know, each with its remedy.
	Notes []string `json:"notes,omitempty"`
}

// AddIncidents lists those that the summary lacks, in whatever state, and sorts all by node.
func (s *Summary) AddIncidents(more []Incident) {
	all := slices.Concat(s.Incidents, more)
	slices.SortStableFunc(all, compareIncidents)
	s.Incidents = slices.CompactFunc(all, func(a, b Incident) bool { return compareIncidents(a, b) == 0 })
}

func compareIncidents(a, b Incident) int {
	return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.Kind, b.Kind), a.Since.Compare(b.Since))
}

// Owns reports whether a finding on the incident's node belongs to it. Only older trouble with the node's keys does not.
func (i Incident) Owns(f Finding) bool {
	return f.Check != CheckNodeMetadata || f.Since.IsZero() || !f.Since.Before(i.Since)
}

// AllNodes are the nodes that the finding is about.
func (f Finding) AllNodes() []string {
	if len(f.Nodes) == 0 && f.Node != "" {
		return []string{f.Node}
	}
	return f.Nodes
}
