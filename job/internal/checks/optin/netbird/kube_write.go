package netbird

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// kubeWrite is a step of one write to Kubernetes. It stores nothing in the ledger: the object shows whether it was applied.
type kubeWrite func(context.Context) error

func (kubeWrite) Prepare() error                  { return nil }
func (kubeWrite) Finish(check.Result) *check.Plan { return nil }

func (send kubeWrite) Apply(ctx context.Context) check.Result {
	err := send(ctx)
	if cluster.IsOvertaken(err) {
		return check.Changed("it or its Namespace changed since it was read")
	}
	return check.WriteResult(err)
}

// patchMetadata merges fields into an object's metadata, unless the object has changed.
func (c *routeCheck) patchMetadata(object cluster.Ref, resourceVersion string, fields document) kubeWrite {
	fields["resourceVersion"] = cluster.JSON(resourceVersion)
	patch := map[string]document{"metadata": fields}
	return func(ctx context.Context) error {
		_, err := cluster.Patch[Object](ctx, c.client, object, types.MergePatchType, patch)
		return err
	}
}
