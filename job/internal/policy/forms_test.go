package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/nodemend/nodemend/job/internal/policy"
)

const cleanYAML = header + `rules:
  - nodes: [a]
    labels:
      example.com/version: 1.10
    annotations:
      note: |
        Tromsø 🚀
    taints: ["edge=true:NoSchedule"]
  - nodes: [b]
    labels:
      example.com/version: 1.10
    unschedulable: true
`

const cleanJSON = `{
  "apiVersion": "nodemend.io/v1", "kind": "Policy", "metadata": {"name": "prod"},
  "rules": [
    {"nodes": ["a"], "labels": {"example.com/version": 1.10}, "annotations": {"note": "Tromsø 🚀\n"},
     "taints": [{"key": "edge", "value": true, "effect": "NoSchedule"}]},
    {"nodes": ["b"], "labels": {"example.com/version": "1.10"}, "taints": null, "unschedulable": true}
  ]
}`

const anchoredYAML = header + `rules:
  - &first
    nodes: [a]
    labels: &labels {example.com/version: 1.10}
    annotations: {note: "Tromsø 🚀\n"}
    taints: ["edge=true:NoSchedule"]
  - nodes: [b]
    <<: [{unschedulable: true, annotations: {}}, *first]
    labels: {<<: *labels}
    taints: []
`

func TestFormsOfTheSameFile(t *testing.T) {
	utf16 := func(text string, order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	want := load(t, cleanYAML).Digest()
	for name, text := range map[string]string{
		"byte-order mark":      "\ufeff" + cleanYAML,
		"CRLF":                 strings.ReplaceAll(cleanYAML, "\n", "\r\n"),
		"UTF-16":               utf16(cleanYAML, unicode.LittleEndian),
		"UTF-16 big-endian":    utf16(cleanYAML, unicode.BigEndian),
		"comments":             "# careful! really\n" + strings.ReplaceAll(cleanYAML, "1.10\n", "1.10 # pinned\n"),
		"separators":           "---\n# licence\n---\n" + cleanYAML + "...\n---\n\n---\n# end\n",
		"anchors and merges":   anchoredYAML,
		"a string for a list":  strings.NewReplacer("[", "", "]", "").Replace(cleanYAML),
		"effect in lower case": strings.ReplaceAll(cleanYAML, "NoSchedule", "noschedule"),
		"a standard tag":       strings.ReplaceAll(cleanYAML, "1.10", "!!str 1.10"),
		"stamped metadata":     strings.ReplaceAll(cleanYAML, "prod", "prod, namespace: ops, labels: {a: b}, annotations: {c: d}"),
		"JSON":                 cleanJSON,
		"JSON with tabs":       strings.ReplaceAll(cleanJSON, "  ", "\t"),
		"JSON with no spaces":  strings.NewReplacer("\n", "", ": ", ":", ", ", ",").Replace(cleanJSON),
		"JSON with odd breaks": strings.ReplaceAll(cleanJSON, ":", "\n:\n"),
		"JSON with escapes":    strings.NewReplacer("/", `\/`, "ø", `\u00f8`, "🚀", `\ud83d\ude80`).Replace(cleanJSON),
		"JSON with a mark":     "\ufeff" + cleanJSON,
		"JSON in UTF-16":       utf16(cleanJSON, unicode.LittleEndian),
		"JSON inside YAML":     cleanJSON + "\n---\n# end\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := load(t, text); got.Digest() != want {
				t.Errorf("the rules differ from those of the clean file: %+v, %+v", got.Policies[0].Rules[0], got.Policies[0].Rules[1])
			}
		})
	}
}

