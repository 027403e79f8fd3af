package tenantnet

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// tenantStep patches one Tenant.
type tenantStep struct {
	check  *tenantCheck
	tenant *tenant
	edits  []entryEdit
	// setsBack is set if the patch also undoes an edit of the settings.
	setsBack bool
	// returned are the nodes to be pruned that turned out to exist.
	returned []string
}

// Prepare stores nothing: the next run sees in the Tenant whether the patch landed.
func (*tenantStep) Prepare() error { return nil }

func (s *tenantStep) Apply(ctx context.Context) check.Result {
	err := s.findReturned(ctx)
	if err != nil {
		return check.ReadFailure(err)
	}
	if len(s.returned) > 0 {
		return check.Changed("a missing Node has come back")
	}
	_, err = cluster.Patch[metav1.TypeMeta](ctx, s.check.client, s.tenant.ref(), types.JSONPatchType, s.operations())
	switch {
	case isFailedTest(err), apierrors.IsConflict(err):
		return check.Changed("the Tenant changed since it was read")
	case cluster.IsGone(err):
		return check.Changed("the Tenant is gone")
	}
	return check.WriteResult(err)
}

// findReturned reads each node whose entry is to be removed, in case it has joined since the nodes were listed.
func (s *tenantStep) findReturned(ctx context.Context) error {
	for _, edit := range s.edits {
		if !edit.removes() {
			continue
		}
		_, err := s.check.client.GetNode(ctx, edit.node)
		if err == nil {
			s.returned = append(s.returned, edit.node)
		} else if !cluster.IsGone(err) {
			return err
		}
	}
	return nil
}

func (s *tenantStep) operations() []cluster.Operation {
	testOp := func(path, value string) cluster.Operation {
		return cluster.Operation{Op: cluster.OpTest, Path: path, Value: cluster.JSON(value)}
	}
	operations := []cluster.Operation{testOp("/metadata/resourceVersion", s.tenant.Metadata.ResourceVersion)}
	if s.setsBack {
		operations = append(operations, s.tenant.Spec.operations()...)
	}
	for _, edit := range s.edits {
		path := fmt.Sprint("/spec/nodes/", edit.index)
		change := cluster.Operation{Op: cluster.OpRemove, Path: path}
		if !edit.removes() {
			change = cluster.Operation{Op: cluster.OpReplace, Path: path + "/nodeIP", Value: cluster.JSON(edit.address)}
		}
		operations = append(operations, testOp(path+"/name", edit.node), change)
	}
	return operations
}

// isFailedTest tells a failed test from a refusal by validation or admission. Both are 422, but only a refusal has causes.
func isFailedTest(err error) bool {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) {
		return false
	}
	details := status.Status().Details
	return details == nil || len(details.Causes) == 0
}

// Finish plans the Tenant again if a node has come back, so that its other entries are still fixed.
func (s *tenantStep) Finish(result check.Result) *check.Plan {
	for _, edit := range s.edits {
		if result.Applied() && edit.removes() {
			s.check.missingNodes.recordPruned(edit.node)
		}
	}
	if len(s.returned) == 0 {
		return nil
	}
	for _, node := range s.returned {
		s.check.missingNodes.recordReturned(node)
	}
	return new(s.check.planEdits(s.tenant))
}
