package nodeaddr

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/pods"
)

// maxListsByNode is how many nodes get a list each. The server has an index for
// that, so a few such lists cost far less than one of a large cluster's pods.
const maxListsByNode = 5

// listPods shows each look the live pods of its node, and the search all that it lists.
func (c *addressCheck) listPods(ctx context.Context) error {
	byNode := map[string]*look{}
	for _, l := range c.looks {
		byNode[l.node.Name] = l
	}
	seen := workloads{}
	candidates := pods.Candidates{}
	visit := func(pod *corev1.Pod) {
		l := byNode[pod.Spec.NodeName]
		if l == nil {
			c.search.seePod(pod, nil)
			return
		}
		c.search.seePod(pod, l.move.Lost)
		if isOwn(c.Client, pod) {
			return
		}
		choice := c.selection.Of(pod)
		l.see(pod, choice.Selected || choice.MissingPolicy != "", seen, candidates)
	}
	for _, filter := range c.filters() {
		if err := c.Client.ListPodsWithSettings(ctx, "", filter, visit); err != nil {
			return err
		}
	}
	c.suggested = c.selection.Suggest(candidates)
	return nil
}

func (c *addressCheck) filters() (filters []cluster.Filter) {
	needsAll := slices.ContainsFunc(c.looks, func(l *look) bool {
		return len(l.move.Lost) > 0 && (l.hasCause || len(l.last.Containers) > 0 || len(l.last.Doubts) > 0)
	})
	switch {
	case c.search.isFull:
		return []cluster.Filter{{}}
	case len(c.looks) <= maxListsByNode:
		for _, l := range c.looks {
			filters = append(filters, cluster.Filter{Fields: fields.OneTermEqualSelector("spec.nodeName", l.node.Name).String()})
		}
		return filters
	case needsAll:
		return []cluster.Filter{{}}
	}
	// Without a container to follow, only a hostNetwork pod's status can be wrong.
	return []cluster.Filter{{Fields: cluster.HostNetworkOnly}}
}

// isOwn includes the pods of other runs, which end by themselves.
func isOwn(client *cluster.Client, pod *corev1.Pod) bool {
	return pod.UID == client.OwnPod || pod.Labels["app.kubernetes.io/name"] == "nodemend"
}

// dropNewAddresses clears the pods that are ahead of the list of nodes, which is older than they are.
// An address that a node is not known to have lost may be one that it has just got, so it takes a second list.
func (c *addressCheck) dropNewAddresses(ctx context.Context) error {
	inDoubt := func(l *look) bool {
		return slices.ContainsFunc(l.stale, func(s stalePod) bool { return s.judgeAgain != nil })
	}
	if !slices.ContainsFunc(c.looks, inDoubt) {
		return nil
	}
	later, err := c.Client.ListNodes(ctx)
	if err != nil {
		return err
	}
	for _, l := range c.looks {
		node := later.Find(l.node.Name)
		if node == nil {
			l.stale = nil
			continue
		}
		for i, s := range l.stale {
			if s.judgeAgain != nil {
				l.stale[i].verdict = s.judgeAgain(node)
			}
		}
		l.stale = slices.DeleteFunc(l.stale, func(s stalePod) bool { return s.verdict.State == pods.Right })
	}
	return nil
}
