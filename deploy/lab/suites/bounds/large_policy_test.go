//go:build e2e

package bounds_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/labtest"
	"github.com/nodemend/nodemend/report"
)

// numbered repeats the text, with each @ replaced by the number of the copy.
func numbered(text string, count int) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "@", strconv.Itoa(i)))
	}
	return all.String()
}

// The last rule of each policy is the only one for the cluster's node, so
// the one finding shows that the file was read to its end.
func TestALargePolicyFitsTheShippedLimit(t *testing.T) {
	t.Parallel()
	const (
		header     = "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\nrules:\n"
		jsonHeader = `{"apiVersion":"nodemend.io/v1","kind":"Policy","metadata":{"name":"main"},"rules":[`
		lastRule   = `{"nodes":"last","labels":{"acme.example/read":"all"}}`
		nodeRule   = "- name: worker-@\n  nodes: [worker-@]\n  labels:\n    acme.example/rack: rack-@\n    acme.example/rule: v1\n"
	)
	block := func(rules string) string { return header + rules + "- " + lastRule + "\n" }
	shapes := map[string]func() string{
		"block YAML": func() string { return block(numbered(nodeRule, 36_000)) },
		"flow YAML on one line": func() string {
			return header + "  [" + numbered("{name: worker-@, nodes: [worker-@], labels: {acme.example/rack: rack-@}},", 49_000) + lastRule + "]\n"
		},
		"JSON": func() string {
			return jsonHeader + numbered(`{"name":"worker-@","nodes":["worker-@"],"labels":{"acme.example/rack":"rack-@","acme.example/rule":"v1"}},`, 35_000) + lastRule + "]}"
		},
		"many small rules": func() string { return block(numbered("- nodes: n@\n", 100_000)) },
		"a few huge values": func() string {
			return block(numbered("- nodes: n@\n  annotations:\n    a: |\n"+strings.Repeat("      "+strings.Repeat("x", 70)+"@\n", 3300), 15))
		},
		"anchors": func() string {
			shared := "- selector: &s '" + numbered("k@,", 100) + "k'\n  labels: &l {a: b}\n"
			return block(shared + numbered("- &r@\n  nodes: n@\n  selector: *s\n  labels: *l\n- *r@\n", 20_000))
		},
		"UTF-16": func() string {
			text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(block(numbered(nodeRule, 18_000)))
			return text
		},
	}
	cluster := labtest.Borrow(t)
	if err := cluster.Add(t.Context(), lab.Node{Name: "last", Internal: []string{"10.0.0.1"}}); err != nil {
		t.Fatal(err)
	}
	for name, text := range shapes {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "policy.yaml")
			if err := os.WriteFile(path, []byte(text()), 0o600); err != nil {
				t.Fatal(err)
			}
			r := runUnderCap(t, cluster, "--checks=node-metadata", "--policy", path, "--dry-run", "--timeout=10m")
			if r.Status == report.StatusClean || len(r.Errors) > 0 || len(r.Findings) != 1 {
				t.Errorf("want the one finding of the last rule, got %.2000s", fmt.Sprint(r.Summary))
			}
		})
	}
}
