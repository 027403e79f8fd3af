package netbird

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

// What was protected never comes back open without a person's act. The invariants:
//
//   - A protected service marks its hostname, and each route that has or wants that hostname.
//   - A mark goes by name, on whatever management server. It outlives what it marks by keepProtectionFor.
//   - A service is created locked if its route, or one of that route's hostnames, is marked.
//   - A person lifts the marks by opening the service in NetBird.
//   - A protected service's own record goes only after its marks are in the ledger.

const (
	protectionSection ledger.Section = "protected"
	keepProtectionFor                = 90 * 24 * time.Hour
)

// mark is the name of a record, such as "hostname/shop.example.com" or "route/shop/web".
type mark string

func hostnameMark(domain string) mark { return mark("hostname/" + domain) }
func routeMark(route name) mark       { return mark("route/" + route.String()) }

type protectionRecord struct {
	// GoneAt is when a run first saw no protected service behind the mark.
	GoneAt time.Time `json:"goneAt,omitzero"`
}

// protections are the marks.
type protections struct {
	table ledger.Table[protectionRecord]
	// present and lifted are those of the services that this run found protected, and newly opened.
	present, lifted sets.Set[mark]
}

func openProtections(l *ledger.Ledger) *protections {
	return &protections{table: ledger.Open[protectionRecord](l, protectionSection), present: sets.New[mark](), lifted: sets.New[mark]()}
}

// see takes in whether a route's hostname is protected now.
func (p *protections) see(domain string, route name, protected bool) {
	switch {
	case protected:
		p.present.Insert(hostnameMark(domain), routeMark(route))
	case p.isStored(hostnameMark(domain)):
		p.lifted.Insert(hostnameMark(domain), routeMark(route))
	}
}

// store follows the last call of see.
func (p *protections) store(clock ledger.Clock) {
	for m := range p.present {
		_ = p.table.Put(string(m), protectionRecord{}) // if the ledger is full, the service's record stays in its place
	}
	for _, key := range p.table.Names() {
		switch record, _ := p.table.Get(key); {
		case p.present.Has(mark(key)):
		case p.lifted.Has(mark(key)):
			p.table.Delete(key)
		case record.GoneAt.IsZero():
			_ = p.table.Put(key, protectionRecord{GoneAt: clock.Stamp().UTC()}) // unsaved, the mark only lasts longer
		case clock.Passed(keepProtectionFor, record.GoneAt):
			p.table.Expire(key)
		}
	}
}

func (p *protections) isStored(m mark) bool {
	_, found := p.table.Get(string(m))
	return found
}

// outlive reports whether nothing is lost if the service's record goes.
func (p *protections) outlive(record proxyRecord) bool {
	return !record.Protected || p.isStored(hostnameMark(record.Domain)) && p.isStored(routeMark(record.Route))
}

// cover reports whether a new service of the route must be locked.
func (p *protections) cover(d *desiredRoute) bool {
	marks := []mark{routeMark(d.id())}
	for _, domain := range d.hostnames {
		marks = append(marks, hostnameMark(domain))
	}
	return slices.ContainsFunc(marks, func(m mark) bool { return p.present.Has(m) || p.isStored(m) })
}

// noteProtection brings the services' records and the marks up to what NetBird shows.
func (c *routeCheck) noteProtection() {
	for _, record := range c.owned.all() {
		live := c.serviceOf(record)
		if live != nil {
			record = record.refreshed(live)
			_ = c.owned.put(record) // if the ledger is full, the marker still identifies the service
		}
		if live != nil || record.Protected {
			c.protections.see(record.Domain, record.Route, record.Protected)
		}
	}
	// A service of someone else counts too, since deleting it is how a hostname is freed for nodemend.
	for _, d := range c.desired {
		for _, domain := range d.Spec.Hostnames {
			if live := c.proxyAt(domain); live != nil && live.protected() {
				c.protections.see(domain, d.id(), true)
			}
		}
	}
	c.protections.store(c.clock)
}
