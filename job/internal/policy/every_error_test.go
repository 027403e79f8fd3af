package policy_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

type files map[string]string

func (f files) save(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range f {
		write(t, folder, name, text)
	}
	return folder
}

// wantErrors takes the start of each error, without the folder.
func wantErrors(t *testing.T, err error, folder string, want ...string) {
	t.Helper()
	got := policy.SplitErrors(err)
	if len(got) != len(want) {
		t.Fatalf("got %d errors, want %q:\n%v", len(got), want, err)
	}
	for i, one := range got {
		_, located := errors.AsType[*policy.Error](one)
		if text := strings.ReplaceAll(one.Error(), folder+string(filepath.Separator), ""); !located || !strings.HasPrefix(text, want[i]) {
			t.Errorf("got  %s\nwant %s...", text, want[i])
		}
	}
}

func TestEveryErrorAndNoFollowOn(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		files files
		want  []string
	}{
		"fields of a rule": {
			files{"a.yaml": withRules(`nodes: [A, B], lables: {}, labels: {a: b c, d: ~}, taints: [{effect: x}], once: 2`)},
			[]string{"a.yaml:5: unknown", `a.yaml:5: nodes: "A"`, `a.yaml:5: nodes: "B"`, "a.yaml:5: label a", `a.yaml:5: "d"`,
				"a.yaml:5: key is missing", "a.yaml:5: invalid effect", "a.yaml:5: once"},
		},
		"rules, documents and files": {
			files{"a.yaml": withRules("nodes: A", "nodes: B") + "---\n" + renamed("b", header), "b.yaml": "a: [", "c.json": `{"n": {"labels": 1, "taints": "t"}}`},
			[]string{"a.yaml:5", "a.yaml:6", "a.yaml:8: rules is missing", "b.yaml:1: invalid YAML", "c.json:1: labels", "c.json:1: taint"},
		},
		"a repeated key hides nothing": {files{"a.yaml": withRules("nodes: a, nodes: b, once: 2")}, []string{"a.yaml:5: duplicate key", "a.yaml:5: once"}},
		"a mistyped field is not also missing": {
			files{"a.yaml": withRules("node: a"), "b.yaml": renamed("b", header) + "rulez: []"}, []string{"a.yaml:5: unknown", "b.yaml:4: unknown"},
		},
		"half a target": {
			files{"a.yaml": withRules("nodes: A, selector: a, labels: {node-role.kubernetes.io/master: x}", "nodes: b, selecter: c, labels: {d: e}", "nodes: b, labels: {d: f}")},
			[]string{"a.yaml:5: nodes", "a.yaml:6: unknown"},
		},
		"a mistyped preset": {files{"a.yaml": withWorkloads("preset: cillium", "name: a, selector: a, after: cilium")}, []string{"a.yaml:5: invalid preset"}},
		"workloads": {
			files{"a.yaml": withWorkloads("preset: cilium, action: x, restart: y", "name: a, selector: a, after: [cilium, b, a]", "preset: cilium")},
			[]string{"a.yaml:5: invalid action", "a.yaml:5: invalid restart", "a.yaml:7: duplicate workload", `a.yaml:6: workload "a" is after "b"`, "a.yaml:6: after leads"},
		},
		"a copied file":    {files{"a.yaml": withWorkloads("preset: cilium"), "b.yaml": withWorkloads("preset: cilium")}, []string{"b.yaml:1: duplicate policy"}},
		"no policy at all": {files{"a.yaml": "replicas: 1\nimage: a"}, []string{"a.yaml:1: unknown"}},
		"a flap and a conflict beside a mistake": {
			files{"a.yaml": withRules("selector: a, labels: {a: b}, once: 2", "nodes: n, labels: {c: d}", "nodes: n, labels: {c: e}")},
			[]string{"a.yaml:5: once", `a.yaml:5: rule "#1" selects`, "a.yaml:7: rules conflict"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := tt.files.save(t)
			_, err := policy.Load(folder)
			wantErrors(t, err, folder, tt.want...)
		})
	}
}

func TestErrorsAreBounded(t *testing.T) {
	t.Parallel()
	_, err := policy.Load(write(t, t.TempDir(), "a.yaml", header+"rules:\n"+strings.Repeat("- nodes: A\n", 5000)))
	lines := strings.Split(fmt.Sprint(err), "\n")
	if len(lines) != 101 || !strings.Contains(lines[100], "a.yaml:105: there are more errors") {
		t.Errorf("got %d errors, the last %q", len(lines), lines[len(lines)-1])
	}
}
