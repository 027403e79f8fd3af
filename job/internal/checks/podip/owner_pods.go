package podip

import (
	"context"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

// maxLists is how many requests serve one look at the owners' pods, however many owners there are.
const maxLists = 10

// podList is one request for the pods of some owners.
type podList struct {
	// namespace is empty for all.
	namespace string
	owners    []*limiter
	// views are those of the owners, without pods.
	views map[*limiter]ownerView
}

// podListsFor returns the narrowest lists that keep to maxLists: one for each owner, one for each namespace, or one for all.
func podListsFor(owners []*limiter, views map[*limiter]ownerView) (lists []podList) {
	if len(owners) <= maxLists {
		for _, l := range owners {
			lists = append(lists, podList{namespace: l.roll.Namespace, owners: []*limiter{l}, views: views})
		}
		return lists
	}
	byNamespace := map[string][]*limiter{}
	for _, l := range owners {
		byNamespace[l.roll.Namespace] = append(byNamespace[l.roll.Namespace], l)
	}
	if len(byNamespace) > maxLists {
		return []podList{{owners: owners, views: views}}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		lists = append(lists, podList{namespace: namespace, owners: byNamespace[namespace], views: views})
	}
	return lists
}

func (p podList) filter() cluster.Filter {
	if w := p.views[p.owners[0]].workload; len(p.owners) == 1 && w != nil && w.selector != "" {
		return cluster.Filter{Labels: w.selector}
	}
	mayBeOffHost := func(l *limiter) bool {
		w := p.views[l].workload
		return l.roll.OffHost || w != nil && !w.template.HostNetwork
	}
	if slices.ContainsFunc(p.owners, mayBeOffHost) {
		return cluster.Filter{}
	}
	return cluster.Filter{Fields: cluster.HostNetworkOnly}
}

// read returns each owner's view with its pods. It keeps no other pod.
func (p podList) read(ctx context.Context, c *podCheck) (map[types.UID]*ownerView, error) {
	views := make(map[types.UID]*ownerView, len(p.owners))
	namespaces := make(map[types.UID]string, len(p.owners))
	known := map[types.UID]*cluster.Pod{}
	for _, l := range p.owners {
		for _, pod := range slices.Concat(l.listed, l.view.pods) {
			known[pod.UID] = pod
		}
		views[l.roll.Owner.UID] = new(p.views[l])
		namespaces[l.roll.Owner.UID] = l.roll.Namespace
	}
	shared := newPodTexts()
	err := c.client.ListPods(ctx, p.namespace, p.filter(), func(object *corev1.Pod) {
		pod := cluster.ProjectPod(object)
		view := views[pod.Owner.UID]
		// An owner reference does not reach into another namespace.
		if view == nil || pod.Finished || pod.Namespace != namespaces[pod.Owner.UID] {
			return
		}
		if pod.Terminating {
			view.terminating = append(view.terminating, pod)
			return
		}
		if wait := view.minReady(); wait > 0 && c.now().Sub(cluster.ReadySince(object)) < wait {
			pod.Ready = false
		}
		// Few pods change between two looks, and a copy of the others would double their memory.
		if earlier := known[pod.UID]; reflect.DeepEqual(earlier, pod) {
			pod = earlier
		} else {
			shared.share(pod)
		}
		view.pods = append(view.pods, pod)
		if c.selection.Of(object).Selected {
			view.selected = append(view.selected, pod)
		}
	})
	return views, err
}

// show reads the list and, if it came whole, gives each owner its view.
func (p podList) show(ctx context.Context, c *podCheck, see func(*limiter, ownerView)) error {
	views, err := p.read(ctx, c)
	for _, l := range p.owners {
		l.unseen = err != nil
		if err == nil {
			see(l, *views[l.roll.Owner.UID])
		}
	}
	return err
}

// withPods adds the pods of one owner to its view.
func (l *limiter) withPods(ctx context.Context, view ownerView) (ownerView, error) {
	list := podList{namespace: l.roll.Namespace, owners: []*limiter{l}, views: map[*limiter]ownerView{l: view}}
	views, err := list.read(ctx, l.check)
	return *views[l.roll.Owner.UID], err
}
