package nodemeta

import (
	"context"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// maxPatches bounds the search for the keys that admission refuses.
const maxPatches = 24

// sender gets as many edits onto one node as the server accepts.
type sender struct {
	client *cluster.Client
	// node is as the server last returned it.
	node    *cluster.Node
	patches int
	// refusal is the latest of admission.
	refusal error
}

func isPending(e rules.Edit) bool { return e.Cause == rules.CausePendingTaint }

func keepsPodsOff(e rules.Edit) bool {
	return !isPending(e) && (e.Key.Field == report.FieldTaint || e.Key.Field == report.FieldCordon)
}

// send makes one patch, unless admission refuses it, or would let the pending taint go and strip another.
func (s *sender) send(ctx context.Context, edits []rules.Edit) error {
	if taints := rules.Where(edits, keepsPodsOff); len(taints) > 0 && slices.ContainsFunc(edits, isPending) {
		tried, err := s.client.TryPatchNode(ctx, s.node, rules.AsNodeEdits(edits))
		if err != nil && !cluster.IsRefusedContent(err) {
			return err
		}
		if err != nil || len(missingOn(tried, taints)) > 0 {
			return s.sendInParts(ctx, edits)
		}
	}
	err := s.patch(ctx, edits)
	if len(edits) == 1 || !cluster.IsRefusedContent(err) {
		return err
	}
	return s.sendInParts(ctx, edits)
}

// sendInParts lets one key hold up no other. Taints go first, and the pending taint only after all of them have landed.
func (s *sender) sendInParts(ctx context.Context, edits []rules.Edit) error {
	taints := rules.Where(edits, keepsPodsOff)
	if err := s.sendInHalves(ctx, taints); err != nil {
		return err
	}
	if err := s.sendInHalves(ctx, rules.Where(edits, func(e rules.Edit) bool { return !isPending(e) && !keepsPodsOff(e) })); err != nil {
		return err
	}
	if pending := rules.Where(edits, isPending); len(pending) > 0 && len(missingOn(s.node, taints)) == 0 {
		if err := s.patch(ctx, pending); err != nil {
			return err
		}
	}
	return s.refusal
}

// sendInHalves returns only errors that are no refusal by admission.
func (s *sender) sendInHalves(ctx context.Context, edits []rules.Edit) error {
	if len(edits) == 0 || s.patches >= maxPatches {
		return nil
	}
	err := s.patch(ctx, edits)
	switch {
	case !cluster.IsRefusedContent(err):
		return err
	case len(edits) == 1:
		return nil
	}
	if err := s.sendInHalves(ctx, edits[:len(edits)/2]); err != nil {
		return err
	}
	return s.sendInHalves(ctx, edits[len(edits)/2:])
}

func (s *sender) patch(ctx context.Context, edits []rules.Edit) error {
	s.patches++
	reply, err := s.client.PatchNode(ctx, s.node, rules.AsNodeEdits(edits))
	switch {
	case err == nil:
		s.node = reply
	case cluster.IsRefusedContent(err):
		s.refusal = err
	}
	return err
}

// missingOn returns the edits that the server's reply does not show. A webhook can undo one without an error.
func missingOn(reply *cluster.Node, edits []rules.Edit) []rules.Edit {
	values := rules.KeysOf(reply)
	return slices.DeleteFunc(slices.Clone(edits), func(e rules.Edit) bool { return ptr.Equal(values.Lookup(e.Key), e.To) })
}
