package ledger

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
)

func TestRunsThatNeverFinishShareOneCount(t *testing.T) {
	t.Parallel()
	start := time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)
	lease := &coordinationv1.Lease{}
	take := func(at, want time.Time) {
		t.Helper()
		writeProgress(lease, startingProgress(lease, at))
		if got, _ := progressOn(lease); !got.At.Equal(want) {
			t.Errorf("a run at %s counts from %s, want %s", at, got.At, want)
		}
	}
	take(start, start)
	take(start.Add(time.Minute), start) // the first was killed

	writeProgress(lease, nil)
	take(start.Add(time.Hour), start.Add(time.Hour))
}
