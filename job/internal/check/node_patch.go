package check

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// MaxPatchAttempts bounds the patches for a node that someone else keeps changing.
const MaxPatchAttempts = 4

// PatchNode is the Apply of a step that patches a node. After a conflict it
// also returns the node as it is now, so that the check can plan it again.
func PatchNode(ctx context.Context, client *cluster.Client, node *cluster.Node, edits cluster.NodeEdits) (result Result, fresh *cluster.Node) {
	_, err := client.PatchNode(ctx, node, edits)
	if err != nil {
		return NodePatchFailure(ctx, client, node, err)
	}
	return WriteResult(nil), nil
}

// NodePatchFailure is the part of [PatchNode] that follows an error.
func NodePatchFailure(ctx context.Context, client *cluster.Client, node *cluster.Node, err error) (result Result, fresh *cluster.Node) {
	switch {
	case apierrors.IsConflict(err):
		fresh, err = client.GetNode(ctx, node.Name)
		if err != nil && !cluster.IsGone(err) {
			return ReadFailure(err), nil
		}
		return Changed("the node changed since it was read"), fresh
	case cluster.IsGone(err):
		return Changed("the node is gone"), nil
	}
	return WriteResult(err), nil
}
