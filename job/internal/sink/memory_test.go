//go:build !race

// Under the race detector, sync.Pool drops buffers at random, which adds garbage.

package sink

import (
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"testing"
)

// It is not parallel, since it counts the allocations of the whole process.
func TestTellingAllSinksOfManyFindingsTakesLittleMemory(t *testing.T) {
	s := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	t.Cleanup(s.Close)
	news := manyFindings(15_000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	send(t, allSinks(t, s.URL), news)
	runtime.ReadMemStats(&after)
	allocated := (after.TotalAlloc - before.TotalAlloc) >> 20
	t.Logf("%d MiB", allocated)
	if allocated > 32 {
		t.Error("want at most 32 MiB, garbage included")
	}
}
