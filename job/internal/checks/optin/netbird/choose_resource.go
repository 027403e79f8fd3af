package netbird

import (
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

// A NetworkResource cannot change its router, and NetBird does not delete one that a proxy service
// targets. Deleting that service would lose its login. So a route gets off a resource in three steps:
// a successor is created under another name, the service is pointed at it, and the old one goes.

// exposure is a Service on a router. Routes that agree on both share a NetworkResource.
type exposure struct{ service, router name }

func (r *networkResource) exposure() exposure {
	return exposure{name{Namespace: r.Metadata.Namespace, Name: r.Spec.Service.Name}, r.Spec.Router}
}

// resourceChooser gives each backend its NetworkResource.
type resourceChooser struct {
	*routeCheck
	// byService holds each Service's resources, by name.
	byService map[name][]*networkResource
	// routerFor is the router of the oldest route to each Service.
	routerFor map[name]name
}

func (c *routeCheck) newResourceChooser() *resourceChooser {
	chooser := &resourceChooser{routeCheck: c, byService: map[name][]*networkResource{}, routerFor: map[name]name{}}
	for _, key := range sortedNames(c.resources) {
		service := c.resources[key].exposure().service
		chooser.byService[service] = append(chooser.byService[service], c.resources[key])
	}
	return chooser
}

// choose sets the backend's resource, which may be yet to be created, or says why it can have none.
func (c *resourceChooser) choose(d *desiredRoute, b *backend) *hold {
	wanted := exposure{b.service, d.router}
	fits := func(r *networkResource) bool { return r.exposure() == wanted && !r.terminating() }
	candidates := c.byService[b.service]
	b.moving = slices.ContainsFunc(candidates, func(r *networkResource) bool { return !fits(r) && c.uses(d.route, r) })

	// One that a person made under a name of their own is theirs alone.
	shared := func(r *networkResource) bool { return fits(r) && (r.id() == b.service || r.labelled()) }
	if i := slices.IndexFunc(candidates, shared); i >= 0 {
		b.resource = candidates[i].id()
		return nil
	}
	if other, clash := c.clashFor(wanted); clash && !b.moving {
		return &hold{check.Manual(report.ReasonNotOurs, "a NetworkResource cannot change its router; delete it if nothing needs it, or give this route a Service of its own"),
			fmt.Sprintf("the NetworkResource %s is for Service %s on router %s", b.service, other.service.Name, other.router)}
	}
	b.resource = b.service
	for c.resources[b.resource] != nil || b.moving && b.resource == b.service {
		b.resource.Name = b.service.Name + "-" + check.Digest([]string{d.router.String(), b.resource.Name})[:6]
	}
	return nil
}

// clashFor returns what else holds the Service's name, or will.
func (c *resourceChooser) clashFor(wanted exposure) (other exposure, clash bool) {
	if existing := c.resources[wanted.service]; existing != nil && !existing.terminating() {
		return existing.exposure(), true
	}
	router, taken := c.routerFor[wanted.service]
	return exposure{wanted.service, router}, taken && router != wanted.router
}

// uses reports whether the route owns the resource, or one of its proxy services targets it.
func (c *routeCheck) uses(r *route, resource *networkResource) bool {
	return resource.ownedBy(r.Metadata.UID) || slices.ContainsFunc(c.proxies, func(live *proxyService) bool {
		return live.targets(resource.Status.ResourceID) && c.owned.byDomain[live.Domain].RouteUID == r.Metadata.UID
	})
}

// targetsOf returns the route's targets, or the NetworkResource that is not usable yet.
func (c *routeCheck) targetsOf(d *desiredRoute) (targets []target, awaited name) {
	for _, b := range d.backends {
		resource := c.resources[b.resource]
		// A successor may not be Ready until the old resource has gone, since both want one DNS record.
		if resource == nil || resource.Status.ResourceID == "" || !resource.Status.ready() && !b.moving {
			return nil, b.resource
		}
		targets = append(targets, target{Path: b.path, ID: resource.Status.ResourceID, Type: "host", Protocol: "http", Port: b.port})
	}
	return targets, name{}
}
