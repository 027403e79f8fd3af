package policy_test

import (
	"strings"
	"testing"
)

// Users store approved digests, so a new version must not compute other ones.
func TestDigestIsPinned(t *testing.T) {
	const want = "796e1db5eaeb"
	set := load(t, withRules(`nodes: a, selector: b=c, labels: {d: e}, annotations: {f: g}, taints: "h:NoExecute", unschedulable: false`))
	if got := set.Digest(); got != want {
		t.Errorf("Digest() = %s, want %s", got, want)
	}
}

func TestDigestIgnoresSpelling(t *testing.T) {
	for _, spellings := range [][]string{
		{`nodes: [a, b]`, `nodes: [b, a, a]`, `labels: {}, nodes: [a, b]`, `nodes: [a, b], once: false, exclusive: []`},
		{`nodes: a, exclusive: [a, b]`, `nodes: a, exclusive: [b, a, b]`},
		{`nodes: a, labels: {a: b, c: d}`, `nodes: a, labels: {c: "d", a: b}`},
		{`nodes: a, taints: ["a:NoExecute", "b:NoSchedule"]`, `nodes: a, taints: ["b=:NoSchedule", {key: a, effect: NOEXECUTE}]`},
		{`selector: "a=b,c=d"`, `selector: "c == d, a in (b)"`, `selector: {matchLabels: {c: d, a: b}}`},
		{`selector: "a!=b"`, `selector: {matchExpressions: [{key: a, operator: NotIn, values: b}]}`},
		{`selector: "a in (b,c),!d"`, `selector: {matchExpressions: [{key: d, operator: doesnotexist}, {key: a, operator: In, values: [c, b]}]}`},
	} {
		want := load(t, withRules(spellings[0])).Digest()
		for _, spelling := range spellings[1:] {
			if load(t, withRules(spelling)).Digest() != want {
				t.Errorf("{%s} and {%s} have different digests", spellings[0], spelling)
			}
		}
	}
}

func TestDigestCoversMeaning(t *testing.T) {
	seen := map[string]string{}
	for _, text := range []string{
		header + "rules: []",
		withRules("nodes: a"),
		strings.Replace(withRules("nodes: a"), "prod", "test", 1),
		withRules("nodes: a, name: n"),
		withRules("nodes: b"),
		withRules("nodes: [a, b]"),
		withRules("nodes: a", "nodes: b"),
		withRules("selector: a"),
		withRules("selector: a="),
		withRules("selector: a=b"),
		withRules("selector: a!=b"),
		withRules("nodes: a, labels: {a: b}"),
		withRules("nodes: a, labels: {a: c}"),
		withRules("nodes: a, annotations: {a: b}"),
		withRules(`nodes: a, taints: "a=b:NoSchedule"`),
		withRules(`nodes: a, taints: "a=b:NoExecute"`),
		withRules("nodes: a, unschedulable: true"),
		withRules("nodes: a, unschedulable: false"),
		withRules("nodes: a, once: true"),
		withRules("nodes: a, exclusive: a"),
		withRules("nodes: a, exclusive: [a, b]"),
	} {
		digest := load(t, text).Digest()
		if other, taken := seen[digest]; taken {
			t.Errorf("one digest for\n%s\nand\n%s", other, text)
		}
		seen[digest] = text
	}
}
