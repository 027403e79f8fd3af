package policy_test

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

const (
	nodeA = `apiVersion: v1
kind: Node
metadata:
  name: a
  uid: "1"
  labels: {kubernetes.io/hostname: a, role: ~, kustomize.toolkit.fluxcd.io/name: nodes}
  annotations: {note: x, argocd.argoproj.io/sync-options: Prune=false, kubectl.kubernetes.io/last-applied-configuration: "{}"}
spec:
  podCIDR: 10.0.0.0/24
  unschedulable: true
  taints:
  - {key: k, value: v, effect: NoExecute, timeAdded: "2026-01-01T00:00:00Z"}
  - {key: node.kubernetes.io/unschedulable, effect: NoSchedule}
status: {phase: Running}
`
	nodeB      = `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "b"}, "spec": {"unschedulable": false}}`
	deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\n"
)

func indented(text string) string { return "    " + strings.ReplaceAll(text, "\n", "\n    ") + "\n" }

// renderedAs takes four lines before its data.
func renderedAs(name, data string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n" + data
}

func TestNodeManifests(t *testing.T) {
	t.Parallel()
	want := load(t, renamed("nodes", withRules(
		`name: a, nodes: a, labels: {role: ""}, annotations: {note: x}, taints: "k=v:NoExecute", unschedulable: true`, "name: b, nodes: b"))).Digest()
	for name, folder := range map[string]files{
		"documents": {"all.yaml": nodeB + "\n---\n" + nodeA},
		"files":     {"2.yaml": nodeA, "1.json": nodeB},
		"a List":    {"all.yaml": "apiVersion: v1\nkind: List\nitems:\n  -\n" + indented(nodeA) + "  - " + nodeB},
		"resources": {
			"kustomization.yaml": "kind: Kustomization\nnamespace: x\npatches: []\nresources: [./a.yaml, rack]", "a.yaml": nodeA, "unlisted.yaml": deployment,
			"rack/kustomization.yml": "resources: [b.json]", "rack/b.json": nodeB,
		},
		"a generator": {"kustomization.yaml": "configMapGenerator: [{name: p, files: [x.yaml=a.yaml, b.json]}]", "a.yaml": nodeA, "b.json": nodeB},
		"a ConfigMap": {"out.yaml": renderedAs("mine", "  a.yaml: |\n"+indented(nodeA)+"  b.json: "+strconv.Quote(nodeB))},
	} {
		set := loadPath(t, folder.save(t))
		if set.Digest() != want {
			t.Errorf("%s: got the rules %+v", name, set.Policies[0].Rules[0])
		}
		if warns := strings.Contains(warningsOf(set), "unlisted.yaml: this file is left out"); warns != (name == "resources") {
			t.Errorf("%s: got the warnings %q", name, warningsOf(set))
		}
	}
}

func warningsOf(set *policy.Set) (text string) {
	for _, warning := range set.Warnings() {
		text += warning.Message
	}
	return text
}

func TestANodeManifestsAddressKeepsItsLiveValue(t *testing.T) {
	t.Parallel()
	got := warningsOf(load(t, strings.Replace(nodeA, "note: x", "k3s.io/internal-ip: 10.0.0.1", 1)))
	if !strings.Contains(got, "Node manifests") || !strings.Contains(got, "live values: k3s.io/internal-ip") {
		t.Errorf("got the warnings %q", got)
	}
}

func TestFormsWithTheDigestOfTheMountedFile(t *testing.T) {
	t.Parallel()
	block := "  policy.yaml: |\n" + indented(cleanYAML) + "  README: hello\n"
	others := deployment + "---\n" + renderedAs("other", "  a.yaml: 'b: c'\n") + "---\n"
	for name, folder := range map[string]files{
		"among others, with a hash":  {"out.yaml": others + renderedAs("prod-nodemend-policy-7h2k", block)},
		"under another name":         {"out.yaml": others + renderedAs("mine", block)},
		"quoted":                     {"out.yaml": renderedAs("nodemend-policy", "  p.json: "+strconv.Quote(cleanJSON))},
		"binary":                     {"out.yaml": renderedAs("nodemend-policy", "binaryData:\n  p.yaml: "+base64.StdEncoding.EncodeToString([]byte(cleanYAML)))},
		"named like a kustomization": {"kustomization.yaml": cleanYAML},
	} {
		if got, want := loadPath(t, folder.save(t)).Digest(), load(t, cleanYAML).Digest(); got != want {
			t.Errorf("%s: the digest is %s, want %s", name, got, want)
		}
	}
}

