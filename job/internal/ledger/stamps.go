package ledger

import (
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// recentFor is how long a stamp counts as current. Older stamps are dropped in time.
	recentFor     = time.Hour
	keepStampsFor = 30 * 24 * time.Hour

	// runStamp is the last run's reading of the clock, by which the other stamps are judged too.
	runStamp = "run"
	// digestStamp is followed by a policy digest. Only the digest that was loaded last has a latestDigestStamp.
	digestStamp       = "digest/"
	latestDigestStamp = "latest-digest/"
)

// Stamps holds times by name.
type Stamps map[string]time.Time

// Clock pairs a reading with that of the last run.
func (s Stamps) Clock(now time.Time) Clock { return Clock{Now: now, Previous: s[runStamp]} }

// RecentWith returns what follows the prefix in each name that was stamped in the last hour.
func (s Stamps) RecentWith(prefix string, now time.Time) (names []string) {
	clock := s.Clock(now)
	for name, at := range s {
		if rest, matches := strings.CutPrefix(name, prefix); matches && !clock.lapsed(recentFor, at) {
			names = append(names, rest)
		}
	}
	slices.Sort(names)
	return names
}

// RenewRecent keeps the installed job's current stamps from lapsing.
func (s Stamps) RenewRecent(now time.Time) {
	for _, name := range s.RecentWith("", now) {
		if name != runStamp && !strings.HasPrefix(name, byHandPrefix) {
			s[name] = now
		}
	}
}

// SetDigest notes that a run has loaded a version of the policy.
func (s Stamps) SetDigest(digest string, at time.Time) {
	maps.DeleteFunc(s, func(name string, _ time.Time) bool { return strings.HasPrefix(name, latestDigestStamp) })
	s[latestDigestStamp+digest] = at
	s[digestStamp+digest] = at
}

// Digest returns when a run last loaded the digest, or zero.
func (s Stamps) Digest(digest string) time.Time { return s[digestStamp+digest] }

// LatestDigest returns the digest that was loaded last, if one is known.
func (s Stamps) LatestDigest() (digest string, at time.Time) {
	for name, at := range s {
		if digest, matches := strings.CutPrefix(name, latestDigestStamp); matches {
			return digest, at
		}
	}
	return "", time.Time{}
}

// tidy prepares the stamps to take the place of the stored ones. A clock that is behind must
// not make a new stamp look old, and one that was ahead must not keep a stamp current for weeks.
func (s Stamps) tidy(stored Stamps, now time.Time) {
	clock := stored.Clock(now)
	for name, at := range s {
		switch {
		case name == runStamp:
		case !at.Equal(stored[name]), at.After(clock.Stamp()):
			s[name] = clock.Stamp()
		case clock.Passed(keepStampsFor, at) && !strings.HasPrefix(name, latestDigestStamp):
			delete(s, name)
		}
	}
}
