package ledger

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/permit"
)

// The pause has a ConfigMap of its own, without the ledger's label: it is written
// without the Lease, and must survive when someone deletes the Lease or the ledger.
const (
	pauseName = "nodemend-pause"
	untilKey  = "until"
)

// PausedUntil returns the end of the pause, or zero if none is in force.
func PausedUntil(ctx context.Context, client *cluster.Client) (time.Time, error) {
	object, err := cluster.Get[corev1.ConfigMap](ctx, client, cluster.ConfigMaps.Named(client.Namespace, pauseName))
	if cluster.IsGone(err) || err == nil && object.Data[untilKey] == "" {
		return time.Time{}, nil
	}
	if err != nil {
		return time.Time{}, err
	}
	until, err := time.Parse(time.RFC3339, object.Data[untilKey])
	if err != nil {
		return time.Time{}, &DamageError{fmt.Sprintf("ConfigMap %s/%s: %s is %.40q, not a time, so nothing is fixed; run nodemend pause or nodemend resume",
			client.Namespace, pauseName, untilKey, object.Data[untilKey])}
	}
	if !until.After(client.Now()) {
		return time.Time{}, nil
	}
	return until, nil
}

// Pause stops fixes for a time from now, and returns its end. A length of zero ends the pause.
func Pause(ctx context.Context, client *cluster.Client, length time.Duration) (until time.Time, err error) {
	ctx = permit.Grant(ctx, func() error { return nil })
	ref := cluster.ConfigMaps.Named(client.Namespace, pauseName)
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultRetry, raced, func() error {
		object, err := cluster.Get[corev1.ConfigMap](ctx, client, ref)
		var data map[string]string
		if length > 0 {
			until = client.Now().Add(length + time.Second - 1).Truncate(time.Second)
			data = map[string]string{untilKey: until.Format(time.RFC3339)}
		}
		switch {
		case err == nil:
			object.Data = data
			_, err = cluster.Update(ctx, client, ref, object)
		case cluster.IsGone(err):
			// Resuming creates it too, which fails in a mistyped namespace instead of seeming to work.
			_, err = cluster.Create(ctx, client, cluster.ConfigMaps.In(client.Namespace), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: pauseName}, Data: data})
		}
		return err
	})
	return until, err
}
