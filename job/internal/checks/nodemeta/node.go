package nodemeta

import (
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// valuesOf flattens a node's labels, annotations, taints and cordon.
func valuesOf(node *cluster.Node) nodekey.Values {
	values := make(nodekey.Values, len(node.Labels)+len(node.Annotations)+len(node.Taints))
	for name, value := range node.Labels {
		values[nodekey.Label(name)] = value
	}
	for name, value := range node.Annotations {
		values[nodekey.Annotation(name)] = value
	}
	for _, taint := range node.Taints {
		values[nodekey.Taint(taint.Key, taint.Effect)] = taint.Value
	}
	if node.Unschedulable {
		values[nodekey.Cordon] = nodekey.Cordoned
	}
	return values
}

// lookup returns a key's value, or nil if it is absent.
func lookup(values nodekey.Values, key nodekey.Key) *string {
	if value, present := values[key]; present {
		return &value
	}
	return nil
}
