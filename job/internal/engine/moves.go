package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/report"
)

// recordAddresses follows the nodes' addresses whichever checks are on, so that no run sees a move in silence.
func (s *Snapshot) recordAddresses(ctx context.Context) {
	nodes, err := s.Scope.Nodes(ctx)
	if err != nil {
		return // each check that needs the nodes fails with it
	}
	err = s.Addresses.Update(nodes)
	if errors.Is(err, ledger.ErrTooLarge) { // a damaged shard is reported later
		message := err.Error() + "; a move or a stale environment on that node may go unnoticed"
		s.warnings = append(s.warnings, report.Notice{Code: report.NoticeRecordTooLarge, Message: message})
	}
	s.beginMoves(nodes)
	for _, gone := range s.Addresses.Departures() {
		s.Incidents.Begin(report.Incident{Node: gone.Node, Kind: report.IncidentDeparted, LostAddresses: gone.Lost.Texts()})
	}
	for _, change := range s.Addresses.NewRanges() {
		s.Incidents.Begin(report.Incident{
			Node: change.Node.Name, Kind: report.IncidentRebuilt, Addresses: address.All(change.Node).Texts(), Notes: []string{newRangeNote(change)},
		})
	}
}

func (s *Snapshot) beginMoves(nodes cluster.NodeList) {
	takenForLost := map[string][]string{}
	for _, open := range s.Incidents.StillOpen() {
		if open.Kind == report.IncidentMoved {
			takenForLost[open.Node] = open.LostAddresses
		}
	}
	for _, node := range nodes {
		move, moved := s.Addresses.Move(node.Name)
		if !moved {
			continue
		}
		current := address.All(node)
		if move.IsNew() {
			s.Journal.Add(node.Name, history.Event{Kind: history.Move, From: new(move.From.String()), To: new(current.String())})
		}
		isBack := func(lost string) bool { return current.Has(address.Parse(lost)) }
		if move.IsNew() || slices.ContainsFunc(takenForLost[node.Name], isBack) {
			s.Incidents.Begin(report.Incident{Node: node.Name, Kind: report.IncidentMoved, LostAddresses: move.Left.Texts(), Addresses: current.Texts()})
		}
	}
}

func newRangeNote(change address.NewRange) string {
	return fmt.Sprintf("its podCIDR changed from %s to %s; unless its disk was wiped, drain it, "+
		"delete the network plugin's old configuration and bridge, and reboot it",
		strings.Join(change.Previous, ", "), strings.Join(change.Node.PodCIDRs, ", "))
}
