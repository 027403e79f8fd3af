package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

const fixSection ledger.Section = "fixes"

// A fix that was made flapLimit times within flapWindow is flapping: something else undoes it.
const (
	flapLimit  = 5
	flapWindow = time.Hour
)

// fixTimes holds when each key of one object was fixed, in Unix seconds, oldest first.
type fixTimes map[string][]int64

// RecentFixes is the fixes of the last hour.
type RecentFixes struct {
	table ledger.Table[fixTimes]
	// oldest is the last second that no longer counts.
	oldest int64
}

// OpenRecentFixes decodes nothing: most runs ask about no object.
func OpenRecentFixes(l *ledger.Ledger, now time.Time) *RecentFixes {
	return &RecentFixes{table: ledger.Open[fixTimes](l, fixSection), oldest: now.Add(-flapWindow).Unix()}
}

func (h *RecentFixes) recent(object string) fixTimes {
	stored, _ := h.table.Get(object)
	keys := fixTimes{}
	for key, times := range stored {
		if times = slices.DeleteFunc(times, func(at int64) bool { return at <= h.oldest }); len(times) > 0 {
			keys[key] = times
		}
	}
	return keys
}

// ExpireRecentFixes drops the records whose fixes are all too old to count.
func ExpireRecentFixes(l *ledger.Ledger, clock ledger.Clock) {
	table := ledger.Open[fixTimes](l, fixSection)
	for _, name := range table.Names() {
		keys, _ := table.Get(name)
		var latest int64
		for _, times := range keys {
			for _, at := range times {
				latest = max(latest, at)
			}
		}
		if clock.Passed(flapWindow, time.Unix(latest, 0)) {
			table.Expire(name)
		}
	}
}

// Record counts a fix that was made.
func (h *RecentFixes) Record(flap FlapKeys, now time.Time) {
	keys := h.recent(flap.Object)
	for _, key := range flap.Keys {
		keys[key] = append(keys[key], now.Unix())
	}
	_ = h.table.Put(flap.Object, keys) // without room for it, flapping is only noticed later
}

// Flapping returns the verdict on a fix of which some key keeps being undone.
func (h *RecentFixes) Flapping(flap FlapKeys) (Verdict, bool) {
	keys := h.recent(flap.Object)
	for _, key := range flap.Keys {
		if times := keys[key]; len(times) >= flapLimit {
			until := time.Unix(times[len(times)-flapLimit], 0).Add(flapWindow).UTC()
			return Manual(report.ReasonContested, fmt.Sprintf(
				"this was fixed %d times in an hour and keeps coming back; find what undoes it, and make the two agree. nodemend tries again at %s",
				flapLimit, until.Format(time.RFC3339))), true
		}
	}
	return Verdict{}, false
}
