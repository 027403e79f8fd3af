package netbird

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// desiredRoute is what one route asks for. A route that is being deleted, or is not NetBird's, asks for nothing.
type desiredRoute struct {
	*route
	held *hold

	router    name
	backends  []backend
	hostnames []string
	// targets is nil while the route waits for the NetworkResource awaited.
	targets []target
	awaited name
}

// isSettled reports whether the route can do without what it had before.
func (d *desiredRoute) isSettled() bool { return d.held == nil && d.awaited == name{} }

// backend is one path prefix and where it leads.
type backend struct {
	path    string
	service name
	port    int
	// resource names its NetworkResource. moving is set while the route is still on an earlier one.
	resource name
	moving   bool
}

// desiredRoutes reads every route, oldest first, since the older of two that clash wins.
func (c *routeCheck) desiredRoutes() (all []*desiredRoute) {
	published := map[name]bool{}
	for _, record := range c.owned.byDomain {
		published[record.Route] = true
	}
	resources := c.newResourceChooser()
	for _, r := range slices.SortedFunc(maps.Values(c.routes), oldestFirst) {
		d := &desiredRoute{route: r}
		if !r.terminating() { // its Gateway may be long gone
			known := published[r.id()] || hasFinalizer(r)
			held := c.resolve(d, known, resources)
			if held != nil {
				d = &desiredRoute{route: r, held: held}
			}
		}
		for _, b := range d.backends {
			resources.routerFor[b.service] = cmp.Or(resources.routerFor[b.service], d.router)
		}
		d.targets, d.awaited = c.targetsOf(d)
		all = append(all, d)
	}
	return all
}

func oldestFirst(a, b *route) int {
	return cmp.Or(
		a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp.Time),
		strings.Compare(a.Metadata.Namespace, b.Metadata.Namespace),
		strings.Compare(a.Metadata.Name, b.Metadata.Name),
	)
}

// resolve fills in the route's router, hostnames and backends, or says why the route is held.
func (c *routeCheck) resolve(d *desiredRoute, known bool, resources *resourceChooser) *hold {
	a, held := c.attach(d.route, known)
	d.router = a.router
	if held != nil || a.router == (name{}) {
		return held
	}
	if a.public {
		d.hostnames = slices.Compact(slices.Sorted(slices.Values(d.Spec.Hostnames)))
		if len(d.hostnames) == 0 || slices.ContainsFunc(d.hostnames, func(h string) bool { return strings.Contains(h, "*") }) {
			return unsupported("a wildcard hostname, or none")
		}
	}
	if len(d.Spec.Rules) == 0 {
		return unsupported("no rule")
	}
	for _, r := range d.Spec.Rules {
		held := d.addRule(r)
		if held != nil {
			return held
		}
	}
	for i, b := range d.backends {
		held := cmp.Or(c.checkService(b.service), resources.choose(d, &d.backends[i]))
		if held != nil {
			return held
		}
	}
	return nil
}

func (d *desiredRoute) addRule(r rule) *hold {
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
	case to.Namespace != "" && to.Namespace != d.Metadata.Namespace:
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
		path := cmp.Or(m.Path.Value, "/")
		if !slices.ContainsFunc(d.backends, func(b backend) bool { return b.path == path }) {
			d.backends = append(d.backends, backend{path: path, service: name{Namespace: d.Metadata.Namespace, Name: to.Name}, port: to.Port})
		}
	}
	return nil
}

func (c *routeCheck) checkService(key name) *hold {
	switch s := c.services[key]; {
	case s == nil:
		return waitFor("its Service %s does not exist", key)
	case s.Spec.Type != corev1.ServiceTypeClusterIP || s.Spec.ClusterIP == corev1.ClusterIPNone:
		return unsupported("a Service that is headless or not of type ClusterIP, " + key.Name)
	}
	return nil
}
