package rules

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// harm is the worst that an edit can do to a node. Each includes those before it.
type harm int

const (
	harmless harm = iota
	// disrupts can change which pods belong on the node.
	disrupts
	// closes can keep all pods or traffic off it.
	closes
	cordons
)

func (e Edit) harm() harm {
	const onCloud = false // a zone is then a person's label like any other
	switch {
	case e.Cause == CauseRestored, e.Cause == CausePendingTaint:
		return harmless
	case e.Key == nodekey.Cordon && e.To != nil:
		return cordons
	case e.Key == nodekey.Cordon:
		return harmless
	case e.Key.Field == report.FieldTaint && e.To == nil:
		return disrupts
	case e.Key.Field == report.FieldTaint && e.Key.Effect == corev1.TaintEffectPreferNoSchedule:
		return harmless
	case e.Key.Field == report.FieldTaint, e.Key.System(onCloud): // another system acts on such a key
		return closes
	case e.Key.Field == report.FieldLabel && e.From != nil, e.Cause == CauseExcluded:
		return disrupts
	}
	return harmless
}

// disruption has the worst harm to each node that a policy would harm.
type disruption map[*cluster.Node]harm

// outage says what the disruption could take down, or is empty. Pods choose
// their nodes by labels, so any nodes that share a label may be a pool.
func (d disruption) outage(nodes cluster.NodeList) string {
	if cordoned := d.count(nodes, cordons); cordoned > 1 {
		return fmt.Sprintf("cordon %d nodes", cordoned)
	}
	isReserved := func(node *cluster.Node) bool {
		return d[node] == harmless && slices.ContainsFunc(node.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule })
	}
	if d.takesDown(slices.DeleteFunc(slices.Clone(nodes), isReserved)) {
		return "disrupt every node that takes ordinary pods"
	}
	for _, node := range nodes {
		if d[node] == harmless {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(node.Labels)) {
			pool := nodesLabelled(nodes, name, node.Labels[name])
			// Each node has labels of its own, so one node is no pool, unless it is the control plane.
			key := nodekey.Label(name)
			isControlPlane := key.Privileged() && !key.Restricted()
			if (len(pool) > 1 || isControlPlane) && d.takesDown(pool) {
				return fmt.Sprintf("disrupt every node with the label %s=%s", name, node.Labels[name])
			}
		}
	}
	return ""
}

// takesDown reports whether no node of the group is left in service. A last node may still get other labels.
func (d disruption) takesDown(group cluster.NodeList) bool {
	staysInService := func(node *cluster.Node) bool { return d[node] == harmless && !node.Unschedulable }
	if slices.ContainsFunc(group, staysInService) {
		return false
	}
	return d.count(group, disrupts) > 1 || d.count(group, closes) > 0
}

func (d disruption) count(nodes cluster.NodeList, atLeast harm) (count int) {
	for _, node := range nodes {
		if d[node] >= atLeast {
			count++
		}
	}
	return count
}

func nodesLabelled(nodes cluster.NodeList, name, value string) (labelled cluster.NodeList) {
	for _, node := range nodes {
		if found, has := node.Labels[name]; has && found == value {
			labelled = append(labelled, node)
		}
	}
	return labelled
}
