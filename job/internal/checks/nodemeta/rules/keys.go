package rules

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// Keys shows a node's labels, annotations, taints and cordon as one set, and copies none of them.
type Keys struct {
	node *cluster.Node
	// edited lie over the node's own keys.
	edited cluster.NodeEdits
}

// KeysOf returns the keys that the node has.
func KeysOf(node *cluster.Node) Keys { return Keys{node: node} }

// KeysAfter returns the keys as the edits will leave them.
func KeysAfter(node *cluster.Node, edits []Edit) Keys {
	if len(edits) == 0 {
		return KeysOf(node)
	}
	return Keys{node: node, edited: AsNodeEdits(edits)}
}

// AsNodeEdits returns the edits in the form that a patch takes.
func AsNodeEdits(edits []Edit) cluster.NodeEdits {
	changes := make(cluster.NodeEdits, len(edits))
	for _, e := range edits {
		changes[e.Key] = e.To
	}
	return changes
}

func (k Keys) get(key nodekey.Key) (value string, present bool) {
	if to, isEdited := k.edited[key]; isEdited {
		if to == nil {
			return "", false
		}
		return *to, true
	}
	switch key.Field {
	case report.FieldLabel:
		value, present = k.node.Labels[key.Name]
	case report.FieldAnnotation:
		value, present = k.node.Annotations[key.Name]
	case report.FieldTaint:
		for _, taint := range k.node.Taints {
			if taint.Key == key.Name && taint.Effect == key.Effect {
				return taint.Value, true
			}
		}
	case report.FieldCordon:
		if k.node.Unschedulable {
			return nodekey.Cordoned, true
		}
	}
	return value, present
}

// Lookup returns a key's value, or nil if it is absent.
func (k Keys) Lookup(key nodekey.Key) *string {
	if value, present := k.get(key); present {
		return new(value)
	}
	return nil
}

// Has reports whether the key is present.
func (k Keys) Has(key nodekey.Key) bool {
	_, present := k.get(key)
	return present
}

// HoldsValue reports whether the key has that value.
func (k Keys) HoldsValue(key nodekey.Key, value string) bool {
	found, present := k.get(key)
	return present && found == value
}

// Each visits the keys in no particular order.
func (k Keys) Each(visit func(key nodekey.Key, value string)) {
	unlessEdited := func(key nodekey.Key, value string) {
		if _, isEdited := k.edited[key]; !isEdited {
			visit(key, value)
		}
	}
	for name, value := range k.node.Labels {
		unlessEdited(nodekey.Label(name), value)
	}
	for name, value := range k.node.Annotations {
		unlessEdited(nodekey.Annotation(name), value)
	}
	for _, taint := range k.node.Taints {
		unlessEdited(nodekey.Taint(taint.Key, taint.Effect), taint.Value)
	}
	if k.node.Unschedulable {
		unlessEdited(nodekey.Cordon, nodekey.Cordoned)
	}
	for key, to := range k.edited {
		if to != nil {
			visit(key, *to)
		}
	}
}

// Values returns a copy.
func (k Keys) Values() nodekey.Values {
	values := nodekey.Values{}
	k.Each(func(key nodekey.Key, value string) { values[key] = value })
	return values
}

// labels are for a selector to read. They may be the node's own map.
func (k Keys) labels() labels.Set {
	if len(k.edited) == 0 {
		return k.node.Labels
	}
	set := labels.Set{}
	k.Each(func(key nodekey.Key, value string) {
		if key.Field == report.FieldLabel {
			set[key.Name] = value
		}
	})
	return set
}
