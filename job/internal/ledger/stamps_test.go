package ledger

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/nodemend/nodemend/report"
)

func TestAStampIsJudgedByTwoReadings(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	start := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	in1970 := time.Unix(0, 0).Sub(start)
	type run struct {
		at                 time.Duration
		stamps, seesRecent bool
	}
	for name, runs := range map[string][]run{
		"a run far ahead drops nothing":      {{0, true, true}, {40 * day, false, true}, {time.Minute, false, true}, {2 * time.Minute, false, true}},
		"a stamp of 1970 is not old":         {{0, true, true}, {in1970, true, true}, {time.Minute, false, true}, {2 * time.Minute, false, true}},
		"a believable reading is enough":     {{0, true, true}, {2 * time.Hour, false, false}},
		"a long jump needs a second one":     {{0, true, true}, {40 * day, false, true}, {40 * day, false, false}},
		"a stamp from far ahead lapses soon": {{40 * day, true, true}, {0, false, true}, {0, false, true}, {2 * time.Hour, false, false}},
	} {
		lease := &coordinationv1.Lease{}
		for i, r := range runs {
			notes, now := notesOn(lease), start.Add(r.at)
			if r.stamps {
				notes.Stamps["policy/p"] = now
			}
			if recent := len(notes.Stamps.RecentWith("policy/", now)) > 0; recent != r.seesRecent {
				t.Errorf("%s: run %d sees it as recent: %v", name, i, recent)
			}
			notes.Record(report.Summary{}, now)
			notes.Stamps.tidy(notesOn(lease).Stamps, now)
			notes.writeTo(lease)
		}
	}
}

func TestALastRunWithoutAStampGetsOne(t *testing.T) {
	t.Parallel()
	lease := &coordinationv1.Lease{}
	lease.Annotations = map[string]string{notesAnnotation: `{"lastRun": {"at": "2026-06-01T00:00:00Z", "policyDigest": "new"},
		"stamps": {"check/pod-ip": "2026-06-01T00:00:00Z"}}`}
	stamps := notesOn(lease).Stamps
	digest, at := stamps.LatestDigest()
	if digest != "new" || at.Month() != time.June || !stamps.Clock(time.Now()).Previous.Equal(at) {
		t.Errorf("got %v", stamps)
	}
}