func TestBadManifests(t *testing.T) {
	t.Parallel()
	bad := withRules("nodes: A")
	for want, folder := range map[string]files{
		`b.yaml:2: kind must be Policy, not "Deployment"`: {"a.yaml": nodeA, "b.yaml": deployment},
		`a.yaml:2: kind must be Policy, not "Node"`:       {"a.yaml": strings.Replace(nodeA, "v1", "longhorn.io/v1beta2", 1)},
		`b.yaml:1: duplicate Node "a", first at a.yaml:1`: {"a.yaml": nodeA, "b.yaml": nodeA},
		`a.yaml:6: unknown field "lables"`:                {"a.yaml": strings.Replace(nodeA, "labels", "lables", 1)},
		"a.yaml: the file is empty":                       {"a.yaml": "kind: List\nitems: []"},
		"kustomization.yaml:2: nodemend does not apply":   {"kustomization.yaml": "resources: [a.yaml]\ncommonLabels: {a: b}", "a.yaml": nodeA},
		`kustomization.yaml:1: "../a.yaml" is not inside`: {"kustomization.yaml": "resources: [../a.yaml]"},
		"kustomization.yaml: the kustomization lists no":  {"kustomization.yaml": "resources: []", "a.yaml": nodeA},
		"gone.yaml: no such file":                         {"kustomization.yaml": "resources: [gone.yaml]"},
		"out.yaml:10: nodes":                              {"out.yaml": renderedAs("nodemend-policy", "  p.yaml: |\n"+indented(bad))},
		"out.yaml:7: invalid YAML":                        {"out.yaml": renderedAs("nodemend-policy", "  p.yaml: |\n"+indented("a: b\nc: ["))},
		"out.yaml[p.yaml]:5: nodes":                       {"out.yaml": renderedAs("nodemend-policy", "  p.yaml: "+strconv.Quote(bad))},
		"out.yaml:1: the ConfigMap holds no":              {"out.yaml": renderedAs("nodemend-policy", "")},
		"out.yaml:7: a second ConfigMap holds a policy":   {"out.yaml": strings.Repeat(renderedAs("p", "  b.json: "+strconv.Quote(nodeB)+"\n---\n"), 2)},
	} {
		t.Run(want, func(t *testing.T) {
			path := folder.save(t)
			_, err := policy.Load(path)
			wantErrors(t, err, path, want)
		})
	}
}

func TestAMisspeltHeaderIsAnErrorWhateverIsBesideIt(t *testing.T) {
	t.Parallel()
	rendered := "\n---\n" + renderedAs("nodemend-policy", "  b.json: "+strconv.Quote(nodeB))
	for _, tt := range []struct{ document, right, wrong, want string }{
		{cleanYAML, "Policy", "Polcy", "a.yaml:2: kind must be Policy"},
		{cleanYAML, "Policy", "policy", "a.yaml:2: kind must be Policy"},
		{cleanYAML, "nodemend.io", "nodemnd.io", "a.yaml:1: apiVersion must be"},
		{cleanYAML, "nodemend.io", "nodemend", "a.yaml:1: apiVersion must be"},
		{nodeA, "Node", "Nod", "a.yaml:2: "},
		{nodeA, "v1", "V1", "a.yaml:1: apiVersion must be v1"},
	} {
		document := strings.Replace(tt.document, tt.right, tt.wrong, 1)
		for _, beside := range []string{"", "\n---\n" + nodeB, rendered} {
			folder := files{"a.yaml": document + beside}.save(t)
			_, err := policy.Load(folder)
			wantErrors(t, err, folder, tt.want)
		}
	}
	others := "apiVersion: kyverno.io/v1\nkind: Policy\n---\napiVersion: v1\nkind: ServiceAccount"
	if !load(t, others+rendered).Has("nodes") {
		t.Error("other programs' manifests hid the ConfigMap")
	}
}
