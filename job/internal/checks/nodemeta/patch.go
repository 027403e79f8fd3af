package nodemeta

import (
	"context"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// patchStep patches one node.
type patchStep struct {
	check   *metadataCheck
	fix     *check.Fix
	node    *cluster.Node
	edits   []rules.Edit
	basis   memory.Basis
	holds   rules.Holds
	loss    loss
	attempt int
	// applied are the restored keys that a tool may want to apply again.
	applied []nodekey.Key
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
	// landed are the edits that reply has, if that is only some of them.
	landed []rules.Edit
	reply  *cluster.Node
}

// decision returns the one that the patch was planned by.
func (s *patchStep) decision() decision {
	return decide(s.check.memory.InputOn(s.basis), s.holds)
}

// intent is the ownership that these edits would add. A restore needs
// none: the next run sees on the node whether it happened.
func (d *decision) intent(edits []rules.Edit) *rules.Ownership {
	intent := &rules.Ownership{}
	for _, e := range edits {
		intent.SetClaim(e.Key, d.Patched.Claims[e.Key])
		if slices.Contains(d.Patched.Once, e.Key) {
			intent.MarkOnce(e.Key)
		}
	}
	return intent
}

// Prepare records the intent, so that the next run can recover from a patch that got no answer.
func (s *patchStep) Prepare() error {
	// Nothing but additions is planned for a node whose record was unreadable from the start.
	onlyAdds := !slices.ContainsFunc(s.edits, func(e rules.Edit) bool { return e.From != nil || e.Cause != rules.CauseDeclared })
	if onlyAdds && !s.check.ledger.Readable(s.node.Name) {
		return nil
	}
	return s.storeIntent(s.edits)
}

func (s *patchStep) storeIntent(edits []rules.Edit) error {
	d := s.decision()
	s.applied = d.Applied
	r := d.Unpatched
	r.Intent = d.intent(edits)
	return s.check.memory.StoreIntent(s.node.Name, r)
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
	done := check.WriteResult(nil)
	if out.node != s.node && len(s.applied) > 0 {
		if err := s.check.client.DisownKeys(ctx, s.node.Ref(), s.applied); err != nil {
			done.Detail = "the tool that had applied them will need force to change them: " + err.Error()
		}
	}
	missing := missingOn(out.node, edits)
	if len(missing) == 0 {
		return done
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
	s.landed = rules.Where(edits, func(e rules.Edit) bool {
		return !slices.ContainsFunc(missing, func(m rules.Edit) bool { return m.Key == e.Key })
	})
	fixed := editFindings(s.node, s.landed, s.loss)
	s.fix.Findings = slices.Concat(fixed, editFindings(s.node, missing, s.loss))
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
		c.memory.Save(s.node, s.decision().Patched, true)
		c.memory.FinishMove(s.node.Name)
	case result.MayHaveApplied: // the intent stays for the next run
	case result.PartlyApplied:
		// The record is what the next run would make of the reply, so it keeps the keys that did not land.
		_ = s.storeIntent(s.landed) // the whole intent has fitted
		c.memory.Save(s.reply, decide(c.memory.InputFor(s.reply), c.holdsFor(s.reply)).Unpatched, true)
	default:
		c.memory.Save(s.node, s.decision().Unpatched, false)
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
