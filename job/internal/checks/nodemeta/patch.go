package nodemeta

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/plan"
)

// maxAttempts bounds the patches for a node that someone else keeps changing.
const maxAttempts = 4

// patchStep patches one node.
type patchStep struct {
	check    *metadataCheck
	node     *cluster.Node
	decision decision
	attempt  int
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
}

// intent is the ownership that the patch would add. A removal or a restore needs
// none: the next run sees on the node whether it happened.
func (d *decision) intent() *ownership {
	intent := &ownership{}
	for _, e := range d.edits {
		if intent.setClaim(e.key, d.patched.Claims[e.key]); slices.Contains(d.patched.Once, e.key) {
			intent.markOnce(e.key)
		}
	}
	return intent
}

func (s *patchStep) Intend() error {
	// Nothing but additions is planned for a node whose record was unreadable from the start.
	if !slices.ContainsFunc(s.decision.edits, func(e edit) bool { return e.from != nil || e.cause != declared }) && !s.check.Ledger.Readable(s.node.Name) {
		return nil
	}
	r := s.decision.unpatched
	r.Intent = s.decision.intent()
	err := s.check.records.Put(s.node.Name, r)
	if errors.Is(err, ledger.ErrTooLarge) {
		return s.check.records.Put(s.node.Name, withoutAnnotations(r))
	}
	return err
}

func (s *patchStep) Send(ctx context.Context) plan.Result {
	edits := cluster.NodeEdits{}
	for _, e := range s.decision.edits {
		edits[e.key] = e.to
	}
	_, err := s.check.Client.PatchNode(ctx, s.node, edits)
	switch {
	case apierrors.IsConflict(err):
		if s.fresh, err = s.check.Client.GetNode(ctx, s.node.Name); err != nil && !cluster.IsGone(err) {
			return plan.Unread(err)
		}
		return plan.Changed("the node changed since it was read")
	case cluster.IsGone(err):
		return plan.Changed("the node is gone")
	}
	return plan.Wrote(err)
}

// Settle plans the node again after a conflict, unless it is a new Node of the same name.
func (s *patchStep) Settle(result plan.Result) *plan.Plan {
	switch {
	case result.Landed():
		s.check.store(s.node.Name, s.decision.patched)
	case !result.Unsure:
		s.check.store(s.node.Name, s.decision.unpatched)
	}
	if s.fresh == nil || s.fresh.UID != s.node.UID || s.attempt == maxAttempts {
		return nil
	}
	return new(s.check.planNode(s.fresh, s.attempt+1))
}
