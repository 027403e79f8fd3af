package policy_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func TestEveryField(t *testing.T) {
	path := write(t, t.TempDir(), "policy.yaml", withRules(
		`name: edge, nodes: [edge-*, pi-1], selector: site=oslo, labels: {tier: gold, role: ""},
		 annotations: {Example.com/Note: "any text, even: this"}, unschedulable: true,
		 taints: ["a=b:NoSchedule", "a:NoExecute", {key: c, effect: PreferNoSchedule}]`,
		`selector: "!spot", unschedulable: no`,
		`nodes: "*", labels: null, annotations: ~, taints: , unschedulable: null`,
	))
	selector := func(text string) labels.Selector {
		parsed, err := labels.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	want := []policy.Policy{{Name: "prod", Source: path, Rules: []*policy.Rule{
		{Policy: "prod", Name: "edge", Nodes: glob.List{"edge-*", "pi-1"}, Selector: selector("site=oslo"), Values: policy.NewValues(nodekey.Values{
			nodekey.Label("tier"):                  "gold",
			nodekey.Label("role"):                  "",
			nodekey.Annotation("Example.com/Note"): "any text, even: this",
			nodekey.Taint("a", "NoSchedule"):       "b",
			nodekey.Taint("a", "NoExecute"):        "",
			nodekey.Taint("c", "PreferNoSchedule"): "",
			nodekey.Cordon:                         nodekey.Cordoned,
		})},
		{Policy: "prod", Name: "#2", Selector: selector("!spot"), Values: policy.NewValues(nodekey.Values{}), Uncordon: true},
		{Policy: "prod", Name: "#3", Nodes: glob.List{"*"}, Values: policy.NewValues(nodekey.Values{})},
	}}}
	if diff := cmp.Diff(want, loadPath(t, path).Policies); diff != "" {
		t.Error(diff)
	}
}

func TestRetiredPolicy(t *testing.T) {
	policies := load(t, header+"rules: []").Policies
	if len(policies) != 1 || policies[0].Name != "prod" || len(policies[0].Rules) != 0 {
		t.Errorf("got %+v, want prod with no rules", policies)
	}
}

func TestScalarsStayAsTyped(t *testing.T) {
	for _, typed := range []string{"010", "1.10", "yes", "true", "True", "2026-01-01", "0x1F", "1e3", "1_000", "12345678901234567890123"} {
		text := withRules(strings.ReplaceAll(`nodes: a, labels: {k: @, @: v}, annotations: {k: @}, taints: {key: k, value: @, effect: NoExecute}`, "@", typed))
		want := nodekey.Values{
			nodekey.Label("k"): typed, nodekey.Label(typed): "v", nodekey.Annotation("k"): typed, nodekey.Taint("k", "NoExecute"): typed,
		}
		if diff := cmp.Diff(want, load(t, text).Policies[0].Rules[0].Values.Map()); diff != "" {
			t.Errorf("%s: %s", typed, diff)
		}
	}
}

func TestInvalidHeader(t *testing.T) {
	wantRefusals(t, []refusal{
		{"a list", "- a", 1, "the document must be a mapping"},
		{"another kind", "apiVersion: v1\ndata: {}\nkind: ConfigMap", 3, `kind must be Policy, not "ConfigMap"`},
		{"no kind", "apiVersion: nodemend.io/v1", 1, "kind is missing"},
		{"no version", "rules: []", 1, "apiVersion is missing"},
		{"another version", "kind: Policy\napiVersion: nodemend.io/v2", 2, "apiVersion must be nodemend.io/v1"},
		{"no name", "kind: Policy\napiVersion: nodemend.io/v1\nrules: []", 1, "metadata.name is missing"},
		{"bad name", strings.Replace(header, "prod", "My Policy", 1), 3, `invalid policy name "My Policy"`},
		{"no rules", header, 1, `write "rules: []"`},
		{"null rules", header + "rules:\n", 4, `write "rules: []"`},
		{"unknown field", header + "rule: []", 4, `unknown field "rule"; did you mean "rules"?`},
		{"two policies of one name", header + "rules: []\n---\n" + header + "rules: []", 6, `duplicate policy name "prod"`},
	})
}

func TestInvalidRule(t *testing.T) {
	var tests []refusal
	for fields, cause := range map[string]string{
		`nodes: a, lables: {}`:                 `unknown field "lables"; did you mean "labels"?`,
		`nodes: a, colour: red`:                `unknown field "colour"; the fields here are name, nodes,`,
		`name: first, nodes: a`:                `duplicate rule name "first", first on line 5`,
		`name: "a\nb", nodes: a`:               "must be one line",
		`labels: {a: b}`:                       `rule "#2" needs nodes, selector or both`,
		`nodes: [], selector: a`:               "nodes is empty",
		`nodes: null, selector: a`:             "nodes is empty",
		`nodes: [[a]]`:                         "an item of nodes must be a string, not a list",
		`nodes: "a-[12]"`:                      "only wildcards are * and ?",
		`nodes: GPU-1`:                         "can match no node",
		`nodes: "gpu-.*"`:                      "can match no node",
		`nodes: a, unschedulable: maybe`:       `must be true or false, not "maybe"`,
		`nodes: a, labels: [a=b]`:              "labels must be a mapping",
		`nodes: a, labels: {a b: c}`:           `invalid label key "a b"`,
		`nodes: a, labels: {a: b c}`:           `label a: invalid value "b c"`,
		`nodes: a, labels: {a: {b: c}}`:        "a must be a string, not a mapping",
		`nodes: a, labels: {a: }`:              `"a" has no value`,
		`nodes: a, annotations: {a: null}`:     `"a" has no value`,
		`nodes: a, annotations: {a/b/c: d}`:    `invalid annotation key "a/b/c"`,
		`nodes: a, taints: a=b`:                "has no effect",
		`nodes: a, taints: "a:NoSchedule-"`:    "ends in -",
		`nodes: a, taints: "a:NoShedule"`:      `invalid effect "NoShedule"; did you mean "NoSchedule"?`,
		`nodes: a, taints: "=b:NoSchedule"`:    `invalid taint key ""`,
		`nodes: a, taints: "a=b=c:NoSchedule"`: `invalid value "b=c"`,
		`nodes: a, taints: {key: a}`:           "effect is missing",

		`nodes: a, taints: {key: a, effect: Never}`:              "must be one of [NoSchedule PreferNoSchedule NoExecute]",
		`nodes: a, taints: ["a=1:NoSchedule", "a=2:noschedule"]`: "duplicate taint a:NoSchedule",

		`selector: ""`:                                             "the selector is empty",
		`selector: " "`:                                            "the selector is empty",
		`selector: null, nodes: a`:                                 "the selector is empty",
		`selector: {}`:                                             "the selector is empty",
		`selector: {matchLabels: {}}`:                              "the selector is empty",
		`selector: "*"`:                                            `write nodes: ["*"]`,
		`selector: "a in b"`:                                       `invalid selector "a in b"`,
		`selector: {matchLabel: {a: b}}`:                           `did you mean "matchLabels"?`,
		`selector: {matchLabels: {a: "b c"}}`:                      `invalid matchLabels entry "a"`,
		`selector: {matchLabels: {a: null}}`:                       `"a" has no value`,
		`selector: {matchExpressions: {key: a, operator: In}}`:     `invalid expression on "a"`,
		`selector: {matchExpressions: {key: a, operator: Equals}}`: `invalid operator "Equals"`,
	} {
		tests = append(tests, refusal{fields, withRules("name: first, nodes: a", fields), 6, cause})
	}
	half := strings.Repeat("x", 128<<10)
	wantRefusals(t, append(tests,
		refusal{"large annotations", withRules("nodes: a, annotations: {a: " + half + ", b: " + half + "}"), 5, "at most 262144"},
		refusal{"the key's own line", header + "rules:\n- nodes: a\n  labels:\n    a: b\n    -c: d\n", 8, "invalid label key"},
	))
}
