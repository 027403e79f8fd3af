package nodemeta

import (
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

// acceptedFor is how long an acceptance lasts while runs load only other digests.
const acceptedFor = 24 * time.Hour

// lapsedDigests returns those whose acceptance ends when this run loads that one, which may be empty.
// One reading of the clock is enough here: a wrong one costs at most an approval.
func (c *metadataCheck) lapsedDigests(loaded string) map[string]digestRecord {
	all := digestRecords(c.ledger).All()
	lapsed := map[string]digestRecord{}
	for digest, known := range all {
		if !known.Accepted || digest == c.options.Approve {
			continue
		}
		replaced := loaded != "" && loaded != digest || wasReplaced(digest, all, c.stamps)
		lastUsed := slices.MaxFunc([]time.Time{known.At, c.stamps.Digest(digest)}, time.Time.Compare)
		if replaced && c.now.Sub(lastUsed).Abs() > acceptedFor {
			lapsed[digest] = known
		}
	}
	return lapsed
}

// loadDigest takes back the acceptances that have lapsed, and notes that this run has loaded the digest.
func (c *metadataCheck) loadDigest(loaded string) {
	lapsed := c.lapsedDigests(loaded)
	for digest, known := range lapsed {
		_ = digestRecords(c.ledger).Put(digest, digestRecord{At: known.At}) // the run reports a damaged shard
	}
	// If the lapse is not saved, the next run must come to the same conclusion.
	if _, loadedLapsed := lapsed[loaded]; loaded != "" && !loadedLapsed {
		c.stamps.SetDigest(loaded, c.now)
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
