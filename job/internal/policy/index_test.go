package policy_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

func TestRulesFor(t *testing.T) {
	set := load(t, withRules(
		"name: glob, nodes: gpu-*",
		"name: named, nodes: [gpu-1, db-1, gpu-1]",
		"name: selected, selector: a=b",
		"name: mixed, nodes: ['gpu-?', gpu-2], selector: a=c",
	))
	for node, want := range map[string][]string{
		"gpu-1":  {"glob", "named exactly", "selected", "mixed"},
		"gpu-2":  {"glob", "selected", "mixed exactly"},
		"gpu-10": {"glob", "selected"},
		"db-1":   {"named exactly", "selected"},
		"web-1":  {"selected"},
	} {
		var got []string
		for _, match := range set.RulesFor(node) {
			name := match.Name
			if match.Exact {
				name += " exactly"
			}
			got = append(got, name)
		}
		if !slices.Equal(got, want) {
			t.Errorf("RulesFor(%s) = %q, want %q", node, got, want)
		}
	}
}

func TestNilSet(t *testing.T) {
	var set *policy.Set
	if digest, matches := set.Digest(), set.RulesFor("a"); digest != "" || matches != nil {
		t.Errorf("got the digest %q and the rules %v, want neither", digest, matches)
	}
}

const fleetSize = 5000

func writeFleet(t testing.TB) string {
	t.Helper()
	var text strings.Builder
	text.WriteString(header + "rules:\n")
	for i := range fleetSize {
		fmt.Fprintf(&text, `- name: node-%[1]d
  nodes: [node-%[1]d]
  labels: {example.com/rack: r%[1]d, example.com/tier: gold, example.com/site: oslo, hardware: big}
  annotations: {example.com/asset: a%[1]d}
  taints: ["example.com/dedicated=edge:NoSchedule"]
`, i)
	}
	return write(t, t.TempDir(), "fleet.yaml", text.String())
}

func TestRuleForEachNodeIsKeptSmall(t *testing.T) {
	// The parsed tree alone takes over 4 KiB for each of these rules.
	const maxBytesPerRule = 2 << 10
	liveBytes := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	path := writeFleet(t)
	before := liveBytes()
	set := loadPath(t, path)
	if perRule := (liveBytes() - before) / fleetSize; perRule > maxBytesPerRule {
		t.Errorf("each rule holds %d bytes, want at most %d", perRule, maxBytesPerRule)
	}
	for i := range fleetSize {
		node := fmt.Sprintf("node-%d", i)
		if got := set.RulesFor(node); len(got) != 1 || got[0].Name != node || !got[0].Exact {
			t.Fatalf("RulesFor(%s) = %v, want its own rule", node, got)
		}
	}
}

// BenchmarkRuleForEachNode does what a run does with the policy.
func BenchmarkRuleForEachNode(b *testing.B) {
	path := writeFleet(b)
	b.ReportAllocs()
	for b.Loop() {
		set := loadPath(b, path)
		set.Digest()
		set.Warnings()
		for i := range fleetSize {
			set.RulesFor(fmt.Sprintf("node-%d", i))
		}
	}
}
