package engine

import (
	"errors"
	"fmt"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/history"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/shell"
	"github.com/nodemend/nodemend/report"
)

// maxMoveWarnings keeps the summary short after a whole subnet is renumbered.
const maxMoveWarnings = 10

// recordAddresses follows the nodes' addresses whichever checks are on, so that no run sees a move in silence.
func (p *pass) recordAddresses() {
	nodes := p.handle.Scope.Listed()
	if nodes == nil {
		return
	}
	err := p.handle.Addresses.Update(nodes)
	if errors.Is(err, ledger.ErrTooLarge) { // a damaged shard is reported later
		p.warn(report.Notice{Code: report.NoticeRecordTooLarge, Message: err.Error() + "; a move or a stale environment on that node may go unnoticed"})
	}
	for _, node := range nodes {
		if move, _ := p.handle.Addresses.Move(node.Name); move.IsNew() {
			from, to := p.handle.Addresses.Previous(node).String(), address.Of(node).String()
			p.handle.Journal.Add(node.Name, history.Event{Kind: history.Move, From: &from, To: &to})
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
	for _, node := range p.handle.Scope.Listed() {
		move, _ := p.handle.Addresses.Move(node.Name)
		if !move.IsNew() {
			continue
		}
		moved++
		if moved <= maxMoveWarnings {
			warnings = append(warnings, report.Notice{Code: report.NoticeNodeMoved, Message: fmt.Sprintf(
				"node %s has lost %s and is now %s; to find what still holds the old address, turn on the check %s, or run: %s",
				node.Name, move.Left, address.Of(node), report.CheckNodeAddress, shell.Sprintf("nodemend trace %s", node.Name))})
		}
	}
	if more := moved - maxMoveWarnings; more > 0 {
		warnings = append(warnings, report.Notice{Code: report.NoticeNodeMoved, Message: fmt.Sprintf("%d more nodes have moved", more)})
	}
	return warnings
}
