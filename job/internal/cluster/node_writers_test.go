package cluster

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const tierFields = `{"f:metadata":{"f:labels":{".":{},"f:tier":{}}}}`

var tier = nodekey.Label("tier")

func managedBy(fields string, managers ...string) *corev1.Node {
	node := &corev1.Node{}
	for _, manager := range managers {
		node.ManagedFields = append(node.ManagedFields, metav1.ManagedFieldsEntry{Manager: manager, FieldsV1: metav1.NewFieldsV1(fields)})
	}
	return node
}

func TestWhichKeysAnEntryCovers(t *testing.T) {
	type keys = []nodekey.Key
	note, status, taint := nodekey.Annotation("tier"), nodekey.Label("status"), nodekey.Taint("a", corev1.TaintEffectNoSchedule)
	for fields, want := range map[string]keys{
		tierFields: {tier},
		`{"f:metadata":{"f:annotations":{"f:tier":{}}}}`:                                      {note},
		`{"f:metadata":{"f:labels":{"f:status":{},"f:tier":{}}},"f:spec":{"f:taints":{}}}`:    {tier, status, taint},
		`{"f:metadata":{"f:labels":{"f:tier":{}}},"f:status":{"f:taints":{}}}`:                {tier},
		`{"f:metadata":{"f:labels":{"f:taints":{},"f:unschedulable":{}}}}`:                    nil,
		`{"f:spec":{"f:podCIDRs":{"v:\"}\\\\\"":{},"a\\":{}},"f:unschedulable":{}}}`:          {nodekey.Cordon},
		"{\n \"f:metadata\": {\r\n\t\"f:labels\": { \"f:t\\u0069er\": {} } } }":               {tier},
		`{"f:spec":{"f:labels":{"f:tier":{}}},"f:status":{"f:metadata":{"f:labels":{"f:tier"`: nil,
		// damaged
		``: nil, `null`: nil, `[{}]`: nil, `}`: nil, `"f:metadata"`: nil, `{{{}}}`: nil,
		`{"f:metadata":{"f:labels":{"f:tier":1}}}`: nil,
		`{"f:metadata":{"f:labels":{"f:tier"{}}}}`: nil,
	} {
		node := ProjectNode(managedBy(fields, "kubectl"))
		for _, key := range (keys{tier, note, status, taint, nodekey.Cordon}) {
			if got := node.WriterOf(key); (got == "kubectl") != slices.Contains(want, key) {
				t.Errorf("%s: the writer of %s is %q", fields, key, got)
			}
		}
	}
}

func TestACutEntryNamesNoWriter(t *testing.T) {
	for length := range len(tierFields) {
		if got := ProjectNode(managedBy(tierFields[:length], "kubectl")).WriterOf(tier); got != "" {
			t.Errorf("%s: the writer is %q", tierFields[:length], got)
		}
	}
	bare := &corev1.Node{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}}}}
	if got := ProjectNode(bare).WriterOf(tier); got != "" {
		t.Errorf("without fields, the writer is %q", got)
	}
}

func TestTheStrongestOfSeveralWritersWins(t *testing.T) {
	rising := []string{"", "kubelet", "nodemend", "nfd-master", "acme-operator", "kubectl-label"}
	for i, weaker := range rising {
		for _, stronger := range rising[i+1:] {
			for _, managers := range [][]string{{weaker, stronger}, {stronger, weaker}} {
				node := ProjectNode(managedBy(tierFields, managers...))
				var got nodekey.Writer
				allocations := testing.AllocsPerRun(2, func() { got = node.WriterOf(tier) })
				if string(got) != stronger || allocations > 0 {
					t.Errorf("of %q, the writer is %q, with %v allocations", managers, got, allocations)
				}
			}
		}
	}
	if got := ProjectNode(managedBy(tierFields, "a", "b", "a")).WritersOf(tier); !slices.Equal(got, []nodekey.Writer{"a", "b"}) {
		t.Errorf("WritersOf = %q, want a and b", got)
	}
}

func TestNodesShareTheirKeysThoughTheirEntriesDiffer(t *testing.T) {
	shared := newInterner()
	var labels [2][]string
	for i := range labels {
		fields := fmt.Sprintf(`{"f:metadata":{"f:labels":{"f:tier":{}}},"f:spec":{"f:podCIDRs":{"v:\"10.0.%d.0/24\"":{}}}}`, i)
		labels[i] = shared.managedKeysOf(managedBy(fields, "kubelet").ManagedFields, &Node{})[0].labels
	}
	if &labels[0][0] != &labels[1][0] {
		t.Error("each node has a list of its own")
	}
	for i := range 3 * maxRecentEntries {
		manager := fmt.Sprint("writer-", i%(maxRecentEntries+1))
		node := &Node{}
		node.managed = shared.managedKeysOf(managedBy(tierFields, manager).ManagedFields, node)
		if got := node.WriterOf(tier); string(got) != manager {
			t.Errorf("a node of %s got the writer %q", manager, got)
		}
	}
}

func TestSetWriterTakesAKeyOverAndLeavesCopiesAlone(t *testing.T) {
	node := ProjectNode(managedBy(`{"f:metadata":{"f:labels":{"f:rack":{},"f:tier":{}}},"f:spec":{"f:taints":{}}}`, "kubectl"))
	before := *node
	node.SetWriter("acme", tier, nodekey.Taint("a", corev1.TaintEffectNoSchedule))
	for key, want := range map[nodekey.Key]nodekey.Writer{tier: "acme", nodekey.Label("rack"): "kubectl", nodekey.Taint("b", corev1.TaintEffectNoExecute): "acme"} {
		if got, old := node.WriterOf(key), before.WriterOf(key); got != want || old != "kubectl" {
			t.Errorf("%s: the writer is %q, and %q on the copy; want %q and kubectl", key, got, old, want)
		}
	}
}
