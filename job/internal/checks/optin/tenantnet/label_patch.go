package tenantnet

import (
	"context"
	"maps"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// labelStep patches one node's tenant labels.
type labelStep struct {
	check   *tenantCheck
	node    *cluster.Node
	edits   cluster.NodeEdits
	attempt int
	// fresh is the node as it was read again after a conflict.
	fresh *cluster.Node
}

// Prepare refuses to give a label unless the node's publishers are on record, since its entry may be an earlier Node's.
// It stores no intent: the next run sees on the node whether the patch landed.
func (s *labelStep) Prepare() error {
	for _, value := range s.edits {
		if value != nil {
			return s.check.unrecorded[s.node.Name]
		}
	}
	return nil
}

func (s *labelStep) Apply(ctx context.Context) (result check.Result) {
	result, s.fresh = check.PatchNode(ctx, s.check.client, s.node, s.edits)
	return result
}

// Finish tries again after a conflict, such as another check's patch, if nothing that the fix depends on has changed.
// A tenant label that has changed is newer than the list of Tenants, so only the next run can judge it.
func (s *labelStep) Finish(check.Result) *check.Plan {
	fresh := s.fresh
	if fresh == nil || s.attempt == check.MaxPatchAttempts {
		return nil
	}
	unchanged := fresh.UID == s.node.UID && fresh.Ready == s.node.Ready && maps.Equal(tenantLabels(fresh), tenantLabels(s.node))
	if !unchanged || !s.check.scope.Includes(fresh) {
		return nil
	}
	again := s.check.planLabels(fresh, s.attempt+1)
	if len(again.Fixes) == 0 {
		return nil
	}
	return &again
}
