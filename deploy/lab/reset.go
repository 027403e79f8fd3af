package lab

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
)

type collection struct {
	resource schema.GroupVersionResource
	fields   string
}

// resetStages lists owners before what they own, so that no controller refills a collection.
// The collections of one stage are emptied at the same time.
var resetStages = [][]collection{
	{
		{resource: appsv1.SchemeGroupVersion.WithResource("deployments")},
		{resource: appsv1.SchemeGroupVersion.WithResource("daemonsets")},
		{resource: appsv1.SchemeGroupVersion.WithResource("statefulsets")},
		{resource: batchv1.SchemeGroupVersion.WithResource("jobs")},
		{resource: policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")},
		{resource: corev1.SchemeGroupVersion.WithResource("services"), fields: "metadata.name!=kubernetes"},
		{resource: coordinationv1.SchemeGroupVersion.WithResource("leases"), fields: "metadata.namespace=" + Namespace},
		{resource: corev1.SchemeGroupVersion.WithResource("configmaps"), fields: "metadata.namespace=" + Namespace},
	},
	{
		{resource: appsv1.SchemeGroupVersion.WithResource("replicasets")},
		{resource: discoveryv1.SchemeGroupVersion.WithResource("endpointslices")},
	},
	{
		{resource: corev1.SchemeGroupVersion.WithResource("pods")},
		{resource: corev1.SchemeGroupVersion.WithResource("nodes")},
		{resource: corev1.SchemeGroupVersion.WithResource("events")},
	},
}

var (
	deleteNow      = metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	dropFinalizers = []byte(`{"metadata":{"finalizers":null}}`)
)

// Reset readies the cluster for the next test. It stops kubelets and proxies, undoes
// Grant, Revoke, Apply and InstallCRD, and deletes all nodes, pods, workloads, budgets,
// services and events, and the Leases and ConfigMaps in [Namespace]. Namespaces stay.
func (c *Cluster) Reset(ctx context.Context) error {
	c.isReset = false
	if err := c.undoChanges(ctx); err != nil {
		return fmt.Errorf("reset: %w", err)
	}
	for _, stage := range resetStages {
		var group errgroup.Group
		for _, each := range stage {
			group.Go(func() error { return c.empty(ctx, each) })
		}
		if err := group.Wait(); err != nil {
			return fmt.Errorf("reset: %w", err)
		}
	}
	c.isReset = true
	return nil
}

func (c *Cluster) empty(ctx context.Context, each collection) error {
	client, selection := c.dynamic.Resource(each.resource), metav1.ListOptions{FieldSelector: each.fields}
	return WaitFor(ctx, "the deletion of all "+each.resource.Resource, func(ctx context.Context) (bool, error) {
		list, err := client.List(ctx, selection)
		if err != nil {
			return false, err
		}
		namespaces := sets.New[string]()
		for _, item := range list.Items {
			namespaces.Insert(item.GetNamespace())
			if len(item.GetFinalizers()) > 0 {
				_, err := client.Namespace(item.GetNamespace()).Patch(ctx, item.GetName(), types.MergePatchType, dropFinalizers, metav1.PatchOptions{})
				if ignoreNotFound(err) != nil {
					return false, err
				}
			}
		}
		for namespace := range namespaces {
			if err := client.Namespace(namespace).DeleteCollection(ctx, deleteNow, selection); err != nil {
				return false, err
			}
		}
		// Controllers may write events for some time yet.
		return len(list.Items) == 0 || each.resource.Resource == "events", nil
	})
}

func deleteAndWait(ctx context.Context, resource dynamic.ResourceInterface, name string) error {
	if err := resource.Delete(ctx, name, deleteNow); err != nil {
		return ignoreNotFound(err)
	}
	return WaitFor(ctx, "the deletion of "+name, func(ctx context.Context) (bool, error) {
		object, err := resource.Get(ctx, name, metav1.GetOptions{})
		// The server itself finalizes a CRD. No controller here would finalize anything else.
		if err == nil && len(object.GetFinalizers()) > 0 && object.GetKind() != "CustomResourceDefinition" {
			_, err = resource.Patch(ctx, name, types.MergePatchType, dropFinalizers, metav1.PatchOptions{})
		}
		return apierrors.IsNotFound(err), ignoreNotFound(err)
	})
}
