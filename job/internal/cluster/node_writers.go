package cluster

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster/decode"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// managedKeys is what one entry of managedFields says of a node's keys.
type managedKeys struct {
	writer nodekey.Writer
	// labels and annotations are sorted, and shared with other nodes.
	labels, annotations []string
	taints, cordon      bool
}

func (m managedKeys) equal(other managedKeys) bool {
	return m.writer == other.writer && m.taints == other.taints && m.cordon == other.cordon &&
		slices.Equal(m.labels, other.labels) && slices.Equal(m.annotations, other.annotations)
}

func (m managedKeys) has(key nodekey.Key) (found bool) {
	switch key.Field {
	case report.FieldLabel:
		_, found = slices.BinarySearch(m.labels, key.Name)
	case report.FieldAnnotation:
		_, found = slices.BinarySearch(m.annotations, key.Name)
	case report.FieldTaint:
		found = m.taints
	case report.FieldCordon:
		found = m.cordon
	}
	return found
}

// WriterOf returns the manager of a key. Of several, an operator's tool wins, then another program, then
// nodemend, then the kubelet. All taints share one entry, so for a taint it is only the last to have touched any of them.
// It does not allocate.
func (n *Node) WriterOf(key nodekey.Key) nodekey.Writer {
	var best nodekey.Writer
	for i := range n.managed {
		entry := &n.managed[i]
		if entry.has(key) && (best == "" || precedence(entry.writer) > precedence(best)) {
			best = entry.writer
		}
	}
	return best
}

func precedence(name nodekey.Writer) int {
	if name == nodekey.Self {
		return 2
	}
	return [...]int{nodekey.Undecided: 0, nodekey.Registration: 1, nodekey.Agent: 3, nodekey.Program: 4, nodekey.Tool: 5}[name.Kind()]
}

// WritersOf returns every manager of a key, each once. Whoever removed a label leaves no trace.
func (n *Node) WritersOf(key nodekey.Key) (names []nodekey.Writer) {
	for i := range n.managed {
		entry := &n.managed[i]
		if entry.has(key) && !slices.Contains(names, entry.writer) {
			names = append(names, entry.writer)
		}
	}
	return names
}

// SetWriter makes name the only manager of the keys, as an update of them does: to write
// one taint is to take over all. It serves tests that build a Node by hand. Copies of the Node do not change.
func (n *Node) SetWriter(name nodekey.Writer, keys ...nodekey.Key) {
	taken := managedKeys{writer: name}
	for _, key := range keys {
		switch key.Field {
		case report.FieldLabel:
			taken.labels = append(taken.labels, key.Name)
		case report.FieldAnnotation:
			taken.annotations = append(taken.annotations, key.Name)
		case report.FieldTaint:
			taken.taints = true
		case report.FieldCordon:
			taken.cordon = true
		}
	}
	slices.Sort(taken.labels)
	slices.Sort(taken.annotations)

	var managed []managedKeys
	for _, entry := range n.managed {
		entry.labels = without(entry.labels, taken.labels)
		entry.annotations = without(entry.annotations, taken.annotations)
		entry.taints = entry.taints && !taken.taints
		entry.cordon = entry.cordon && !taken.cordon
		managed = appendIfAny(managed, entry)
	}
	n.managed = appendIfAny(managed, taken)
}

func without(names, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// appendIfAny adds the entry if it names a writer and a key.
func appendIfAny(managed []managedKeys, entry managedKeys) []managedKeys {
	hasKeys := len(entry.labels) > 0 || len(entry.annotations) > 0 || entry.taints || entry.cordon
	if entry.writer == "" || !hasKeys {
		return managed
	}
	return append(managed, entry)
}

// managedKeysOf reads the entries of every subresource, since a write to the status can change labels too.
// A damaged entry counts for nothing.
func (in *interner) managedKeysOf(entries []metav1.ManagedFieldsEntry, node *Node) []managedKeys {
	managed := make([]managedKeys, 0, 16) // stays on the stack
	for i := range entries {
		fields := decode.NodeFieldsIn(entries[i].FieldsV1.GetRawBytes())
		managed = appendIfAny(managed, managedKeys{
			writer:      nodekey.Writer(in.of(string(nodekey.WriterNamed(entries[i].Manager)))),
			labels:      in.namesIn(fields.Labels),
			annotations: in.annotationsIn(fields.Annotations, node),
			taints:      fields.Taints,
			cordon:      fields.Unschedulable,
		})
	}
	return in.entriesLike(managed)
}
