package lab

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Object is a [Node], a [Pod], an [Owner] or a [Budget].
type Object interface {
	create(ctx context.Context, c *Cluster) error
}

// Add creates the objects in order, each with its status and, if that is missing,
// its namespace. It may be called concurrently.
func (c *Cluster) Add(ctx context.Context, objects ...Object) error {
	for i, object := range objects {
		if err := object.create(ctx, c); err != nil {
			return fmt.Errorf("add object %d, a %T: %w", i+1, object, err)
		}
	}
	return nil
}

func (c *Cluster) ensureNamespace(ctx context.Context, name string) error {
	if name == metav1.NamespaceDefault {
		return nil
	}
	_, err := c.Admin.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	return ignoreAlreadyExists(err)
}

func ignoreAlreadyExists(err error) error {
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}
