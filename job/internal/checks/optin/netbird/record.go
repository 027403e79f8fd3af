package netbird

import "k8s.io/apimachinery/pkg/types"

// Record settles which proxy services are nodemend's, and which hostnames are protected.
func (c *routeCheck) Record() {
	if c.waitingFor != "" {
		return
	}
	c.desired = c.desiredRoutes()
	c.byUID = map[types.UID]*desiredRoute{}
	for _, b := range c.broken {
		// A route that cannot be decoded counts as held, so that nothing of it is cleaned up.
		c.byUID[b.Ref.UID] = &desiredRoute{route: &route{}, held: &hold{}}
	}
	for _, d := range c.desired {
		c.byUID[d.Metadata.UID] = d
		c.adopt(d)
		if d.held == nil && d.terminating() {
			d.held = c.heldByForeignService(d)
		}
	}
	c.noteProtection()
	for _, record := range c.owned.all() {
		if c.isDoneWith(record) {
			c.forget(record)
		}
	}
}

// isDoneWith reports whether the record's service is gone and not wanted, or was adopted under a new domain.
func (c *routeCheck) isDoneWith(record proxyRecord) bool {
	live := c.serviceOf(record)
	if live == nil {
		return !c.isWanted(record)
	}
	return !record.matches(live) && c.ownedProxyAt(live.Domain) == live
}
