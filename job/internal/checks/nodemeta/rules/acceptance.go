package rules

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

// acceptedFor is how long an acceptance lasts while runs load only other digests.
const acceptedFor = 24 * time.Hour

// lapsedDigests returns those whose acceptance ends when this run loads that one, which may be empty.
// One reading of the clock is enough here: a wrong one costs at most an approval.
func (b *Brake) lapsedDigests(loaded string) map[string]digestRecord {
	all := digestRecords(b.ledger).All()
	lapsed := map[string]digestRecord{}
	for digest, known := range all {
		if !known.Accepted || digest == b.options.Approve {
			continue
		}
		replaced := loaded != "" && loaded != digest || wasReplaced(digest, all, b.stamps)
		lastUsed := slices.MaxFunc([]time.Time{known.At, b.stamps.Digest(digest)}, time.Time.Compare)
		if replaced && b.now.Sub(lastUsed).Abs() > acceptedFor {
			lapsed[digest] = known
		}
	}
	return lapsed
}

// loadDigest takes back the acceptances that have lapsed, and notes that this run has loaded the digest.
func (b *Brake) loadDigest(loaded string) {
	lapsed := b.lapsedDigests(loaded)
	for digest, known := range lapsed {
		_ = digestRecords(b.ledger).Put(digest, digestRecord{At: known.At}) // the run reports a damaged shard
	}
	// If the lapse is not saved, the next run must come to the same conclusion.
	if _, loadedLapsed := lapsed[loaded]; loaded != "" && !loadedLapsed {
		b.stamps.SetDigest(loaded, b.now)
	}
}

// wasReplaced reports whether an earlier run has loaded another digest since this one was last loaded or approved.
func wasReplaced(digest string, all map[string]digestRecord, stamps ledger.Stamps) bool {
	latest, at := stamps.LatestDigest()
	if latest == "" { // the Lease was deleted
		latest = slices.MaxFunc(slices.Sorted(maps.Keys(all)), func(a, b string) int { return all[a].At.Compare(all[b].At) })
		at = all[latest].At
	}
	approvedAhead := stamps.Digest(digest).IsZero() && all[digest].At.After(at)
	return latest != digest && !approvedAhead
}

const digestSection ledger.Section = "digests"

// maxDigests bounds the versions of the policy that the ledger knows.
const maxDigests = 100

// digestRecord is one version of the policy that a run has seen.
type digestRecord struct {
	Accepted bool `json:"accepted"`
	// At is when it was first seen, or last accepted.
	At time.Time `json:"at"`
}

func digestRecords(l *ledger.Ledger) ledger.Table[digestRecord] {
	return ledger.Open[digestRecord](l, digestSection)
}

// recordDigest never takes an acceptance back, and writes only what is new.
func recordDigest(l *ledger.Ledger, digest string, accepted bool, now time.Time) error {
	known, found := digestRecords(l).Get(digest)
	if found && (known.Accepted || !accepted) {
		return nil
	}
	return putDigest(l, digest, accepted, now)
}

// putDigest drops the oldest digests to make room.
func putDigest(l *ledger.Ledger, digest string, accepted bool, now time.Time) error {
	table := digestRecords(l)
	others := table.All()
	delete(others, digest)
	byAge := slices.SortedFunc(maps.Keys(others), func(a, b string) int { return others[a].At.Compare(others[b].At) })
	for _, old := range byAge[:max(0, len(byAge)-maxDigests+1)] {
		table.Delete(old)
	}
	return table.Put(digest, digestRecord{Accepted: accepted, At: now.Truncate(time.Second)})
}

// Approve releases the brake for a digest that a run has seen, or that of the policy at hand.
func Approve(handle check.Handle, digest string) error {
	known := digestRecords(handle.Ledger).Names()
	if handle.Policy != nil && !slices.Contains(known, handle.Policy.Digest()) {
		known = append(known, handle.Policy.Digest())
	}
	if !slices.Contains(known, digest) && handle.Ledger.Readable(digest) {
		return check.BadInput(fmt.Errorf("%w; for a policy that only nodemend plan has seen, add its --policy", check.Unknown("policy digest", digest, known)))
	}
	return putDigest(handle.Ledger, digest, true, handle.Client.Now())
}

// updateAcceptances applies APPROVE, and takes back the acceptances that have lapsed.
func (b *Brake) updateAcceptances() {
	if b.options.Approve != "" {
		_ = recordDigest(b.ledger, b.options.Approve, true, b.now) // the run reports a damaged shard
	}
	b.loadDigest(b.policies.Digest())
}

// isAccepted reports whether the brake has no say over the loaded policy.
func (b *Brake) isAccepted() bool {
	digest := b.policies.Digest()
	known, _ := digestRecords(b.ledger).Get(digest)
	_, lapsed := b.lapsedDigests(digest)[digest]
	return digest == "" || known.Accepted && !lapsed || digest == b.options.Approve
}
