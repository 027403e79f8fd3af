package cluster

import (
	"context"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// NodeEdits gives keys their new values. Nil removes a key.
type NodeEdits map[nodekey.Key]*string

type nodePatch struct {
	Metadata MetadataPatch `json:"metadata"`
	Spec     struct {
		Taints        *[]corev1.Taint `json:"taints,omitempty"`
		Unschedulable *bool           `json:"unschedulable,omitempty"`
	} `json:"spec,omitzero"`
}

// PatchNode applies the edits in one patch. It fails with a conflict if the node has
// changed since it was read: a patch replaces all taints, so it could drop a new one.
func (c *Client) PatchNode(ctx context.Context, node *Node, edits NodeEdits) (*Node, error) {
	return c.patchNode(ctx, c.request(http.MethodPatch, node.Ref()), node, edits)
}

// TryPatchNode returns what [Client.PatchNode] would, after admission, and stores nothing.
func (c *Client) TryPatchNode(ctx context.Context, node *Node, edits NodeEdits) (*Node, error) {
	return c.patchNode(ctx, c.request(http.MethodPatch, node.Ref()).Param("dryRun", metav1.DryRunAll), node, edits)
}

func (c *Client) patchNode(ctx context.Context, req *rest.Request, node *Node, edits NodeEdits) (*Node, error) {
	patch := nodePatch{Metadata: MetadataPatch{
		ResourceVersion: node.ResourceVersion,
		Labels:          map[string]*string{},
		Annotations:     map[string]*string{},
	}}
	var taintKeys []nodekey.Key
	for key, value := range edits {
		switch key.Field {
		case report.FieldLabel:
			patch.Metadata.Labels[key.Name] = value
		case report.FieldAnnotation:
			patch.Metadata.Annotations[key.Name] = value
		case report.FieldTaint:
			taintKeys = append(taintKeys, key)
		case report.FieldCordon:
			patch.Spec.Unschedulable = new(value != nil)
		}
	}
	if len(taintKeys) > 0 {
		taints := slices.Clone(node.Taints)
		slices.SortFunc(taintKeys, nodekey.Compare)
		for _, key := range taintKeys {
			taints = c.withTaint(taints, key, edits[key])
		}
		patch.Spec.Taints = &taints
	}

	req = withJSON(req, patch).SetHeader("Content-Type", string(types.MergePatchType))
	patched, err := send[corev1.Node](ctx, req, "patch", node.Ref())
	if err != nil {
		return nil, err
	}
	return ProjectNode(patched), nil
}

// withTaint sets or removes one taint. The others keep their order and their timeAdded.
func (c *Client) withTaint(taints []corev1.Taint, key nodekey.Key, value *string) []corev1.Taint {
	matches := func(t corev1.Taint) bool { return nodekey.Taint(t.Key, t.Effect) == key }
	if value == nil {
		return slices.DeleteFunc(taints, matches)
	}
	if i := slices.IndexFunc(taints, matches); i >= 0 {
		taints[i].Value = *value
		return taints
	}
	taint := corev1.Taint{Key: key.Name, Value: *value, Effect: key.Effect}
	if key.Effect == corev1.TaintEffectNoExecute {
		taint.TimeAdded = new(metav1.NewTime(c.Now()))
	}
	return append(taints, taint)
}
