package netbird

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

const proxySection ledger.Section = "proxies"

// proxyRecord is the ledger's proof that nodemend owns one proxy service.
type proxyRecord struct {
	Server   string    `json:"server"`
	Domain   string    `json:"domain"`
	Route    name      `json:"route"`
	RouteUID types.UID `json:"routeUID"`
	// Marker is sent as the service's name, so that it is found again if the reply to the POST is lost.
	Marker string `json:"marker,omitempty"`
	ID     string `json:"id,omitempty"`
	// Protected is set if the service had a login or access limits, or was disabled.
	Protected bool `json:"protected,omitempty"`
	// Disabled is set from creating a service in place of a protected one until someone enables it.
	Disabled bool `json:"disabled,omitempty"`
}

// matches reports whether the record is for this service. The domain alone is not enough: anyone could have taken it.
func (r proxyRecord) matches(p *proxyService) bool { return p.Domain == r.Domain && r.identifies(p) }

// identifies is matches for a service that may have another domain by now.
func (r proxyRecord) identifies(p *proxyService) bool {
	return p.ID == r.ID || r.ID == "" && r.Marker != "" && p.Name == r.Marker
}

// refreshed returns what must still be known of a service if it disappears.
func (r proxyRecord) refreshed(live *proxyService) proxyRecord {
	r.ID = live.ID
	r.Disabled = r.Disabled && !live.Enabled
	r.Protected = live.protected()
	return r
}

// ownedProxies is the ledger's records for one management server. Those for other servers stay as they are.
type ownedProxies struct {
	table    ledger.Table[proxyRecord]
	server   string
	byDomain map[string]proxyRecord
}

func openOwnedProxies(l *ledger.Ledger, serverURL *url.URL) *ownedProxies {
	server := url.URL{Scheme: serverURL.Scheme, Host: strings.ToLower(serverURL.Host), Path: strings.TrimRight(serverURL.Path, "/")}
	owned := &ownedProxies{
		table:    ledger.Open[proxyRecord](l, proxySection),
		server:   server.String(),
		byDomain: map[string]proxyRecord{},
	}
	for record := range maps.Values(owned.table.All()) {
		if record.Server == owned.server {
			owned.byDomain[record.Domain] = record
		}
	}
	return owned
}

// all returns the records in the order of their domains.
func (o *ownedProxies) all() []proxyRecord {
	return slices.SortedFunc(maps.Values(o.byDomain), func(a, b proxyRecord) int { return strings.Compare(a.Domain, b.Domain) })
}

func (o *ownedProxies) key(domain string) string { return domain + "@" + o.server }

// put fails if the ledger has no room for the record.
func (o *ownedProxies) put(record proxyRecord) error {
	record.Server = o.server
	err := o.table.Put(o.key(record.Domain), record)
	if err != nil {
		return err
	}
	o.byDomain[record.Domain] = record
	return nil
}

func (o *ownedProxies) forget(domain string) {
	o.table.Delete(o.key(domain))
	delete(o.byDomain, domain)
}
