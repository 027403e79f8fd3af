package podip

import "github.com/nodemend/nodemend/job/internal/cluster"

// daemonSetSlots returns the slots that a DaemonSet's evicted pods still hold.
//
// Invariants:
//   - A slot belongs to a node. Its replacement is the newest pod on that node, and no other.
//   - A slot whose node has no pod is held for as long as the DaemonSet lacks pods.
func daemonSetSlots(out []slot, view ownerView, nodes cluster.NodeList) (held []slot, found replacements) {
	onNode := map[string]*cluster.Pod{}
	for _, pod := range view.pods {
		other := onNode[pod.Node] // during a surge there are two
		if nodes.Find(pod.Node) != nil && (other == nil || pod.Created.After(other.Created)) {
			onNode[pod.Node] = pod
		}
	}

	found = noReplacements()
	var unreplaced []slot
	for _, s := range out {
		replacement := onNode[s.Node]
		if replacement == nil {
			unreplaced = append(unreplaced, s)
			continue
		}
		state := stateOf(replacement, nodes.Find(s.Node), s.Addresses)
		found.note(replacement, state)
		if state != ready {
			held = append(held, s)
		}
	}
	return append(held, stillWanted(unreplaced, view.surelyWanted(), len(onNode))...), found
}
