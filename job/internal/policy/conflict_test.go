package policy_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func TestWhichTargetsMustConflict(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"nodes: [a, b]", "nodes: [b, a]"}:                     true,
		{"nodes: a, selector: x", "nodes: a"}:                  true,
		{`nodes: "a-*"`, `nodes: "a-*"`}:                       true,
		{`nodes: "a?-*"`, `nodes: "ab-*-c"`}:                   true,
		{`nodes: "*-a"`, `nodes: "b*-a"`}:                      true,
		{`nodes: "*"`, "selector: x=y"}:                        true,
		{`selector: "x in (y,z)"`, `selector: "x=z,w"`}:        true,
		{`selector: "x!=y"`, `nodes: "a*", selector: "x=z"`}:   true,
		{"nodes: a", "nodes: b"}:                               false,
		{"nodes: a", `nodes: "*"`}:                             false,
		{`nodes: "a*"`, `nodes: "*b"`}:                         false,
		{`nodes: "a*"`, "selector: x"}:                         false,
		{"selector: x=y", "selector: x=z"}:                     false,
		{"nodes: a, selector: x=y", "nodes: a, selector: w=z"}: false,
	} {
		for _, order := range [][2]string{pair, {pair[1], pair[0]}} {
			possible, err := load(t, withRules(order[0]+", labels: {k: one, same: v}", order[1]+", labels: {k: two, same: v}")).Conflicts()
			if got := len(policy.SplitErrors(err)); (got == 1) != want || got > 1 || len(possible) > 0 {
				t.Errorf("%q: got %v and %v, want one conflict: %v", order, err, possible, want)
			}
		}
	}
}

func TestWhatConflicts(t *testing.T) {
	t.Parallel()
	const one, two, address = `nodes: "a*", labels: {k: one}`, `nodes: "a*", labels: {k: two}`, "annotations: {k3s.io/internal-ip: 10.0.0."
	for _, tt := range []struct {
		text              string
		certain, possible int
	}{
		{withRules("nodes: a, unschedulable: true", "nodes: a, unschedulable: false"), 1, 0},
		{withRules(`nodes: a, taints: "k=a:NoSchedule"`, `nodes: a, taints: "k=b:NoExecute"`), 0, 0},
		{withRules(one) + "---\n" + renamed("other", withRules(two)), 1, 0},
		{withRules(one, two, "nodes: a1, labels: {k: one}"), 0, 1},
		{withRules(one, two, "nodes: b1, labels: {k: one}"), 1, 0},
		{withRules("nodes: a, "+address+"1}") + "---\na: {" + address + "2}}", 0, 0},
	} {
		possible, err := load(t, tt.text).Conflicts()
		if len(policy.SplitErrors(err)) != tt.certain || len(possible) != tt.possible {
			t.Errorf("got %v and %v, want %d certain and %d possible in\n%s", err, possible, tt.certain, tt.possible, tt.text)
		}
	}
}

func TestConflictingGlobsShareEveryNameOfOne(t *testing.T) {
	t.Parallel()
	names := []string{""}
	for i := 0; len(names[i]) < 6; i++ {
		names = append(names, names[i]+"a", names[i]+"b", names[i]+"c")
	}
	covers := func(wide, narrow string) bool {
		for _, name := range names[1:] {
			if glob.Pattern(narrow).Match(name) && !glob.Pattern(wide).Match(name) {
				return false
			}
		}
		return true
	}
	random := rand.New(rand.NewPCG(1, 2))
	pattern := func() string {
		return string([]byte{"ab*?"[random.IntN(4)], "*?"[random.IntN(2)], "ab*?"[random.IntN(4)]})
	}
	found := 0
	for range 200 {
		a, b := pattern(), pattern()
		_, err := load(t, withRules(fmt.Sprintf("nodes: %q, labels: {k: a}", a), fmt.Sprintf("nodes: %q, labels: {k: b}", b))).Conflicts()
		if err == nil {
			continue
		}
		found++
		if !covers(a, b) && !covers(b, a) {
			t.Errorf("neither of %s and %s covers the other: %v", a, b, err)
		}
	}
	if found == 0 {
		t.Error("no pair conflicted")
	}
}

func BenchmarkConflictsIn5000Rules(b *testing.B) {
	for _, target := range []string{"nodes: n-%d", `nodes: "n-%d-*"`, `nodes: "*-%d"`, `nodes: "*-%d-*"`, `selector: "env=prod,rack=%d"`} {
		b.Run(target, func(b *testing.B) {
			rules := make([]string, 5000)
			for i := range rules {
				rules[i] = fmt.Sprintf(target+", labels: {a: v%[1]d, b: v%[1]d}", i)
			}
			set := load(b, withRules(rules...))
			for b.Loop() {
				if _, err := set.Conflicts(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
