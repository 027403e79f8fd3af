package engine

import (
	"context"
	"errors"

	"github.com/nodemend/nodemend/job/internal/address"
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
	for _, node := range nodes {
		if move, _ := s.Addresses.Move(node.Name); move.IsNew() {
			from, to := s.Addresses.Previous(node).String(), address.Of(node).String()
			s.Journal.Add(node.Name, history.Event{Kind: history.Move, From: &from, To: &to})
			s.Incidents.Begin(report.Incident{Node: node.Name, Kind: report.IncidentMoved, LostAddresses: move.Left.Texts(), Addresses: address.Of(node).Texts()})
		}
	}
}
