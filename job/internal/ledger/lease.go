package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

const (
	leaseName = "nodemend"
	// leaseDuration is how long a killed holder keeps others out.
	leaseDuration = 40 * time.Second
	// trustFor is how long after a renewal a holder may start a write. What is left
	// of leaseDuration covers that write's timeout and the error of the clocks.
	trustFor      = 24 * time.Second
	renewInterval = 8 * time.Second
	retryInterval = 250 * time.Millisecond
	// windUpTime is how long past its deadline a holder has to release the Lease itself. It is more than session.CleanUpTime.
	windUpTime   = 6 * time.Second
	letGoTimeout = 3 * time.Second
)

// ErrLeaseLost ends a run's writes.
var ErrLeaseLost = errors.New("the Lease was lost, so this run stopped writing")

// HeldError says that another run holds the Lease.
type HeldError struct {
	Holder string
	// Progress is zero if the holder took the Lease at the same moment.
	Progress Progress
}

func (e *HeldError) Error() string { return "another run holds the Lease: " + e.Holder }

// Lease is held by the one run that may write. client-go's leader election is
// made for daemons: it cannot give up waiting, and compares local clocks.
type Lease struct {
	client   *cluster.Client
	identity string

	mu     sync.Mutex // guards object, and orders its updates
	object *coordinationv1.Lease

	trustedUntil atomic.Pointer[time.Time] // nil once lost
	progress     atomic.Pointer[Progress]  // nil once the work is over
	stopRenewing func()
}

// Acquire takes the Lease, waiting for another holder for at most wait, or until ctx ends.
// ctx is that of the whole work: soon after it ends the Lease goes, whatever the holder is doing.
func Acquire(ctx context.Context, client *cluster.Client, wait time.Duration) (*Lease, error) {
	host, _ := os.Hostname() // only a courtesy to whoever finds the Lease held
	l := &Lease{client: client, identity: host + "_" + rand.Text()[:10]}
	giveUp := client.Clock.Now().Add(wait)
	var held *HeldError
	for {
		switch err := l.tryAcquire(ctx); {
		case err == nil:
			l.keepRenewing(ctx)
			return l, nil
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			held = &HeldError{Holder: "one that started at the same moment"}
		case errors.As(err, &held), held != nil && ctx.Err() != nil:
		default:
			return nil, err
		}
		if client.Clock.Now().After(giveUp) || !client.Clock.Sleep(ctx, retryInterval) {
			return nil, held
		}
	}
}

func leaseRef(client *cluster.Client) cluster.Ref {
	return cluster.Leases.Named(client.Namespace, leaseName)
}

func holderOf(lease *coordinationv1.Lease) string { return ptr.Deref(lease.Spec.HolderIdentity, "") }

func isHeld(lease *coordinationv1.Lease, now time.Time) bool {
	if holderOf(lease) == "" || lease.Spec.RenewTime == nil {
		return false
	}
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	// A renewal far in the future was stamped by a wrong clock, and must not keep everyone out.
	return now.Sub(lease.Spec.RenewTime.Time).Abs() < duration
}

// readFreeLease returns a Lease that is yet to be created if there is none, and a [HeldError] if it is held.
func readFreeLease(ctx context.Context, client *cluster.Client) (*coordinationv1.Lease, error) {
	lease, err := cluster.Get[coordinationv1.Lease](ctx, client, leaseRef(client))
	switch {
	case cluster.IsGone(err):
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: leaseName}}, nil
	case err != nil:
		return nil, err
	case isHeld(lease, client.Now()):
		progress, _ := progressOn(lease)
		return nil, &HeldError{Holder: holderOf(lease), Progress: progress}
	}
	return lease, nil
}

// storeLease fails if someone else has written the Lease since it was read.
func storeLease(ctx context.Context, client *cluster.Client, lease *coordinationv1.Lease) (*coordinationv1.Lease, error) {
	if lease.ResourceVersion == "" {
		return cluster.Create(ctx, client, cluster.Leases.In(client.Namespace), lease)
	}
	return cluster.Update(ctx, client, leaseRef(client), lease)
}

func (l *Lease) tryAcquire(ctx context.Context) error {
	lease, err := readFreeLease(ctx, l.client)
	if err != nil {
		return err
	}
	l.progress.Store(startingProgress(lease, l.client.Now()))
	lease.Spec = coordinationv1.LeaseSpec{
		HolderIdentity:       &l.identity,
		LeaseDurationSeconds: new(int32(leaseDuration.Seconds())),
		AcquireTime:          new(metav1.NewMicroTime(l.client.Now())),
	}

	// A signal must not cut this write short, or the Lease could be held with nobody to release it.
	writeCtx, cancel := parallel.Outlive(ctx, time.Second)
	defer cancel()
	err = l.write(writeCtx, lease)
	if cluster.IsGone(err) && lease.ResourceVersion == "" {
		return fmt.Errorf("%w; create that namespace, or name another in NODEMEND_NAMESPACE", err)
	}
	if err != nil && !cluster.WasRefused(err) {
		if l.reread(writeCtx) == nil { // only the reply was lost
			return l.write(writeCtx, l.object.DeepCopy())
		}
	}
	return err
}

