package podip

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/parallel"
)

// The limits on a run's requests about owners, which docs/pods.md states.
const (
	// firstReads is how many owners a run reads once without waiting for their turn.
	firstReads = 1000

	readsPerSecond, readBurst    = 5, 30
	listsPerSecond, listBurst    = 20, 20
	retriesPerSecond, retryBurst = 1, 50
)

// allowance keeps a run's requests from growing with the number of owners. All passes share one.
//
// Invariants:
//   - Every request about an owner draws on it, except those that belong to one eviction.
//   - When it cannot serve all owners, it serves those that have waited longest.
type allowance struct {
	clock parallel.Clock
	// reads are of owners, lists of their pods, and retries are evictions that follow a refusal.
	reads, lists, retries *rate.Limiter
	firstReadsLeft        int
	retriedAt             map[types.UID]time.Time

	// mu guards the rest, since several owners are read at once.
	mu    sync.Mutex
	known map[types.UID]knownOwner
}

// knownOwner is the latest read of an owner. Its view has no pods.
type knownOwner struct {
	view   ownerView
	readAt time.Time
}

func newAllowance(clock parallel.Clock) *allowance {
	return &allowance{
		clock:          clock,
		reads:          rate.NewLimiter(readsPerSecond, readBurst),
		lists:          rate.NewLimiter(listsPerSecond, listBurst),
		retries:        rate.NewLimiter(retriesPerSecond, retryBurst),
		firstReadsLeft: firstReads,
		retriedAt:      map[types.UID]time.Time{},
		known:          map[types.UID]knownOwner{},
	}
}

// inTurn sorts owners by when they were last served. Chance breaks ties, or
// the same owners would come last in every run, and might never be served.
func inTurn(owners []*limiter, servedAt func(types.UID) time.Time) []*limiter {
	ordered := slices.Clone(owners)
	rand.Shuffle(len(ordered), func(i, j int) { ordered[i], ordered[j] = ordered[j], ordered[i] })
	slices.SortStableFunc(ordered, func(a, b *limiter) int { return servedAt(a.roll.Owner.UID).Compare(servedAt(b.roll.Owner.UID)) })
	return ordered
}

func (a *allowance) readAt(owner types.UID) time.Time { return a.known[owner].readAt }

// takeRead reports whether the owner may be read now.
func (a *allowance) takeRead(owner types.UID) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, known := a.known[owner]; !known && a.firstReadsLeft > 0 {
		a.firstReadsLeft--
		return true
	}
	return a.reads.AllowN(a.clock.Now(), 1)
}

func (a *allowance) remember(owner types.UID, view ownerView) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.known[owner] = knownOwner{view: view, readAt: a.clock.Now()}
}

// recall returns what the run knows of an owner that it has not just read.
func (a *allowance) recall(owner types.UID) ownerView {
	a.mu.Lock()
	defer a.mu.Unlock()
	last, known := a.known[owner]
	view := last.view
	view.outdated = true
	view.unread = !known
	return view
}

// keepOnly forgets the owners that a pass no longer needs.
func (a *allowance) keepOnly(needed func(types.UID) bool) {
	maps.DeleteFunc(a.known, func(owner types.UID, _ knownOwner) bool { return !needed(owner) })
	maps.DeleteFunc(a.retriedAt, func(owner types.UID, _ time.Time) bool { return !needed(owner) })
}

// awaitLists waits until that many lists may be made, which is at most maxLists.
func (a *allowance) awaitLists(ctx context.Context, count int) error {
	now := a.clock.Now()
	if delay := a.lists.ReserveN(now, count).DelayFrom(now); delay > 0 && !a.clock.Sleep(ctx, delay) {
		return ctx.Err()
	}
	return nil
}

// takeRetry reports whether an eviction may be tried although the owner's last one was refused.
func (a *allowance) takeRetry(owner types.UID) bool {
	if !a.retries.AllowN(a.clock.Now(), 1) {
		return false
	}
	a.retriedAt[owner] = a.clock.Now()
	return true
}

// shareRetries holds back the owners whose evictions were being refused, and whose turn it is not.
// One that has just had a slot released needs no turn: its budget has new room.
func (a *allowance) shareRetries(owners []*limiter) {
	for _, l := range inTurn(owners, func(owner types.UID) time.Time { return a.retriedAt[owner] }) {
		isRefused := len(l.staleOn) > 0 && !l.view.unread && !l.roll.RefusedSince.IsZero() && l.pdb.lastRelease.IsZero()
		if isRefused && !a.takeRetry(l.roll.Owner.UID) {
			l.pdb = l.pdb.withoutTurn(l.expectsRelease())
		}
	}
}
