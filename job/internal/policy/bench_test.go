package policy_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

// BenchmarkLoad does what a run does with a policy that has a rule for each of 5,000 nodes.
func BenchmarkLoad(b *testing.B) {
	const nodes, nodesInRack = 5000, 40
	var text strings.Builder
	text.WriteString(header + "rules:\n")
	names := make([]string, nodes)
	for i := range names {
		names[i] = fmt.Sprintf("worker-%05d", i)
		fmt.Fprintf(&text, "  - name: %s\n    nodes: [%[1]s]\n    labels:\n      acme.example/rack: r%03d\n      acme.example/rule: v0001\n",
			names[i], i/nodesInRack)
	}
	path := write(b, b.TempDir(), "policy.yaml", text.String())
	defer debug.SetGCPercent(debug.SetGCPercent(33)) // as in main
	before := liveBytes()
	var set *policy.Set
	b.ReportAllocs()
	for b.Loop() {
		set = loadPath(b, path)
		set.Digest()
		set.Warnings()
		for _, name := range names {
			set.RulesFor(name)
		}
	}
	b.ReportMetric(liveBytes()-before, "kept-B")
	runtime.KeepAlive(set)
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
