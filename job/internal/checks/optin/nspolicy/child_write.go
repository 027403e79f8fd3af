package nspolicy

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

func (k *typedKind[S]) object(metadata metav1.ObjectMeta, spec S) *child[S] {
	return &child[S]{TypeMeta: metav1.TypeMeta{APIVersion: k.APIVersion(), Kind: k.Kind}, ObjectMeta: metadata, Spec: spec}
}

func (k *typedKind[S]) ref(c *child[S]) cluster.Ref {
	return k.Named(c.Namespace, c.Name).WithUID(c.UID)
}

func (k *typedKind[S]) newWrite(c *child[S], code report.Code, message string, send sendFunc) write {
	return write{object: k.ref(c), finding: newFinding(k.ref(c), code, message), desiredDigest: string(code) + check.Digest(c.Spec), send: send}
}

func (k *typedKind[S]) createWrite(wanted *child[S], message string) write {
	return k.newWrite(wanted, codeChildMissing, message, func(ctx context.Context, client *cluster.Client) error {
		return k.create(ctx, client, wanted)
	})
}

func (k *typedKind[S]) updateWrite(wanted *child[S], message string) write {
	return k.newWrite(wanted, codeChildDrift, message, func(ctx context.Context, client *cluster.Client) error {
		_, err := cluster.Update(ctx, client, k.ref(wanted), wanted)
		return err
	})
}

func (k *typedKind[S]) deleteWrite(live *child[S], message string) write {
	return k.newWrite(live, codeChildLeftOver, message, func(ctx context.Context, client *cluster.Client) error {
		return k.delete(ctx, client, live)
	})
}

// replaceWrite deletes and creates the object. It puts the old object back if the server
// rejects the new one, so that a mistake in a policy does not leave the Namespace without limits.
func (k *typedKind[S]) replaceWrite(live, wanted *child[S], message string) write {
	return k.newWrite(wanted, codeChildDrift, message, func(ctx context.Context, client *cluster.Client) error {
		err := k.delete(ctx, client, live)
		if err != nil {
			return err
		}
		err = k.create(ctx, client, wanted)
		if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
			restoreErr := k.create(ctx, client, live)
			return errors.Join(err, restoreErr)
		}
		return err
	})
}

func (k *typedKind[S]) create(ctx context.Context, client *cluster.Client, template *child[S]) error {
	metadata := metav1.ObjectMeta{
		Namespace:       template.Namespace,
		Name:            template.Name,
		Labels:          template.Labels,
		Annotations:     template.Annotations,
		OwnerReferences: template.OwnerReferences,
	}
	_, err := cluster.Create(ctx, client, k.In(template.Namespace), k.object(metadata, template.Spec))
	return err
}

func (k *typedKind[S]) delete(ctx context.Context, client *cluster.Client, live *child[S]) error {
	return cluster.IgnoreGone(client.Delete(ctx, k.ref(live), live.ResourceVersion))
}
