package podip

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

// A view of an owner frees slots, so it must be newer than every eviction:
//
//   - Pods are listed anew for each view, and never while an eviction is under way.
//   - The owner itself is read only in its turn. A view that makes do with an earlier read
//     is marked as outdated. It frees a slot for a Ready replacement, but never because
//     the owner is gone or wants fewer pods.

const (
	// readsAtOnce bounds the replies that are in memory. An owner can take up 1.5 MB.
	readsAtOnce = 10
	// pollTimeout bounds how long a hung read holds up the fixes. A list that serves several owners is larger.
	pollTimeout       = 5 * time.Second
	sharedPollTimeout = 30 * time.Second
)

// observeOwners reads as much of each owner as this pass needs.
func (c *podCheck) observeOwners(ctx context.Context, limiters []*limiter) error {
	owners := slices.DeleteFunc(limiters, func(l *limiter) bool { return !l.needsView() })
	c.allowance.keepOnly(c.needsViewOf)
	views, err := c.readOwners(ctx, owners)
	if err != nil {
		return err
	}
	var paced []*limiter
	for _, l := range owners {
		l.view = views[l]
		l.ofEarlierPass = l.view.outdated
		if l.roll.inProgress() || l.view.ordered || l.sharesLimit {
			paced = append(paced, l)
		}
	}

	lists := podListsFor(paced, views)
	if err := c.allowance.awaitLists(ctx, len(lists)); err != nil {
		return err
	}
	failures := make([]error, len(lists))
	parallel.Each(c.options.BatchSize, lists, func(i int, list podList) { failures[i] = list.show(ctx, c, (*limiter).resume) })
	c.allowance.shareRetries(owners)
	return cmp.Or(failures...)
}

// awaiter is a limiter of this check.
type awaiter interface {
	// awaited are the owners whose replacements may soon be Ready, and let it allow more.
	awaited() []*limiter
}

// sourceOf makes the check the one source of all its limiters.
func sourceOf(a awaiter) check.Source {
	if owners := a.awaited(); len(owners) > 0 {
		return owners[0].check
	}
	return nil
}

// Refresh looks for the replacements that the limiters wait for.
func (c *podCheck) Refresh(ctx context.Context, limiters []check.Limiter) error {
	var owners []*limiter
	seen := map[*limiter]bool{}
	for _, waiting := range limiters {
		for _, l := range waiting.(awaiter).awaited() {
			if !seen[l] {
				seen[l] = true
				owners = append(owners, l)
			}
		}
	}

	readCtx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	views, readErr := c.readOwners(readCtx, owners) // without an owner, its pods still show replacements
	lists := podListsFor(owners, views)
	if err := c.allowance.awaitLists(ctx, len(lists)); err != nil {
		return err
	}
	failures := make([]error, len(lists))
	parallel.Each(c.options.BatchSize, lists, func(i int, list podList) {
		timeout := pollTimeout
		if len(list.owners) > 1 {
			timeout = sharedPollTimeout
		}
		listCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		failures[i] = list.show(listCtx, c, (*limiter).update)
	})
	if err := cmp.Or(readErr, cmp.Or(failures...)); err != nil {
		return fmt.Errorf("cannot see whether replacements are ready: %w", err)
	}
	return nil
}

// readOwners reads those whose turn it is. It returns a view without pods for every owner, even with an error.
func (c *podCheck) readOwners(ctx context.Context, owners []*limiter) (map[*limiter]ownerView, error) {
	owners = inTurn(owners, c.allowance.readAt)
	views := make([]ownerView, len(owners))
	failures := make([]error, len(owners))
	parallel.Each(min(c.options.BatchSize, readsAtOnce), owners, func(i int, l *limiter) {
		views[i], failures[i] = c.readInTurn(ctx, l.roll)
	})
	byOwner := make(map[*limiter]ownerView, len(owners))
	for i, l := range owners {
		byOwner[l] = views[i]
	}
	return byOwner, cmp.Or(failures...)
}

func (c *podCheck) readInTurn(ctx context.Context, r roll) (ownerView, error) {
	if !isWorkload(r.Owner) {
		return ownerView{}, nil
	}
	if !c.allowance.takeRead(r.Owner.UID) {
		return c.allowance.recall(r.Owner.UID), nil
	}
	view, err := c.readOwner(ctx, r)
	if err != nil {
		return c.allowance.recall(r.Owner.UID), err
	}
	c.allowance.remember(r.Owner.UID, view)
	return view, nil
}
