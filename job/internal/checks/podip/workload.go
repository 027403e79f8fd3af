package podip

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// workloadPods are the pods of one entry of "workloads". Its limiters keep no state
// of their own: they read that of the owners, whose slots the ledger has.
type workloadPods struct {
	entry *policy.Workload
	// size counts the live pods.
	size int
	// owners have a limiter. One counts whole, even if the entry matches only some of its pods.
	owners []*limiter
	// others are the live pods whose owner has none. They stay as they were listed.
	others podHealth

	// shared is nil without maxUnavailable, and order without after.
	shared *sharedLimit
	order  *orderLimit
}

// podHealth sums up some pods for the limiters of an entry.
type podHealth struct {
	// notReady counts the pods that are out without a slot.
	notReady int
	// unhealed says, by node, what is still wrong there. It is nil unless some entry has "after".
	unhealed map[string]string
}

func (c *podCheck) healthOf(pods []*cluster.Pod) (health podHealth) {
	if slices.ContainsFunc(c.selection.Entries(), func(entry *policy.Workload) bool { return len(entry.After) > 0 }) {
		health.unhealed = map[string]string{}
	}
	for _, pod := range pods {
		if !pod.Ready {
			health.notReady++
		}
		switch {
		case health.unhealed == nil:
		case c.isStale[pod.UID]:
			health.unhealed[pod.Node] = "pod " + pod.Name + " is stale"
		case !pod.Ready:
			health.unhealed[pod.Node] = "pod " + pod.Name + " is not Ready"
		}
	}
	return health
}

func (h podHealth) noteEviction(node string) {
	if h.unhealed != nil && h.unhealed[node] == "" {
		h.unhealed[node] = "evicted pod has no Ready replacement yet"
	}
}

// groupByEntry follows openLimiters.
func (c *podCheck) groupByEntry() {
	c.workloads = map[string]*workloadPods{}
	for _, entry := range c.selection.Entries() {
		c.workloads[entry.Name] = &workloadPods{entry: entry}
	}
	others := map[*workloadPods][]*cluster.Pod{}
	for _, pod := range c.listed.pods {
		entry := c.listed.entryOf(pod)
		if entry == nil || !pod.Live() {
			continue
		}
		w := c.workloads[entry.Name]
		w.size++
		if l := c.limiters[pod.Owner.UID]; l != nil {
			w.addOwner(l)
		} else {
			others[w] = append(others[w], pod)
		}
	}
	// An owner whose only pod is out has none in the list.
	for _, l := range c.sortedLimiters() {
		for _, s := range l.roll.Slots {
			if w := c.workloads[s.Entry]; w != nil {
				w.addOwner(l)
			}
		}
	}

	for _, w := range c.workloads {
		w.others = c.healthOf(others[w])
		if sharesLimit(w.entry) {
			w.shared = &sharedLimit{w}
		}
		if len(w.entry.After) > 0 {
			w.order = &orderLimit{first: c.predecessors(w.entry, nil)}
		}
	}
}

// sharesLimit reports whether an entry, which may be nil, has a limit in place of MAX_UNAVAILABLE.
func sharesLimit(entry *policy.Workload) bool { return entry != nil && entry.MaxUnavailable.Amount > 0 }

func (w *workloadPods) addOwner(l *limiter) {
	if !slices.Contains(w.owners, l) {
		w.owners = append(w.owners, l)
		l.sharesLimit = l.sharesLimit || sharesLimit(w.entry)
	}
}

// predecessors adds the entries that must be healed first, and theirs in turn.
func (c *podCheck) predecessors(entry *policy.Workload, found []*workloadPods) []*workloadPods {
	for _, name := range entry.After {
		if w := c.workloads[name]; !slices.Contains(found, w) {
			found = c.predecessors(w.entry, append(found, w))
		}
	}
	return found
}

// awaited are the owners whose replacements may soon be Ready.
func (w *workloadPods) awaited() (owners []*limiter) {
	for _, l := range w.owners {
		owners = append(owners, l.awaited()...)
	}
	return owners
}

// limitsOf returns all that must allow a pod's eviction, with the one that counts its slots last.
func (c *podCheck) limitsOf(stale judgedPod) []limit {
	limits := []limit{c.limiters[stale.pod.Owner.UID]}
	if stale.choice.Entry == nil {
		return limits
	}
	w := c.workloads[stale.choice.Entry.Name]
	if w.order != nil {
		limits = slices.Insert(limits, 0, limit(w.order))
	}
	if w.shared != nil {
		limits = append(limits, w.shared)
	}
	return limits
}
