package policy_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

func TestWriteLayout(t *testing.T) {
	const start = "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata:\n  name: prod\n"
	for _, want := range []string{start + "rules: []\n", start + `rules:
  - name: gpu
    nodes: [gpu-1, "gpu-2*"]
    labels:
      example.com/rack: "010"
      example.com/spot: "yes"
      node-role.kubernetes.io/gpu: ""
    annotations:
      disks: '[{"path":"/mnt"}]'
      note: |
        first

        second
    taints:
      - "gpu=true:NoSchedule"
      - "spot:NoExecute"
  - name: gpu-1/cordon
    nodes: [gpu-1]
    unschedulable: true
    once: true
`} {
		var got strings.Builder
		if err := policy.Write(&got, load(t, want).Policies[0]); err != nil || got.String() != want {
			t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
		}
	}
}

func TestWriteNamesRulesAsLoadDoes(t *testing.T) {
	rule := &policy.Rule{Nodes: glob.List{"a"}}
	var text strings.Builder
	if err := policy.Write(&text, policy.Policy{Name: "prod", Rules: []*policy.Rule{rule}}); err != nil {
		t.Fatal(err)
	}
	if load(t, text.String()).Digest() != load(t, withRules("nodes: a")).Digest() || rule.Name != "" {
		t.Errorf("wrote\n%s\nand left the name %q", &text, rule.Name)
	}
}

func TestWriteRefusesWhatWouldNotLoad(t *testing.T) {
	for cause, rule := range map[string]policy.Rule{
		"the kubelet sets it": {Values: policy.NewValues(nodekey.Values{nodekey.Label("kubernetes.io/os"): "linux"})},
		"UTF-8":               {Values: policy.NewValues(nodekey.Values{nodekey.Annotation("a"): "\"\xff"})},
		"only a rule's name":  {Selector: labels.SelectorFromSet(labels.Set{"a": "b"})},
	} {
		rule.Nodes = glob.List{"a"}
		var text strings.Builder
		err := policy.Write(&text, policy.Policy{Name: "prod", Rules: []*policy.Rule{&rule}})
		if err == nil || !strings.Contains(err.Error(), cause) || text.Len() > 0 {
			t.Errorf("got %v and %q, want only an error with %q", err, &text, cause)
		}
	}
}

func TestWriteReportsAClosedPipe(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close()
	if err := policy.Write(writer, policy.Policy{Name: "prod"}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the writer's error", err)
	}
}

var (
	trickyNames = []string{"a", "010", "1.10", "1e3", "0x1f", "yes", "n", "null", "true", "2026-01-02", strings.Repeat("x", 63)}
	trickyText  = []string{
		"a", "word", "\n", "\n", "\n", " ", "\t", "\r", "\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\ufeff", "\ufffd", "\uffff",
		"ø", "🚀", `"`, "'", `\`, "#", ": ", "- ", "! ", "---", "...", "|", "*a", "&a", "~", "<<", "{", "[", ",", "%", "Null",
	}
)

func pick[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func randomRule(random *rand.Rand, policyName string, position int) *policy.Rule {
	node := pick(random, pick(random, trickyNames...), strings.Repeat("n", 253))
	name := pick(random, fmt.Sprint("#", position), fmt.Sprintf("%03d", position), fmt.Sprint("! ", position))
	if position == 0 {
		name = pick(random, node, policy.CordonRuleName(node))
	}
	rule := &policy.Rule{Policy: policyName, Name: name, Nodes: glob.List{glob.Pattern(node)}, Once: random.IntN(2) == 0}
	values := nodekey.Values{}
	for range random.IntN(6) {
		key := pick(random, "", "example.com/", strings.Repeat("d", 253)+"/") + pick(random, trickyNames...)
		values[nodekey.Label(key)] = pick(random, "", pick(random, trickyNames...))
		values[nodekey.Taint(key, pick(random, nodekey.Effects...))] = pick(random, "", pick(random, trickyNames...))
		var text strings.Builder
		for range random.IntN(8) {
			text.WriteString(pick(random, trickyText...))
		}
		values[nodekey.Annotation(key)] = text.String()
	}
	if random.IntN(2) == 0 {
		values[nodekey.Cordon] = nodekey.Cordoned
	}
	rule.Values = policy.NewValues(values)
	return rule
}

func TestWriteRoundTrip(t *testing.T) {
	folder := t.TempDir()
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		want := policy.Policy{Name: pick(random, trickyNames...)}
		for position := range random.IntN(6) {
			want.Rules = append(want.Rules, randomRule(random, want.Name, position))
		}
		var text strings.Builder
		if err := policy.Write(&text, want); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		got := loadPath(t, write(t, folder, "policy.yaml", text.String()))
		if got.Digest() != (&policy.Set{Policies: []policy.Policy{want}}).Digest() {
			t.Fatalf("seed %d (-want +got):\n%s\nfrom\n%s", seed, cmp.Diff(want.Rules, got.Policies[0].Rules), &text)
		}
	}
}

// The encoder's blocks are where text is most easily lost, so each pair is tried around a line break.
func TestWriteKeepsOddTextAroundALineBreak(t *testing.T) {
	for _, layout := range []string{"%s%s", "%s\n%s", "a%s\n%sb\n", "a\n%s%s\nb"} {
		rule := &policy.Rule{Name: "odd", Nodes: glob.List{"a"}}
		values := nodekey.Values{}
		for i, first := range trickyText {
			for j, second := range trickyText {
				values[nodekey.Annotation(fmt.Sprintf("k%d-%d", i, j))] = fmt.Sprintf(layout, first, second)
			}
		}
		rule.Values = policy.NewValues(values)
		var text strings.Builder
		if err := policy.Write(&text, policy.Policy{Name: "prod", Rules: []*policy.Rule{rule}}); err != nil {
			t.Fatalf("layout %q: %v", layout, err)
		}
		if diff := cmp.Diff(values, load(t, text.String()).Policies[0].Rules[0].Values.Map()); diff != "" {
			t.Errorf("layout %q (-want +got):\n%s", layout, diff)
		}
	}
}
