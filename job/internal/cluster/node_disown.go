package cluster

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// maxDisownAttempts allows for other writers, who reorder the entries of managedFields.
const maxDisownAttempts = 3

// DisownKeys takes keys out of nodemend's entry in managedFields, so that a server-side apply can change them
// without force. It is a patch of its own, since the server gives each changed key to whoever changes it.
func (c *Client) DisownKeys(ctx context.Context, ref Ref, keys []nodekey.Key) (err error) {
	for range maxDisownAttempts {
		if err = c.disownOnce(ctx, ref, keys); !apierrors.IsInvalid(err) {
			break
		}
	}
	return err
}

func (c *Client) disownOnce(ctx context.Context, ref Ref, keys []nodekey.Key) error {
	node, err := Get[corev1.Node](ctx, c, ref)
	if err != nil {
		return err
	}
	own := slices.IndexFunc(node.ManagedFields, func(e metav1.ManagedFieldsEntry) bool { return e.Manager == Manager })
	entry := fmt.Sprint("/metadata/managedFields/", own)
	patch := []Operation{{Op: OpTest, Path: entry + "/manager", Value: JSON(Manager)}}
	small := ProjectNode(node)
	for _, key := range keys {
		path := entry + "/fieldsV1/" + fieldPath(key)
		isListed := slices.ContainsFunc(patch, func(o Operation) bool { return o.Path == path }) // all taints have one path
		if !isListed && slices.Contains(small.WritersOf(key), nodekey.Self) {
			patch = append(patch, Operation{Op: OpRemove, Path: path})
		}
	}
	if len(patch) == 1 {
		return nil
	}
	_, err = Patch[corev1.Node](ctx, c, ref, types.JSONPatchType, patch)
	return err
}

// fieldPath is the key's place in a FieldsV1, as a JSON pointer.
func fieldPath(key nodekey.Key) string {
	name := strings.ReplaceAll(key.Name, "/", "~1")
	switch key.Field {
	case report.FieldLabel:
		return "f:metadata/f:labels/f:" + name
	case report.FieldAnnotation:
		return "f:metadata/f:annotations/f:" + name
	case report.FieldTaint:
		return "f:spec/f:taints"
	}
	return "f:spec/f:unschedulable"
}
