package netbird

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

func (c *routeCheck) proxyAt(domain string) *proxyService {
	if i := slices.IndexFunc(c.proxies, func(s *proxyService) bool { return strings.EqualFold(s.Domain, domain) }); i >= 0 {
		return c.proxies[i]
	}
	return nil
}

// ownedProxyAt returns the service at the domain if the ledger shows that nodemend owns it, or else nil.
func (c *routeCheck) ownedProxyAt(domain string) *proxyService {
	if live := c.proxyAt(domain); live != nil && c.owned.byDomain[domain].matches(live) {
		return live
	}
	return nil
}

// serviceOf returns the record's service under whatever domain, or nil if it is gone.
func (c *routeCheck) serviceOf(record proxyRecord) *proxyService {
	if i := slices.IndexFunc(c.proxies, record.identifies); i >= 0 {
		return c.proxies[i]
	}
	return nil
}

// forget drops a record, unless it is the only memory of a protection.
func (c *routeCheck) forget(record proxyRecord) {
	if c.protections.outlive(record) {
		c.owned.forget(record.Domain)
	}
}

// mayAdopt reports whether an administrator has listed the service, or it is the route's own under a new domain.
// A route's author cannot ask for any other.
func (c *routeCheck) mayAdopt(live *proxyService, d *desiredRoute) bool {
	isRoutes := func(record proxyRecord) bool { return record.RouteUID == d.Metadata.UID && record.identifies(live) }
	return slices.Contains(c.adoptIDs, live.ID) || slices.ContainsFunc(c.owned.all(), isRoutes)
}

// adopt takes over the services at the route's hostnames that it may.
func (c *routeCheck) adopt(d *desiredRoute) {
	hostnames := d.hostnames
	if d.terminating() && hasFinalizer(d.route) {
		hostnames = d.Spec.Hostnames
	}
	for _, domain := range hostnames {
		live := c.proxyAt(domain)
		if live == nil || c.reportOnly != nil || c.ownedProxyAt(domain) != nil || !c.mayAdopt(live, d) {
			continue
		}
		owner, recorded := c.owned.byDomain[domain]
		if recorded && (owner.RouteUID != d.Metadata.UID || c.serviceOf(owner) != nil) {
			continue
		}
		if d.terminating() && !c.servesRoute(live, d) {
			continue
		}
		// If the ledger is full, the service stays foreign and is reported.
		_ = c.owned.put(proxyRecord{Domain: domain, Route: d.id(), RouteUID: d.Metadata.UID, ID: live.ID})
	}
}

// servesRoute reports whether the service targets a NetworkResource that the route owns or names.
func (c *routeCheck) servesRoute(live *proxyService, d *desiredRoute) bool {
	for _, resource := range c.resources {
		key := resource.exposure().service
		usesResource := func(r rule) bool {
			return slices.ContainsFunc(r.BackendRefs, func(b reference) bool { return b.Name == key.Name })
		}
		if live.targets(resource.Status.ResourceID) && key.Namespace == d.Metadata.Namespace &&
			(resource.ownedBy(d.Metadata.UID) || slices.ContainsFunc(d.Spec.Rules, usesResource)) {
			return true
		}
	}
	return false
}

// heldByForeignService keeps a terminating route while the operator's service still publishes it.
func (c *routeCheck) heldByForeignService(d *desiredRoute) *hold {
	for _, domain := range d.Spec.Hostnames {
		live := c.proxyAt(domain)
		if live == nil || c.ownedProxyAt(domain) != nil {
			continue
		}
		// The operator names a service after its domain.
		if hasFinalizer(d.route) && live.Name == live.Domain && c.servesRoute(live, d) {
			return &hold{check.Manual(report.ReasonNotOurs, "delete that service in NetBird, or list its id in NETBIRD_ADOPT"),
				fmt.Sprintf("it is being deleted, but proxy service %s, which nodemend did not make, still publishes it as %s", live.ID, domain)}
		}
	}
	return nil
}
