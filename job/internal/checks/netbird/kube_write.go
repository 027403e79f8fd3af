package netbird

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
)

// kubeWrite is a step of one write to Kubernetes. It stores nothing in the ledger: the object shows whether it was applied.
type kubeWrite func(context.Context) error

func (kubeWrite) Prepare() error                { return nil }
func (kubeWrite) Finish(plan.Result) *plan.Plan { return nil }

func (send kubeWrite) Apply(ctx context.Context) plan.Result {
	err := send(ctx)
	if cluster.IsOvertaken(err) {
		return plan.Changed("it or its Namespace changed since it was read")
	}
	return plan.WriteResult(err)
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
