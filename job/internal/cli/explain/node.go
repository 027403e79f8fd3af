package explain

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// Node is what nodemend knows of one node.
type Node struct {
	Header
	Name      string            `json:"name"`
	Addresses address.Set       `json:"addresses"`
	Lost      address.Set       `json:"lostAddresses"`
	Moves     []Move            `json:"moves"`
	Identity  nodemeta.Identity `json:"identity"`
	Keys      []nodemeta.Key    `json:"keys"`
	// Findings are what the next run would find on the node and its pods.
	Findings []report.Finding `json:"findings"`
}

// Move is a change of address, with the time at which it was first seen.
type Move struct {
	At   time.Time `json:"at"`
	From string    `json:"from"`
	To   string    `json:"to"`
}

// Node adds the addresses and the findings to what node-metadata says.
func (e *Explainer) Node(node *cluster.Node, identity nodemeta.Identity, keys []nodemeta.Key) Node {
	if !e.Handle.Scope.Includes(node) {
		e.Header.Notes = append(e.Header.Notes, "This node is left out, so no run fixes it or its pods.")
	}
	answer := Node{
		Header: e.header("nodemend.explain.node"), Name: node.Name, Identity: identity, Keys: keys, Moves: []Move{},
		Addresses: address.Of(node), Lost: e.Handle.Addresses.Record(node.Name).Lost(node),
		Findings: e.findingsWhere(func(f report.Finding) bool { return f.Node == node.Name }),
	}
	past, _ := e.Handle.Journal.Of(node.Name)
	for _, entry := range past.Entries {
		if entry.Kind == history.Move {
			answer.Moves = append(answer.Moves, Move{At: entry.At, From: ptr.Deref(entry.From, ""), To: ptr.Deref(entry.To, "")})
		}
	}
	return answer
}

// WriteText prints the answer for a person.
func (a Node) WriteText(w io.Writer) error {
	const maxValueBytes = 60
	var p page
	p.header(a.Header)
	p.fact("Node", a.Name)
	p.fact("Addresses", cmp.Or(a.Addresses.String(), "none"))
	p.fact("Lost", cmp.Or(a.Lost.String(), "no address on record"))
	var moves []string
	for _, move := range a.Moves {
		moves = append(moves, fmt.Sprintf("from %s to %s, seen at %s", move.From, move.To, timeText(move.At)))
	}
	p.fact("Moves", moves...)
	writeIdentity(a.Identity, &p)
	for _, finding := range a.Findings {
		finding.Message = text.Object(finding) + ": " + finding.Message
		p.findings("Finding", []report.Finding{finding})
	}

	p.blank()
	if len(a.Keys) == 0 {
		p.line("The node has no label, annotation, taint or cordon, and no rule wants one.")
		return p.finish(w, a.Header)
	}
	rows := [][]string{{"KEY", "WRITER", "RULE", "AFTER A REBUILD"}}
	for _, key := range a.Keys {
		name := key.Key.String()
		if value := ptr.Deref(key.Value, ""); value != "" {
			name += "=" + text.Clip(value, maxValueBytes)
		}
		writer := cmp.Or(string(key.Writer), "unknown")
		if key.Missing {
			writer = "(missing)"
		}
		rows = append(rows, []string{name, writer, listOr(key.Rules, "-"), outlookOf(key)})
	}
	p.table(rows)
	return p.finish(w, a.Header)
}

func writeIdentity(i nodemeta.Identity, p *page) {
	p.fact("providerID", cmp.Or(i.ProviderID, "none"))
	uuid := cmp.Or(i.SystemUUID, "none")
	if i.Placeholder {
		uuid += ", a placeholder that tells no machine from another"
	}
	if len(i.SharedWith) > 0 {
		uuid += ", shared with " + text.Clip(listOr(i.SharedWith, ""), pageWidth)
	}
	p.fact("systemUUID", uuid)
	if i.Recognised {
		p.fact("Identity", "after a rebuild it would be known as the same machine")
	} else {
		p.fact("Identity", "after a rebuild nothing would show it to be the same machine; set identity: name under remember in the policy, or run nodemend restore then")
	}
	var earlier []string
	if i.EarlierName != "" {
		earlier = append(earlier, "this machine was registered as "+i.EarlierName)
	}
	for _, node := range i.Earlier {
		earlier = append(earlier, fmt.Sprintf("a Node that was gone at %s has %s on record; %s", timeText(node.GoneAt), text.Count(node.Keys, "key"), node.Match))
	}
	p.fact("Earlier", earlier...)
}

func outlookOf(k nodemeta.Key) string {
	switch {
	case k.Why != "":
		return string(k.Fate) + ": " + k.Why
	case k.Fate == nodemeta.FateRestored && !k.OnRecord:
		return "restored, once a run has recorded it"
	case k.Fate == nodemeta.FateDeclared:
		return "set again by the rule"
	case k.Fate == nodemeta.FateRewritten:
		return "written again by its owner"
	}
	return string(k.Fate)
}
