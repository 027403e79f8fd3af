package netbird

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

// wish is what one route asks for. A route that is going, or is not NetBird's, asks for nothing.
type wish struct {
	*route
	held *hold

	router    name
	backends  []backend
	hostnames []string
}

// backend is one path prefix and where it leads.
type backend struct {
	path    string
	service name
	port    int
}

// wishes reads every route, oldest first, since the older of two that clash wins.
func (c *routeCheck) wishes() (all []*wish) {
	published := map[name]bool{}
	for _, e := range c.book.entries {
		published[e.Route] = true
	}
	routerFor := map[name]name{} // by Service
	for _, r := range slices.SortedFunc(maps.Values(c.routes), func(a, b *route) int {
		return cmp.Or(a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp.Time),
			strings.Compare(a.Metadata.Namespace, b.Metadata.Namespace), strings.Compare(a.Metadata.Name, b.Metadata.Name))
	}) {
		w := &wish{route: r}
		if !r.terminating() { // its Gateway may be long gone
			if held := c.fill(w, published[r.id()] || hasFinalizer(r), routerFor); held != nil {
				w = &wish{route: r, held: held}
			}
		}
		for _, b := range w.backends {
			routerFor[b.service] = w.router
		}
		all = append(all, w)
	}
	return all
}

func (c *routeCheck) fill(w *wish, known bool, routerFor map[name]name) *hold {
	a, held := c.attach(w.route, known)
	if w.router = a.router; held != nil || a.router == (name{}) {
		return held
	}
	if a.public {
		w.hostnames = slices.Compact(slices.Sorted(slices.Values(w.Spec.Hostnames)))
		if len(w.hostnames) == 0 || slices.ContainsFunc(w.hostnames, func(h string) bool { return strings.Contains(h, "*") }) {
			return unsupported("a wildcard hostname, or none")
		}
	}
	if len(w.Spec.Rules) == 0 {
		return unsupported("no rule")
	}
	for _, r := range w.Spec.Rules {
		if held := w.addRule(r); held != nil {
			return held
		}
	}
	for _, b := range w.backends {
		if held := c.checkBackend(b.service, w.router, routerFor); held != nil {
			return held
		}
	}
	return nil
}

func (w *wish) addRule(r rule) *hold {
	if len(r.BackendRefs) != 1 {
		return unsupported("a rule with several backends, or none")
	}
	to := r.BackendRefs[0]
	switch {
	case len(r.Filters)+len(to.Filters) > 0:
		return unsupported("a filter")
	case to.Weight != nil && *to.Weight == 0:
		return unsupported("a backend of weight 0")
	case !to.is(services) || to.Port == 0:
		return unsupported("a backend that is not a Service's port")
	case to.Namespace != "" && to.Namespace != w.Metadata.Namespace:
		return unsupported("a backend in another namespace")
	}
	matches := r.Matches
	if len(matches) == 0 {
		matches = []match{{}}
	}
	for _, m := range matches {
		if cmp.Or(m.Path.Type, "PathPrefix") != "PathPrefix" || len(m.Headers)+len(m.QueryParams) > 0 || m.Method != "" {
			return unsupported("a match other than a path prefix")
		}
		// Of two rules for one prefix, the Gateway API takes the first.
		if path := cmp.Or(m.Path.Value, "/"); !slices.ContainsFunc(w.backends, func(b backend) bool { return b.path == path }) {
			w.backends = append(w.backends, backend{path, name{Namespace: w.Metadata.Namespace, Name: to.Name}, to.Port})
		}
	}
	return nil
}

func (c *routeCheck) checkBackend(at, router name, routerFor map[name]name) *hold {
	spec := resourceSpec{Router: cmp.Or(routerFor[at], router), Service: name{Name: at.Name}}
	if existing := c.resources[at]; existing != nil {
		spec = existing.Spec
	}
	switch s := c.services[at]; {
	case s == nil:
		return waitFor("its Service %s does not exist", at)
	case s.Spec.Type != corev1.ServiceTypeClusterIP || s.Spec.ClusterIP == corev1.ClusterIPNone:
		return unsupported("a Service that is headless or not of type ClusterIP, " + at.Name)
	case spec.Router != router || spec.Service.Name != at.Name:
		return &hold{plan.Manual(report.ReasonNotOurs, "a NetworkResource cannot change its router; delete it if nothing needs it, or give this route a Service of its own"),
			fmt.Sprintf("the NetworkResource %s is for Service %s on router %s", at, spec.Service.Name, spec.Router)}
	}
	return nil
}

// targetsOf returns the route's targets, or the NetworkResource that is not usable yet.
func (c *routeCheck) targetsOf(w *wish) (targets []target, awaited name) {
	for _, b := range w.backends {
		resource := c.resources[b.service]
		if !resource.usable() {
			return nil, b.service
		}
		targets = append(targets, target{Path: b.path, ID: resource.Status.ResourceID, Type: "host", Protocol: "http", Port: b.port})
	}
	return targets, name{}
}
