package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// maxMoveWarnings keeps the summary short after a whole subnet is renumbered.
const maxMoveWarnings = 10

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
		}
	}
}

// moveWarnings tell of the moves that this pass is the first to see, unless a check reports what they leave behind.
func (p *pass) moveWarnings() (warnings []report.Notice) {
	for _, one := range p.plans {
		if one.CoversMoves {
			return nil
		}
	}
	moved := 0
	for _, node := range p.Scope.Listed() {
		move, _ := p.Addresses.Move(node.Name)
		if !move.IsNew() {
			continue
		}
		moved++
		if moved <= maxMoveWarnings {
			warnings = append(warnings, report.Notice{Code: report.NoticeNodeMoved, Message: fmt.Sprintf(
				"node %s has lost %s and is now %s; to find what still holds the old address, turn on the check %s, or run: %s",
				node.Name, move.Left, address.Of(node), report.CheckNodeAddress, text.Command("nodemend trace %s", node.Name))})
		}
	}
	if more := moved - maxMoveWarnings; more > 0 {
		warnings = append(warnings, report.Notice{Code: report.NoticeNodeMoved, Message: fmt.Sprintf("%d more nodes have moved", more)})
	}
	return warnings
}
