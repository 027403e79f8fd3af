package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/nodemend/nodemend/report"
)

// upstreamOf names the folder under SCHEMAS that has each opt-in check's real CRDs.
var upstreamOf = map[report.CheckName]string{
	report.CheckNamespacePolicy: "k3k",
	report.CheckTenantNetwork:   "tenantcni",
	report.CheckNetbirdRoutes:   "netbird",
}

var (
	crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

	namespacePolicies = []collection{
		{resource: networkingv1.SchemeGroupVersion.WithResource("networkpolicies")},
		{resource: corev1.SchemeGroupVersion.WithResource("resourcequotas")},
		{resource: corev1.SchemeGroupVersion.WithResource("limitranges")},
	}
)

// Enable gives nodemend's account an opt-in check's shipped role until the next Reset,
// and installs its CRDs: the lab's small ones, or the real ones if SCHEMAS names their folder.
// CRDs are slow to come and go, so Reset only empties them.
func (c *Cluster) Enable(ctx context.Context, check report.CheckName) error {
	role, err := os.ReadFile(filepath.Join(c.root, "deploy/kustomize/base/optional", string(check)+".yaml"))
	if err != nil {
		return err
	}
	c.onReset(c.emptyOptIns)
	if err := c.Apply(ctx, string(role)); err != nil {
		return err
	}
	files, err := c.crdFiles(ctx, check)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := c.keepCRDs(ctx, file); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return c.waitForClusterRoles(ctx)
}

func (c *Cluster) crdFiles(ctx context.Context, check report.CheckName) ([]string, error) {
	folder := os.Getenv("SCHEMAS")
	if folder == "" {
		return []string{filepath.Join(c.root, "deploy/lab/crds", string(check)+".yaml")}, nil
	}
	files, _ := filepath.Glob(filepath.Join(folder, upstreamOf[check], "crds", "*.yaml"))
	if len(files) == 0 {
		return nil, fmt.Errorf("SCHEMAS: %s has no %s/crds/*.yaml", folder, upstreamOf[check])
	}
	if check != report.CheckNetbirdRoutes {
		return files, nil
	}
	gateways, err := gatewayCRDs(ctx)
	return append(files, gateways...), err
}

func (c *Cluster) keepCRDs(ctx context.Context, file string) error {
	text, err := os.ReadFile(file)
	if err != nil || len(c.keptCRDs[file]) > 0 {
		return err
	}
	if _, err := c.apply(ctx, string(text)); err != nil {
		return err
	}
	served, err := c.waitForCRDs(ctx, string(text))
	if c.keptCRDs == nil {
		c.keptCRDs = map[string][]schema.GroupVersionResource{}
	}
	c.keptCRDs[file] = served
	return err
}

// waitForCRDs returns one served version of each CRD in the manifests, once all are served.
func (c *Cluster) waitForCRDs(ctx context.Context, manifests string) (served []schema.GroupVersionResource, err error) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var crd struct {
			Spec struct {
				Group    string
				Names    struct{ Kind, Plural string }
				Versions []struct {
					Name            string
					Served, Storage bool
				}
			}
		}
		if err := decoder.Decode(&crd); errors.Is(err, io.EOF) {
			return served, nil
		} else if err != nil {
			return nil, err
		}
		for _, version := range crd.Spec.Versions {
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			if !version.Served {
				continue
			}
			if version.Storage {
				served = append(served, kind.GroupVersion().WithResource(crd.Spec.Names.Plural))
			}
			err := WaitFor(ctx, kind.String(), func(ctx context.Context) (bool, error) {
				resource, err := c.resourceFor(kind, "")
				if err == nil {
					_, err = resource.List(ctx, metav1.ListOptions{})
				}
				return err == nil, ignoreNotFound(err)
			})
			if err != nil {
				return nil, err
			}
		}
	}
}

// RemoveCRD deletes a CRD such as "tenants.jovik31.dev", until the next Enable.
func (c *Cluster) RemoveCRD(ctx context.Context, name string) error {
	if err := deleteAndWait(ctx, c.dynamic.Resource(crdResource), name); err != nil {
		return err
	}
	for file, resources := range c.keptCRDs {
		for _, resource := range resources {
			if resource.GroupResource().String() != name {
				continue
			}
			// The file's other CRDs stay, and are yet to be emptied.
			c.onReset(func(ctx context.Context) error { return c.emptyAll(ctx, resources) })
			delete(c.keptCRDs, file)
			return WaitFor(ctx, "the end of "+name, func(ctx context.Context) (bool, error) {
				_, err := c.dynamic.Resource(resource).List(ctx, metav1.ListOptions{})
				return err != nil, nil
			})
		}
	}
	return nil
}

func (c *Cluster) emptyAll(ctx context.Context, resources []schema.GroupVersionResource) error {
	for _, resource := range resources {
		if err := ignoreNotFound(c.empty(ctx, collection{resource: resource})); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) emptyOptIns(ctx context.Context) error {
	for _, resources := range c.keptCRDs {
		if err := c.emptyAll(ctx, resources); err != nil {
			return err
		}
	}
	for _, each := range namespacePolicies {
		if err := c.empty(ctx, each); err != nil {
			return err
		}
	}
	// Without its controller a namespace cannot be deleted, so it is made bare instead.
	namespaces := c.Admin.CoreV1().Namespaces()
	list, err := namespaces.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, namespace := range list.Items {
		if namespace.Name != Namespace && len(namespace.Labels)+len(namespace.Annotations) > 1 {
			namespace.Labels, namespace.Annotations = nil, nil
			if _, err := namespaces.Update(ctx, &namespace, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}
