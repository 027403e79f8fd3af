package check

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// NodesAfter returns the nodes as a new pod may find them during these fixes: with their new
// labels, taints and cordons. A taint or cordon that is to go stays, since its fix may come last.
// The result serves only [Fix.Recheck], and is nil if no fix has one.
func NodesAfter(nodes cluster.NodeList, fixes []*Fix) cluster.NodeList {
	if !slices.ContainsFunc(fixes, func(fix *Fix) bool { return fix.Recheck != nil }) {
		return nil
	}
	changes := map[string][]report.Change{}
	for _, fix := range fixes {
		if fix.Object.Resource == cluster.Nodes {
			for _, finding := range fix.Findings {
				changes[fix.Object.Name] = append(changes[fix.Object.Name], finding.Changes...)
			}
		}
	}
	after := slices.Clone(nodes)
	for i, node := range nodes {
		if len(changes[node.Name]) > 0 {
			after[i] = withChanges(*node, changes[node.Name])
		}
	}
	return after
}

func withChanges(node cluster.Node, changes []report.Change) *cluster.Node {
	labels := node.Labels
	if slices.ContainsFunc(changes, func(change report.Change) bool { return change.Field == report.FieldLabel }) {
		labels = make(map[string]string, len(node.Labels))
		maps.Copy(labels, node.Labels)
		node.Labels = labels
	}
	for _, change := range changes {
		switch {
		case change.Field == report.FieldLabel && change.To == nil:
			delete(labels, change.Key)
		case change.To == nil:
		case change.Field == report.FieldLabel:
			labels[change.Key] = *change.To
		case change.Field == report.FieldTaint:
			key, effect, _ := strings.Cut(change.Key, ":")
			node.Taints = append(slices.Clip(node.Taints), corev1.Taint{Key: key, Value: *change.To, Effect: corev1.TaintEffect(effect)})
		case change.Field == report.FieldCordon:
			node.Unschedulable = true
		}
	}
	return &node
}
