package podip

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// Every limit counts the same way:
//
//   - A Ready pod is evicted only while fewer pods than the limit are out, whoever caused that.
//   - A pod is out if it is unavailable, missing, or terminating without an available successor.
//   - A pod that is not Ready needs only a slot, or it would wait for itself.

// podHealth sums up some pods.
type podHealth struct {
	// unavailable counts the pods that are out without a slot.
	unavailable int
	// unhealed says, by node, what is still wrong there. It is nil unless some entry has "after".
	unhealed map[string]string
}

// healthOf takes pods that have not finished.
func (c *podCheck) healthOf(pods []*cluster.Pod) (health podHealth) {
	if c.hasOrder {
		health.unhealed = map[string]string{}
	}
	for _, pod := range pods {
		if !pod.Ready || pod.Terminating {
			health.unavailable++
		}
		switch {
		case pod.Terminating:
			health.note(pod.Node, "pod %s is terminating", pod.Name)
		case c.isStale[pod.UID]:
			health.note(pod.Node, "pod %s is stale", pod.Name)
		case !pod.Ready:
			health.note(pod.Node, "pod %s is not Ready", pod.Name)
		}
	}
	return health
}

func (h podHealth) note(node, format, name string) {
	if h.unhealed != nil && h.unhealed[node] == "" {
		h.unhealed[node] = fmt.Sprintf(format, name)
	}
}

// assess sums up the owner's latest view.
func (l *limiter) assess() podHealth {
	pods := slices.Concat(l.view.pods, l.view.terminating)
	health := l.check.healthOf(pods)
	accountedFor := sets.New[string]()
	evicted := 0
	for _, s := range l.roll.Slots {
		if !l.view.has(s.Pod) {
			evicted++
			accountedFor.Insert(s.Node)
			health.note(s.Node, "evicted pod of %s has no Ready replacement yet", l.roll.Owner.Name)
		}
	}
	if l.view.wanted == nil {
		// Its missing pods do not show, so a slot stands for a counted pod only if it has a replacement.
		evicted = min(evicted, len(l.replacements.starting)+len(l.replacements.stillStale))
	}
	health.unavailable = max(0, l.expected()-l.serving()-evicted)

	if !l.roll.isDaemonSet() || !l.check.hasOrder {
		return health
	}
	for _, pod := range pods {
		if l.check.nodes.Find(pod.Node) != nil {
			accountedFor.Insert(pod.Node)
		}
	}
	if len(accountedFor) < l.expected() {
		// The status does not say which node lacks its pod, so it may be any that the DaemonSet selects.
		places := newPlacement(l.roll.Owner, l.view, nil)
		for _, node := range l.check.nodes {
			if !accountedFor.Has(node.Name) && places.selects(node) {
				health.note(node.Name, "pod of %s is missing", l.roll.Owner.Name)
			}
		}
	}
	return health
}

// expected is how many pods would serve if all were well.
func (l *limiter) expected() int {
	count := len(l.view.pods) + len(l.view.terminating)
	switch {
	case l.view.surelyWanted() != nil:
		count = *l.view.wanted
	case l.view.wanted != nil:
		count = max(count, *l.view.wanted)
	}
	if l.roll.isDaemonSet() {
		return min(count, len(l.check.nodes))
	}
	return count
}

// serving counts the available pods. A DaemonSet has two on a node during a surge, which count as one.
func (l *limiter) serving() (count int) {
	served := sets.New[string]()
	for _, pod := range l.view.pods {
		surplus := l.roll.isDaemonSet() && (served.Has(pod.Node) || l.check.nodes.Find(pod.Node) == nil)
		if pod.Ready && !surplus && !l.replacements.stillStale[pod.UID] {
			served.Insert(pod.Node)
			count++
		}
	}
	return count
}

// tally is what some owners have out.
type tally struct {
	slots, unavailable int
	unseen             bool
}

func tallyOf(owners []*limiter) (t tally) {
	for _, l := range owners {
		t.slots += len(l.roll.Slots)
		t.unavailable += l.health.unavailable
		t.unseen = t.unseen || l.unseen
	}
	return t
}

func (t tally) leavesRoom(pod *cluster.Pod, starting, limit int) bool {
	if pod.Ready {
		return !t.unseen && t.slots+starting+t.unavailable < limit
	}
	return t.slots+starting < limit
}

func (t tally) describe(who string, limit int) string {
	detail := fmt.Sprintf("%s may have %d of its pods out at a time", who, limit)
	switch {
	case t.unseen:
		detail += ", and they could not be listed"
	case t.unavailable > 0:
		detail += fmt.Sprintf(", and those that are not Ready, missing or terminating count: %d", t.unavailable)
	}
	return detail
}