// write stores the Lease with a new renewal time.
func (l *Lease) write(ctx context.Context, lease *coordinationv1.Lease) (err error) {
	ctx = cluster.PermitWrites(ctx, func() error { return nil })
	trustedUntil := time.Now().Add(trustFor)
	lease.Spec.RenewTime = new(metav1.NewMicroTime(l.client.Now()))
	writeProgress(lease, l.progress.Load())
	lease, err = storeLease(ctx, l.client, lease)
	if err == nil {
		l.object = lease
		l.trustedUntil.Store(&trustedUntil)
	}
	return err
}

// read returns the Lease if it is still ours.
func (l *Lease) read(ctx context.Context) (*coordinationv1.Lease, error) {
	lease, err := cluster.Get[coordinationv1.Lease](ctx, l.client, leaseRef(l.client))
	if cluster.IsGone(err) || err == nil && holderOf(lease) != l.identity {
		l.trustedUntil.Store(nil)
		return nil, ErrLeaseLost
	}
	return lease, err
}

func (l *Lease) reread(ctx context.Context) error {
	lease, err := l.read(ctx)
	if err == nil {
		l.object = lease
	}
	return err
}

// update edits the Lease if it is still ours. After a failure it reads the Lease and
// tries once more: someone may have annotated it, or an earlier reply was lost.
func (l *Lease) update(ctx context.Context, edit func(*coordinationv1.Lease)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	attempt := func() error {
		lease := l.object.DeepCopy()
		edit(lease)
		return l.write(ctx, lease)
	}
	if l.trustedUntil.Load() == nil {
		return ErrLeaseLost
	}
	if attempt() == nil {
		return nil
	}
	if err := l.reread(ctx); err != nil {
		return err
	}
	return attempt()
}

// keepRenewing renews until the work ends. What is then left of trustFor covers the writes that wind a run up.
func (l *Lease) keepRenewing(work context.Context) {
	renewing, stopRenewing := context.WithCancel(work)
	unreleased, released := context.WithCancel(context.WithoutCancel(work))
	var renewer sync.WaitGroup
	renewer.Go(func() {
		for parallel.Sleep(renewing, renewInterval) {
			// Held starts to fail if no renewal succeeds in time.
			_ = parallel.Catch(func() error { return l.update(renewing, func(*coordinationv1.Lease) {}) })
		}
		if parallel.Sleep(unreleased, windUpTime) {
			// If this fails too, the Lease expires.
			_ = parallel.Catch(func() error { return l.letGo(context.WithoutCancel(work)) })
		}
	})
	l.stopRenewing = func() { released(); stopRenewing(); renewer.Wait() }
}

// letGo frees the Lease of a holder that hangs. If that wakes, it finds the Lease lost, and writes nothing.
func (l *Lease) letGo(ctx context.Context) error {
	l.trustedUntil.Store(nil)
	ctx, cancel := context.WithTimeout(ctx, letGoTimeout)
	defer cancel()
	lease, err := l.read(ctx)
	if err != nil {
		return err
	}
	lease.Spec.HolderIdentity = nil
	_, err = storeLease(cluster.PermitWrites(ctx, func() error { return nil }), l.client, lease)
	return err
}

// Held returns [ErrLeaseLost] once the Lease is lost, or has gone unrenewed for too long.
func (l *Lease) Held() error {
	if until := l.trustedUntil.Load(); until == nil || time.Now().After(*until) {
		return ErrLeaseLost
	}
	return nil
}

// Confirm asks the server whether the Lease is still ours, as a run does before each batch of fixes.
func (l *Lease) Confirm(ctx context.Context) error {
	l.noteBatch()
	if _, err := l.read(ctx); err != nil {
		return err
	}
	return l.Held()
}

// Notes returns what earlier runs have noted.
func (l *Lease) Notes() *Notes {
	l.mu.Lock()
	defer l.mu.Unlock()
	return notesOn(l.object)
}

// WrittenAt is when the API server last stored the Lease, by the clock that also sets each
// object's creationTimestamp. The Date of a reply can be a proxy's. It is zero if unknown.
func (l *Lease) WrittenAt() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, entry := range l.object.ManagedFields {
		if entry.Manager == cluster.Manager && entry.Time != nil {
			return entry.Time.UTC()
		}
	}
	return time.Time{}
}

// SaveNotes stores the notes, and keeps the Lease.
func (l *Lease) SaveNotes(ctx context.Context, notes *Notes) error {
	notes.Stamps.tidy(l.Notes().Stamps, l.client.Now())
	return l.update(ctx, notes.writeTo)
}

// Release stores the notes, and lets the next run in at once.
func (l *Lease) Release(ctx context.Context, notes *Notes) error {
	l.stopRenewing()
	l.progress.Store(nil)
	defer l.trustedUntil.Store(nil)
	notes.Stamps.tidy(l.Notes().Stamps, l.client.Now())
	err := l.update(ctx, func(lease *coordinationv1.Lease) {
		lease.Spec.HolderIdentity = nil
		notes.writeTo(lease)
	})
	if errors.Is(err, ErrLeaseLost) {
		return nil
	}
	return err
}
