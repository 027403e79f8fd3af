package netbird

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const takenHint = "give the route another hostname, or free this one; to take over a proxy service, list its id in NETBIRD_ADOPT"

// deleteUnwantedProxies goes through the ledger's records, and deletes each service that its route no longer asks for.
func (p *planner) deleteUnwantedProxies() {
	for _, record := range p.owned.all() {
		object := httpRoutes.Named(record.Route.Namespace, record.Route.Name).WithUID(record.RouteUID)
		switch live := p.serviceOf(record); {
		case p.isDoneWith(record): // it stays as the only memory of a protection
		case live != nil && !record.matches(live):
			verdict := check.Manual(report.ReasonNotOurs, "in NetBird, give it its old domain back or delete it; to keep the new domain, make that the route's hostname")
			p.Hold(verdict, newFinding(object, codeProxyRenamed, fmt.Sprintf("proxy service %s was made for %s, and now publishes the route as %s", live.ID, record.Domain, live.Domain)))
		case p.isWanted(record):
		default:
			finding := newFinding(object, codeProxyLeftOver, record.Domain+" is still published, but the route no longer asks for it")
			fix := p.add("Unpublished", object, finding, &deleteProxyStep{check: p.routeCheck, record: record})
			p.detachFixes[live] = fix
			p.cleanUps.start(fix, record.RouteUID)
		}
	}
}

// isWanted reports whether a record's route still asks for its hostname. A held route keeps all that it has, unless it is being deleted.
func (c *routeCheck) isWanted(record proxyRecord) bool {
	d := c.byUID[record.RouteUID]
	if d == nil {
		return false
	}
	if d.held != nil && !d.terminating() {
		return true
	}
	return slices.Contains(d.hostnames, record.Domain)
}

// syncProxies creates the services that routes ask for, and updates those with the wrong targets.
func (p *planner) syncProxies() {
	claimed := map[string]name{}
	for _, d := range p.desired {
		if d.awaited != (name{}) {
			p.Hold(check.Deferred(report.ReasonWaiting, ""), newFinding(d.as(httpRoutes), codeRouteHeld, "NetBird's operator has yet to make its NetworkResource "+d.awaited.String()+" Ready"))
		}
		for _, domain := range d.hostnames {
			held := p.claim(d, domain, claimed)
			if held != nil {
				p.Hold(held.Verdict, newFinding(d.as(httpRoutes), codeProxyMissing, held.why))
			} else if d.targets != nil {
				p.publish(d, domain)
			}
		}
	}
}

// claim reserves the hostname for the route, or says why the route cannot have it.
func (p *planner) claim(d *desiredRoute, domain string, claimed map[string]name) *hold {
	taken := func(by string) *hold {
		return &hold{check.Manual(report.ReasonNotOurs, takenHint), domain + " belongs to " + by}
	}
	owner, recorded := p.owned.byDomain[domain]
	ownedByOtherRoute := recorded && owner.RouteUID != d.Metadata.UID
	live := p.proxyAt(domain)
	switch {
	case ownedByOtherRoute && p.detachFixes[live] != nil:
		return waitFor("%s is being withdrawn from route %s", domain, owner.Route)
	case ownedByOtherRoute:
		return taken("route " + owner.Route.String())
	case live != nil && p.ownedProxyAt(domain) == nil:
		return taken("proxy service " + live.ID + ", which nodemend did not make")
	case claimed[domain] != (name{}):
		return taken("the older route " + claimed[domain].String())
	}
	claimed[domain] = d.id()
	return nil
}

func (p *planner) publish(d *desiredRoute, domain string) {
	record := p.owned.byDomain[domain]
	switch live := p.serviceOf(record); {
	case live == nil:
		p.createProxy(d, domain)
	case record.matches(live): // or else it is reported as renamed
		p.updateProxy(d, live)
	}
}

func (p *planner) createProxy(d *desiredRoute, domain string) {
	record := p.owned.byDomain[domain]
	// A service that ran open beside protected ones was a person's choice.
	wasOpen := record.ID != "" && !record.Protected
	locked := record.Protected || !wasOpen && p.protections.cover(d)
	record = proxyRecord{Domain: domain, Route: d.id(), RouteUID: d.Metadata.UID, Marker: record.Marker, Protected: locked, Disabled: locked}

	object := d.as(httpRoutes)
	finding := newFinding(object, codeProxyMissing, domain+" is not published")
	finding.Hint = "it is open to the internet until someone adds a login in NetBird"
	if locked {
		finding.Hint = "this route or one of its hostnames had a login or access limits, so it comes disabled and with a password that nobody knows; set them in NetBird, then enable it"
	}
	p.add("Published", object, finding, &createProxyStep{check: p.routeCheck, record: record, targets: d.targets}, p.finalizerFixes[d.Metadata.UID]...)
}

func (p *planner) updateProxy(d *desiredRoute, live *proxyService) {
	object := d.as(httpRoutes)
	record := p.owned.byDomain[live.Domain]
	drifted := !sameTargets(live.Targets, d.targets)
	// The drift of a terminated service is reported with that cause.
	if code, down := outage(live, record, d.targets); down != nil && (!drifted || !live.Terminated) {
		p.Hold(down.Verdict, newFinding(object, code, down.why))
	}
	if !drifted {
		return
	}
	var mappings []string
	for _, b := range d.backends {
		mappings = append(mappings, fmt.Sprintf("%s to %s:%d", b.path, b.resource.Name, b.port))
	}
	finding := newFinding(object, codeProxyDrift, text.Clip(live.Domain+" does not send "+strings.Join(mappings, ", "), 400))
	if verdict, held := cannotUpdate(live); held {
		p.Hold(verdict, finding)
		return
	}
	p.detachFixes[live] = p.add("Retargeted", object, finding, &updateProxyStep{check: p.routeCheck, record: record, targets: d.targets})
}
