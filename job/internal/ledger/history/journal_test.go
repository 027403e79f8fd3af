package history

import (
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

func TestEachEventOfALongPassHasItsOwnTime(t *testing.T) {
	t.Parallel()
	began := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	l := ledger.Empty("nodemend")
	j := Open(l, ledger.Clock{Now: began, Previous: began.Add(-time.Minute)})
	times := []time.Time{began.Add(3 * time.Second), began.Add(5 * time.Minute)}
	for _, at := range times {
		j.AddAt(at, "n1", Event{Kind: Eviction})
	}
	j.Add("n1", Event{Kind: Rebuild})

	past, _ := Open(l, ledger.Clock{Now: began.Add(6 * time.Minute), Previous: began}).Of("n1")
	for i, want := range times {
		if got := past.Entries[i].At; !got.Equal(want) {
			t.Errorf("eviction %d is at %s, want %s", i, got, want)
		}
	}
}
