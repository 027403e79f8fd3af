package tenantnet

import (
	"context"
	"maps"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
)

// maxAttempts bounds the patches for a node that someone else keeps changing.
const maxAttempts = 4

// labelStep patches one node's tenant labels.
type labelStep struct {
	check   *tenantCheck
	node    *cluster.Node
	edits   cluster.NodeEdits
	attempt int
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
}

// Intend notes nothing: the next run sees on the node whether the patch landed.
func (*labelStep) Intend() error { return nil }

func (s *labelStep) Send(ctx context.Context) plan.Result {
	_, err := s.check.Client.PatchNode(ctx, s.node, s.edits)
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

// Settle tries again after a conflict that left alone all that the fix rests on, such as another check's patch.
// A tenant label that has changed is newer than the list of Tenants, so only the next run can judge it.
func (s *labelStep) Settle(plan.Result) *plan.Plan {
	fresh := s.fresh
	if fresh == nil || s.attempt == maxAttempts || fresh.UID != s.node.UID || fresh.Ready != s.node.Ready ||
		!maps.Equal(tenantLabels(fresh), tenantLabels(s.node)) || !s.check.InScope(fresh) {
		return nil
	}
	// Only the fix is planned again: the node's other findings have been reported.
	again := s.check.planLabels(fresh, s.attempt+1)
	if len(again.Fixes) == 0 {
		return nil
	}
	return &plan.Plan{Fixes: again.Fixes}
}
