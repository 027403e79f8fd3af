package file

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"
)

const (
	secret = "hunter2"

	nodeItem = `- apiVersion: v1
  kind: Node
  metadata:
    annotations:
      note: |
        größe

        - kind: List
    labels:
      tier: "1"
    name: n1
  status:
    addresses:
    - address: 10.0.0.2
      type: InternalIP
`
	podItem = `- apiVersion: v1
  kind: Pod
  metadata:
    name: p
    namespace: default
  spec:
    containers:
    - env:
      - name: PASSWORD
        value: ` + secret + `
      name: main
    hostNetwork: true
    nodeName: n1
`
)

func listOf(kind, items string) string {
	return "apiVersion: v1\nitems:\n" + items + "kind: " + kind + "\n"
}

var listed = listOf("List", nodeItem+podItem)

func asJSON(t *testing.T, text string) string {
	t.Helper()
	converted, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	indented, err := json.MarshalIndent(json.RawMessage(converted), "", "    ")
	if err != nil {
		t.Fatal(err)
	}
	return string(indented)
}

// contentOf reads a file, and returns its objects in a form that can be compared.
func contentOf(t *testing.T, text string) (objects []string) {
	t.Helper()
	file, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []collection{file.nodes, file.pods} {
		for _, o := range c.sorted {
			objects = append(objects, string(o.protobuf))
		}
	}
	return objects
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	t.Parallel()
	utf16 := func(text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
	alone := func(item string) string { return strings.ReplaceAll(item[2:], "\n  ", "\n") }
	withoutKind := func(item string) string {
		_, rest, _ := strings.Cut(item, "metadata:")
		return "- metadata:" + rest
	}
	nodeList, podList := listOf("NodeList", withoutKind(nodeItem)), listOf("PodList", withoutKind(podItem))

	want := contentOf(t, asJSON(t, listed))
	if len(want) != 2 || !strings.Contains(want[0], "größe\n\n- kind: List\n") {
		t.Fatalf("the plain file gave %q", want)
	}
	for name, text := range map[string]string{
		"YAML":                listed,
		"BOM and CRLF":        "\uFEFF" + strings.ReplaceAll(listed, "\n", "\r\n"),
		"UTF-16 YAML":         utf16(listed),
		"UTF-16 JSON":         utf16(asJSON(t, listed)),
		"comments":            "# a dump\n---\n" + listOf("List", "# nodes\n"+nodeItem+"# pods\n"+podItem) + "---\n",
		"indented items":      "kind: List\nitems:\n  " + strings.ReplaceAll(nodeItem+podItem, "\n", "\n  "),
		"flow style":          "---\n" + asJSON(t, listed),
		"typed lists":         nodeList + "---\n" + podList,
		"typed lists in JSON": asJSON(t, nodeList) + "\n" + asJSON(t, podList) + "\n",
		"appended outputs":    listOf("List", podItem) + listOf("List", nodeItem+podItem),
		"single objects":      alone(nodeItem) + "---\n" + alone(podItem),
		"other kinds":         listOf("List", nodeItem+podItem+"- apiVersion: longhorn.io/v1beta2\n  kind: Node\n  spec: 1\n- apiVersion: v1\n  kind: Service\n"),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, contentOf(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	t.Parallel()
	for _, whole := range []string{strings.TrimSpace(listed), asJSON(t, listed)} {
		for end := range len(whole) {
			_, err := Read(strings.NewReader(whole[:end]))
			if err == nil || end > 0 && !strings.Contains(err.Error(), "truncated") {
				t.Fatalf("got %v for:\n%s", err, whole[:end])
			}
		}
	}
}

func TestBadFilesAreRefusedWithoutBeingQuoted(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ text, want string }{
		{" \n# nothing\n", "is empty"},
		{"NAME STATUS\n" + secret + " Ready\n", "not a list of Kubernetes objects"},
		{"\x1f\x8b\x08\x00" + secret, "not valid YAML"},
		{`{"token": "` + secret + `"}`, "not a list of Kubernetes objects"},
		{`{"items": [` + secret + `], "kind": "List"}`, "not valid JSON"},
		{asJSON(t, listed) + "\n" + secret, "not valid JSON"},
		{"apiVersion: v1\nitems: []\nkind: List\n", "no Node"},
		{listOf("List", podItem), "no Node"},
		{listOf("NamespaceList", "- metadata:\n    name: n1\n"), "not a list of Kubernetes objects"},
		{listed + "metadata:\n  continue: " + secret + "\n", "first page"},
		{"apiVersion: v1\nitems:\n" + podItem + listed, "truncated"},
		{strings.Replace(listed, secret, "*"+secret, 1), "line 18: what starts here is not valid YAML"},
		{strings.Replace(listed, "hostNetwork: true", "hostNetwork: "+secret, 1), "line 18: a Pod has the wrong type of value in spec.hostNetwork"},
		{strings.Replace(listed, "name: p", "name: p\n    creationTimestamp: "+secret, 1), "line 18: a Pod has a value"},
		{listed + strings.Replace(listed, "10.0.0.2", "10.0.0.3", 1), `"n1" is there twice`},
	} {
		_, err := Read(strings.NewReader(test.text))
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q for:\n%s", err, test.want, test.text)
		}
	}
}

var fragments = []string{
	"a", "No", "y", "null", "true", "0", "1", "07", "1e3", "0x1F", "10.0.0.1", "2026-01-02", "1-2-3-4-5", "_", ".", "-", "--", "/", ":", " ", " ", "\n", "\t",
	"#", `"`, "'", `\`, "{}", "[]", "?", "*", "&", "|", "~", "é", strings.Repeat("long words ", 15),
}

func randomText(random *rand.Rand) (text string) {
	for range random.IntN(4) {
		text += fragments[random.IntN(len(fragments))]
	}
	return text
}

func randomValue(random *rand.Rand, depth int) any {
	switch random.IntN(2 + 2*min(depth, 1)) {
	case 0:
		return randomText(random)
	case 1:
		return []any{nil, true, 0, 12, -3, 1.5}[random.IntN(6)]
	case 2:
		return []any{randomValue(random, depth-1), randomValue(random, depth-1)}[:random.IntN(3)]
	}
	return map[string]any{randomText(random): randomValue(random, depth-1), "name": randomValue(random, depth-1)}
}

func TestConverterAgreesWithTheLibrary(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	var c converter
	for range 3000 {
		printed, err := yaml.Marshal([]any{randomValue(random, 4)})
		if err != nil {
			t.Fatal(err)
		}
		typed := fmt.Sprintf("- %s: %s\n  b:\n  - %s\n", randomText(random), randomText(random), randomText(random))
		for _, text := range []string{string(printed), typed} {
			var got, want any
			if yaml.Unmarshal([]byte(text), &want) != nil {
				continue
			}
			converted, _ := c.toJSON([]byte(text))
			if err := json.Unmarshal(converted, &got); err != nil || !cmp.Equal(got, want) {
				t.Fatalf("got %s (%v), want %#v for:\n%s", converted, err, want, text)
			}
		}
	}
}
