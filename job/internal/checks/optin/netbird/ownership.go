package netbird

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

func (p *planner) proxyAt(domain string) *proxyService {
	if i := slices.IndexFunc(p.proxies, func(s *proxyService) bool { return strings.EqualFold(s.Domain, domain) }); i >= 0 {
		return p.proxies[i]
	}
	return nil
}

// ownedProxyAt returns the service at the domain if the ledger shows that nodemend owns it, or else nil.
func (p *planner) ownedProxyAt(domain string) *proxyService {
	if live := p.proxyAt(domain); live != nil && p.owned.byDomain[domain].matches(live) {
		return live
	}
	return nil
}

// serviceOf returns the record's service under whatever domain, or nil if it is gone.
func (p *planner) serviceOf(record proxyRecord) *proxyService {
	if i := slices.IndexFunc(p.proxies, record.identifies); i >= 0 {
		return p.proxies[i]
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
func (p *planner) mayAdopt(live *proxyService, d *desiredRoute) bool {
	isRoutes := func(record proxyRecord) bool { return record.RouteUID == d.Metadata.UID && record.identifies(live) }
	return slices.Contains(p.adoptIDs, live.ID) || slices.ContainsFunc(p.owned.all(), isRoutes)
}

// adopt takes over the services at the route's hostnames that it may.
func (p *planner) adopt(d *desiredRoute) {
	hostnames := d.hostnames
	if d.terminating() && hasFinalizer(d.route) {
		hostnames = d.Spec.Hostnames
	}
	for _, domain := range hostnames {
		live := p.proxyAt(domain)
		if live == nil || p.reportOnly != nil || p.ownedProxyAt(domain) != nil || !p.mayAdopt(live, d) {
			continue
		}
		owner, recorded := p.owned.byDomain[domain]
		if recorded && (owner.RouteUID != d.Metadata.UID || p.serviceOf(owner) != nil) {
			continue
		}
		if d.terminating() && !p.servesRoute(live, d) {
			continue
		}
		// If the ledger is full, the service stays foreign and is reported.
		_ = p.owned.put(proxyRecord{Domain: domain, Route: d.id(), RouteUID: d.Metadata.UID, ID: live.ID})
	}
}

// servesRoute reports whether the service targets a NetworkResource that the route owns or names.
func (p *planner) servesRoute(live *proxyService, d *desiredRoute) bool {
	for _, resource := range p.resources {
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
func (p *planner) heldByForeignService(d *desiredRoute) *hold {
	for _, domain := range d.Spec.Hostnames {
		live := p.proxyAt(domain)
		if live == nil || p.ownedProxyAt(domain) != nil {
			continue
		}
		// The operator names a service after its domain.
		if hasFinalizer(d.route) && live.Name == live.Domain && p.servesRoute(live, d) {
			return &hold{check.Manual(report.ReasonNotOurs, "delete that service in NetBird, or list its id in NETBIRD_ADOPT"),
				fmt.Sprintf("it is being deleted, but proxy service %s, which nodemend did not make, still publishes it as %s", live.ID, domain)}
		}
	}
	return nil
}
