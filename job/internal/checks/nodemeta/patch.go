package nodemeta

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// patchStep patches one node.
type patchStep struct {
	check   *metadataCheck
	fix     *check.Fix
	node    *cluster.Node
	edits   []edit
	basis   decisionBasis
	attempt int
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
	// landed are the edits that reply has, if that is only some of them.
	landed []edit
	reply  *cluster.Node
}

// decisionBasis is what a decision rested on, of the things that change during a run. A fix keeps
// this and decides again when it needs the records, which would take ten times the memory.
type decisionBasis struct {
	stored ledger.Encoded[record]
	kin    kin
	holds  holds
}

// decision returns the one that the patch was planned by.
func (s *patchStep) decision() decision {
	return decide(s.check.inputOn(s.node, s.basis), s.basis.holds)
}

// intent is the ownership that these edits would add. A removal or a restore needs
// none: the next run sees on the node whether it happened.
func (d *decision) intent(edits []edit) *ownership {
	intent := &ownership{}
	for _, e := range edits {
		intent.setClaim(e.key, d.patched.Claims[e.key])
		if slices.Contains(d.patched.Once, e.key) {
			intent.markOnce(e.key)
		}
	}
	return intent
}

// Prepare records the intent, so that the next run can recover from a patch that got no answer.
func (s *patchStep) Prepare() error {
	// Nothing but additions is planned for a node whose record was unreadable from the start.
	onlyAdds := !slices.ContainsFunc(s.edits, func(e edit) bool { return e.from != nil || e.cause != causeDeclared })
	if onlyAdds && !s.check.ledger.Readable(s.node.Name) {
		return nil
	}
	return s.storeIntent(s.edits)
}

func (s *patchStep) storeIntent(edits []edit) error {
	d := s.decision()
	r := d.unpatched
	r.Intent = d.intent(edits)
	return s.check.storeIntent(s.node.Name, r)
}

var stripped = check.Verdict{
	Outcome: report.OutcomeManual, Reason: report.ReasonStripped,
	Detail: "the server accepted the patch, but its reply lacks this change",
	Hint:   "a mutating admission webhook or policy undoes it; let that allow the key, or take the key out of the rules or put it into remember.ignore",
}

// Apply counts an edit as made only if the server's reply has it.
func (s *patchStep) Apply(ctx context.Context) check.Result {
	edits := s.edits
	out := &sender{client: s.check.client, node: s.node}
	err := out.send(ctx, edits)
	missing := missingOn(out.node, edits)
	if len(missing) == 0 {
		return check.WriteResult(nil)
	}
	result := check.Result{Verdict: stripped}
	if err != nil {
		result, s.fresh = check.NodePatchFailure(ctx, s.check.client, s.node, err)
	}
	if out.node == s.node {
		return result // no patch was accepted
	}

	s.reply = out.node
	s.fresh = nil
	s.landed = where(edits, func(e edit) bool { return !slices.ContainsFunc(missing, func(m edit) bool { return m.key == e.key }) })
	fixed := editFindings(s.node, s.landed)
	s.fix.Findings = slices.Concat(fixed, editFindings(s.node, missing))
	result.FixedFindings = len(fixed)
	result.PartlyApplied = true
	if result.Outcome == "" {
		result.Verdict = check.Deferred(report.ReasonWaiting, "the run stopped early")
	}
	return result
}

// Finish plans the node again after a conflict, unless it is a new Node of the same name.
func (s *patchStep) Finish(result check.Result) *check.Plan {
	c := s.check
	switch {
	case result.Applied():
		c.save(s.node, s.decision().patched, true)
		c.finishMove(s.node.Name)
	case result.MayHaveApplied: // the intent stays for the next run
	case result.PartlyApplied:
		// The record is what the next run would make of the reply, so it keeps the keys that did not land.
		_ = s.storeIntent(s.landed) // the whole intent has fitted
		c.save(s.reply, decide(c.inputFor(s.reply), c.holdsFor(s.reply)).unpatched, true)
	default:
		c.save(s.node, s.decision().unpatched, false)
	}
	if s.fresh == nil || s.fresh.UID != s.node.UID || s.attempt == check.MaxPatchAttempts {
		return nil
	}
	open, isOpen := c.recordNode(s.fresh)
	if !isOpen {
		return &check.Plan{}
	}
	return new(c.planNode(open, s.attempt+1))
}