func TestMalformedFiles(t *testing.T) {
	const rule = header + "rules:\n- nodes: a\n"
	wantRefusals(t, []refusal{
		{"empty", "", 0, "the file is empty"},
		{"only comments", "\ufeff# soon\n---\n", 0, "the file is empty"},
		{"duplicate field", rule + "  nodes: b\n", 6, `duplicate key "nodes", first on line 5`},
		{"duplicate label", rule + "  labels:\n    a: b\n    'a': b\n", 8, `duplicate key "a", first on line 7`},
		{"tab", rule + "\tlabels: {}\n", 6, "indented with a tab"},
		{"tab after spaces", rule + "  labels:\n  \ta: b\n", 7, "indented with a tab"},
		{"bad indentation", rule + "  labels:\n    a: b\n    c: d\n   e: f\n  taints: []\n", 9, "invalid YAML"},
		{"open quote", rule + "  name: \"a\n  labels: {}\n", 6, "invalid YAML"},
		{"open bracket", rule + "  taints: [a\n  labels: {}\n", 6, "invalid YAML"},
		{"unquoted star", header + "rules:\n- nodes: [*]\n", 5, "needs quotes"},
		{"unquoted question mark", header + "rules:\n- nodes: [gpu-?]\n", 5, "needs quotes"},
		{"unknown anchor", rule + "  labels: *common\n  taints: []\n", 6, "unknown anchor 'common'"},
		{"merge of a string", rule + "  <<: common\n", 6, "<< must be a mapping"},
		{"unquoted negation", rule + "  selector: !spot\n", 6, "put it in quotes"},
		{"unquoted negation with a space", rule + "  selector: ! spot\n", 6, "put it in quotes"},
		{"template", rule + "  labels: {{ .Values.labels }}\n", 6, "not rendered"},
		{"no-break space", rule + "  name:\u00a0n", 6, "no-break space"},
		{"JSON after a comment", "\n// prod\n" + cleanJSON, 2, "// comments"},
		{"Latin-1", rule + "  name: Troms\xf8\n", 6, "save the file as UTF-8"},
		{"UTF-16 with no mark", "a\x00:\x00", 0, "UTF-16 without a byte-order mark"},
		{"far into a block", rule + strings.Repeat("- nodes: a\n", 2000) + " labels: {}\n- nodes: b\n", 2006, "invalid YAML"},
		{"open quote far from the end", rule + "  name: \"a\n" + strings.Repeat("- nodes: a\n", 2000), 6, "invalid YAML"},
		{"cut UTF-16", "\xff\xfea\x00b", 0, "odd number of bytes"},
		{"lines in CRLF", strings.ReplaceAll(rule+"  lables: {}\n", "\n", "\r\n"), 6, "unknown field"},
		{"JSON unknown field", strings.Replace(cleanJSON, `"unschedulable"`, `"unschedulabel"`, 1), 6, `did you mean "unschedulable"?`},
		{"JSON duplicate key", strings.Replace(cleanJSON, `"rules"`, `"kind"`, 1), 3, `duplicate key "kind", first on line 2`},
		{"JSON missing comma", strings.Replace(cleanJSON, `null,`, `"a"`, 1), 6, "invalid JSON"},
		{"JSON cut short", strings.TrimSuffix(cleanJSON, "\n}"), 7, "ends too early"},
		{"JSON with a tail", cleanJSON + "\n}", 9, "invalid JSON"},
	})
}

const (
	maxBytes  = 4 << 20
	maxValues = 1_000_000
)

func TestLimits(t *testing.T) {
	// chain returns a list in which each item refers to the one before.
	chain := func(first, format string, length int) string {
		var text strings.Builder
		fmt.Fprintf(&text, "- &n0 %s\n", first)
		for i := range length {
			fmt.Fprintf(&text, "- &n%d %s\n", i+1, strings.ReplaceAll(format, "@", fmt.Sprintf("*n%d", i)))
		}
		return text.String()
	}
	wantRefusals(t, []refusal{
		{"size", strings.Repeat(" ", maxBytes+1), 0, "limit of 4 MiB"},
		{"entries", "[" + strings.Repeat("a,", maxValues), 0, "limit of 1000000 fields"},
		{"nesting", "\n" + strings.Repeat("[", 65) + strings.Repeat("]", 65), 2, "limit of 64 levels"},
		{"nesting past the parser's limit", "\n" + strings.Repeat("[", 100_000), 2, "limit of 64 levels"},
		{"nesting in JSON", `{"a":` + strings.Repeat("[", 100_000), 1, "limit of 64 levels"},
		{"nesting by merges", chain("{a: b}", "{<<: @}", 100), 63, "limit of 64 levels"},
		{"aliased values", chain("a", "[@,@,@,@,@,@,@,@,@,@]", 30), 7, "limit of 1000000 values"},
		{"aliased text", chain(strings.Repeat("a", 100_000), "[@,@,@,@,@,@,@,@,@,@]", 3), 4, "limit of 64 MiB"},
		{"alias cycle", "a: &a\n  <<: *a\n", 2, "inside the value that it stands for"},
	})
}

func TestFileOfTheLargestSize(t *testing.T) {
	padded := cleanJSON + strings.Repeat(" ", maxBytes-len(cleanJSON))
	if got, want := load(t, padded).Digest(), load(t, cleanJSON).Digest(); got != want {
		t.Errorf("digest = %s, want %s", got, want)
	}
}

func TestTheFilesOfAFolderShareTheSizeLimit(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for _, name := range []string{"a", "b", "c", "d"} {
		write(t, folder, name+".yaml", renamed(name, header)+"rules: []\n#"+strings.Repeat("x", maxBytes/3))
	}
	_, err := policy.Load(folder)
	wantErrors(t, err, folder, "c.yaml: the policy is larger than the limit of 4 MiB")
}
