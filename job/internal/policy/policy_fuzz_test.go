package policy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

func FuzzPolicy(f *testing.F) {
	for _, seed := range []string{
		cleanJSON,
		header + "rules: []\nremember: {keepFor: 30d, identity: name, annotations: [a/*]}\n",
		withRules(`name: a, nodes: [a, "b*"], labels: &l {a: b}, annotations: {<<: *l, c: "x\n y"}, taints: ["k=v:NoSchedule"]`),
		withRules(`selector: "a in (b,c),!d", labels: {e: f}, exclusive: [x/*]`, "nodes: [a], unschedulable: true, once: true"),
		header + "rules:\n- nodes: [a]\n  annotations:\n    a: |\n      one\n      two\n---\n" + renamed("other", header) + "rules: []\n",
		`{"a": {"node": "a", "labels": {"b": null}, "taints": ["k:NoExecute"], "unschedulable": true}}`,
		"a: &a\n  <<: *a\n",
	} {
		f.Add(seed)
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		path := write(t, folder, "policy.yaml", text)
		set, err := policy.Load(path)
		if err != nil {
			if located, ok := errors.AsType[*policy.Error](err); !ok || set != nil || located.File != path || located.Line < 0 {
				t.Fatalf("got %#v; want only a *policy.Error that names the file", err)
			}
			return
		}
		if first, again := set.Digest(), loadPath(t, path).Digest(); first != again {
			t.Fatalf("the digest was %s, then %s", first, again)
		}
		for _, loaded := range set.Policies {
			if !slices.ContainsFunc(loaded.Rules, beyondWrite) {
				wantRoundTrip(t, folder, loaded)
			}
		}
	})
}

// beyondWrite includes a rule without keys, which only Metis's file can give.
func beyondWrite(rule *policy.Rule) bool {
	return rule.Selector != nil || rule.Uncordon || len(rule.Exclusive) > 0 || len(rule.Values) == 0
}

func wantRoundTrip(t *testing.T, folder string, want policy.Policy) {
	t.Helper()
	var text strings.Builder
	if err := policy.Write(&text, want); err != nil {
		t.Fatal(err)
	}
	got := loadPath(t, write(t, folder, "written.yaml", text.String()))
	if got.Digest() != (&policy.Set{Policies: []policy.Policy{want}}).Digest() {
		t.Fatalf("the policy changed when it was written as\n%s", &text)
	}
}
