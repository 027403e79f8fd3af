package nodemeta

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
)

// maxAttempts bounds the patches for a node that someone else keeps changing.
const maxAttempts = 4

// patchStep patches one node.
type patchStep struct {
	check   *metadataCheck
	node    *cluster.Node
	edits   []edit
	attempt int
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
}

func (s *patchStep) Intend() {}

func (s *patchStep) Send(ctx context.Context) plan.Result {
	edits := cluster.NodeEdits{}
	for _, e := range s.edits {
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
func (s *patchStep) Settle(plan.Result) *plan.Plan {
	if s.fresh == nil || s.fresh.UID != s.node.UID || s.attempt == maxAttempts {
		return nil
	}
	return new(s.check.planNode(s.fresh, s.attempt+1))
}
