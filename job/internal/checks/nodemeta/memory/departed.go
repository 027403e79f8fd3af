package memory

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

// maxDeparted bounds the ledger under an autoscaler that replaces thousands of nodes a day.
const maxDeparted = 5000

// maxDepartedBytes gives departed nodes the memory that living ones leave, since every run holds the whole ledger.
func maxDepartedBytes(living int) int { return max(2<<20, 16<<20-living*(3<<10)) }

type departure struct {
	name string
	at   time.Time
}

func isAbsentFrom(nodes cluster.NodeList) func(name string) bool {
	return func(name string) bool { return nodes.Find(name) == nil }
}

// recordDepartures marks the records of nodes that are gone, and drops those that are no use any more.
func recordDepartures(records ledger.Table[Record], nodes cluster.NodeList, keepFor time.Duration, clock ledger.Clock) {
	var departures []departure
	for _, name := range records.NamesWhere(isAbsentFrom(nodes)) {
		r, _ := records.Get(name)
		// A clock that was never set may have stood in 1970 for several runs.
		untimed := r.GoneAt.Year() <= 1970
		if untimed {
			r.GoneAt = clock.Stamp()
		}
		nothingToRestore := r.isEmpty() && len(r.Former) == 0
		if nothingToRestore || clock.Passed(keepFor, r.GoneAt) {
			records.Delete(name)
			continue
		}
		if untimed {
			r.Once = nil
			r.Intent = nil
			_ = records.Put(name, r) // if it does not fit, the record stays as it was
		}
		departures = append(departures, departure{name, r.GoneAt})
	}
	dropOldestDepartures(records, departures, maxDepartedBytes(len(nodes)))
}

func dropOldestDepartures(records ledger.Table[Record], departures []departure, maxBytes int) {
	slices.SortFunc(departures, func(a, b departure) int { return cmp.Or(b.at.Compare(a.at), cmp.Compare(a.name, b.name)) })
	bytes := 0
	for newer, d := range departures {
		bytes += records.Bytes(d.name)
		if newer >= maxDeparted || bytes > maxBytes {
			records.Delete(d.name)
		}
	}
}
