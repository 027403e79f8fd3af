package podip

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// replicaSlots returns the record of any other owner, whose slots all stand for evicted pods,
// with those that they still hold.
//
// Invariants:
//   - Slots are interchangeable, since a replacement can land on any node.
//   - A replacement is a pod that is newer than all that were seen before it. It is kept in
//     Arrivals until it is Ready, and then releases one slot, once.
//   - Each replacement that is not Ready keeps a slot, since it may be ours.
//   - An older pod that becomes Ready releases nothing.
//   - No more slots are held than the owner lacks serving pods.
func replicaSlots(r roll, view ownerView, nodes cluster.NodeList, previous func(*cluster.Node) address.Set) (roll, replacements) {
	awaited := map[types.UID]arrival{}
	for _, a := range r.Arrivals {
		awaited[a.Pod] = a
	}

	found := noReplacements()
	var arrivals []arrival
	becameReady := 0
	for _, pod := range view.selected {
		a, known := awaited[pod.UID]
		if !known && (len(r.Slots) == 0 || !r.Newest.precedes(pod)) {
			continue
		}
		a.Pod = pod.UID
		node := nodes.Find(pod.Node)
		if a.Addresses == nil && node != nil {
			a.Addresses = previous(node)
		}
		state := stateOf(pod, node, a.Addresses)
		found.note(pod, state)
		if state == ready {
			becameReady++
		} else {
			arrivals = append(arrivals, a)
		}
	}

	serving := 0
	for _, pod := range view.pods {
		if pod.Ready && !found.stillStale[pod.UID] {
			serving++
		}
	}
	released := max(0, min(becameReady, len(r.Slots)-len(arrivals)))
	r.Slots = r.Slots[released:]
	r.Slots = stillWanted(r.Slots, view.surelyWanted(), serving)
	r.Newest = r.Newest.after(view.selected)
	r.Arrivals = arrivals
	if len(r.Slots) == 0 {
		// A pod that is not Ready while no slot is held replaces nothing of ours.
		r.Arrivals = slices.DeleteFunc(arrivals, func(a arrival) bool { return !found.stillStale[a.Pod] })
		clear(found.starting)
	}
	return r, found
}

// arrival is a replacement that has released no slot yet.
type arrival struct {
	Pod types.UID `json:"pod"`
	// Addresses are those of its node when it was created.
	Addresses address.Set `json:"addresses,omitempty"`
}

// newest marks the latest pods seen. It compares the API server's timestamps
// only, and lists the pods because those have whole seconds.
type newest struct {
	Created time.Time   `json:"created"`
	Pods    []types.UID `json:"pods"`
}

func (n newest) precedes(pod *cluster.Pod) bool {
	return pod.Created.After(n.Created) || pod.Created.Equal(n.Created) && !slices.Contains(n.Pods, pod.UID)
}

// after returns the mark once these pods have been seen.
func (n newest) after(pods []*cluster.Pod) newest {
	for _, pod := range pods {
		if pod.Created.After(n.Created) {
			n = newest{Created: pod.Created}
		}
		if n.precedes(pod) {
			n.Pods = append(slices.Clip(n.Pods), pod.UID)
		}
	}
	return n
}
