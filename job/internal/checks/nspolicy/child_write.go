package nspolicy

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

func (f *familyOf[S]) object(metadata metav1.ObjectMeta, spec S) *child[S] {
	return &child[S]{TypeMeta: metav1.TypeMeta{APIVersion: f.APIVersion(), Kind: f.Kind}, ObjectMeta: metadata, Spec: spec}
}

func (f *familyOf[S]) ref(c *child[S]) cluster.Ref {
	return f.Named(c.Namespace, c.Name).WithUID(c.UID)
}

func (f *familyOf[S]) write(c *child[S], code report.Code, message string, send sender) write {
	return write{object: f.ref(c), finding: about(f.ref(c), code, message), goal: string(code) + plan.Digest(c.Spec), send: send}
}

func (f *familyOf[S]) creation(wanted *child[S], message string) write {
	return f.write(wanted, codeChildMissing, message, func(ctx context.Context, client *cluster.Client) error {
		return f.create(ctx, client, wanted)
	})
}

func (f *familyOf[S]) update(wanted *child[S], message string) write {
	return f.write(wanted, codeChildDrift, message, func(ctx context.Context, client *cluster.Client) error {
		_, err := cluster.Update(ctx, client, f.ref(wanted), wanted)
		return err
	})
}

func (f *familyOf[S]) deletion(live *child[S], message string) write {
	return f.write(live, codeChildLeftOver, message, func(ctx context.Context, client *cluster.Client) error {
		return f.delete(ctx, client, live)
	})
}

// replacement puts the old object back if the server rejects the new one, so that a
// mistake in a policy does not leave the Namespace without limits.
func (f *familyOf[S]) replacement(live, wanted *child[S], message string) write {
	return f.write(wanted, codeChildDrift, message, func(ctx context.Context, client *cluster.Client) error {
		if err := f.delete(ctx, client, live); err != nil {
			return err
		}
		err := f.create(ctx, client, wanted)
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			return errors.Join(err, f.create(ctx, client, live))
		}
		return err
	})
}

func (f *familyOf[S]) create(ctx context.Context, client *cluster.Client, like *child[S]) error {
	_, err := cluster.Create(ctx, client, f.In(like.Namespace), f.object(metav1.ObjectMeta{
		Namespace: like.Namespace, Name: like.Name, Labels: like.Labels, Annotations: like.Annotations, OwnerReferences: like.OwnerReferences,
	}, like.Spec))
	return err
}

func (f *familyOf[S]) delete(ctx context.Context, client *cluster.Client, live *child[S]) error {
	return cluster.IgnoreGone(client.Delete(ctx, f.ref(live), live.ResourceVersion))
}
