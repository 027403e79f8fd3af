// Package netbird publishes HTTPRoutes through NetBird's reverse proxy, and cleans up
// after them. A proxy service has no owner field, so the ledger is the only proof of ownership.
package netbird

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// Options are the settings that the check uses.
type Options struct {
	URL   config.Endpoint
	Token config.Token
	Roots config.Roots
	// Adopt holds the ids of existing proxy services to take over.
	Adopt []string
}

// Define returns the check under these options.
func Define(options Options) check.Definition {
	return check.Definition{
		Name:    report.CheckNetbirdRoutes,
		Needs:   needs(),
		Invalid: options.validate(),
		New: func(handle check.Handle) check.Check {
			return &routeCheck{
				client:      handle.Client,
				ledger:      handle.Ledger,
				clock:       handle.Clock,
				api:         newAPI(options),
				protections: openProtections(handle.Ledger),
				owned:       openOwnedProxies(handle.Ledger, options.URL.URL),
				adoptIDs:    options.Adopt,
			}
		},
	}
}

func (o Options) validate() (err error) {
	if !o.URL.IsSet() {
		err = errors.New("NODEMEND_NETBIRD_URL is not set; netbird-routes needs the URL of NetBird's management server")
	}
	if o.Token.Secret == "" {
		err = errors.Join(err, errors.New("NODEMEND_NETBIRD_TOKEN is not set; netbird-routes needs a personal access token"))
	}
	return err
}

func needs() (all cluster.Permissions) {
	for _, resource := range []cluster.Resource{gatewayClasses, gateways, httpRoutes, routers, networkResources, services, namespaces, cluster.Pods, cluster.Leases} {
		all = all.And(resource.In("").Allow(cluster.VerbList))
	}
	return all.ToFix(httpRoutes.In("").Allow(cluster.VerbPatch), networkResources.In("").Allow(cluster.VerbCreate, cluster.VerbPatch, cluster.VerbDelete))
}

const (
	codeFinalizerMissing  report.Code = "finalizer-missing"
	codeFinalizerLeftOver report.Code = "finalizer-left-over"
	codeResourceMissing   report.Code = "resource-missing"
	codeResourceDrift     report.Code = "resource-drift"
	codeResourceLeftOver  report.Code = "resource-left-over"
	codeProxyMissing      report.Code = "proxy-missing"
	codeProxyDrift        report.Code = "proxy-drift"
	codeProxyLeftOver     report.Code = "proxy-left-over"
	codeProxyDisabled     report.Code = "proxy-disabled"
	codeProxyDown         report.Code = "proxy-down"
	codeProxyRenamed      report.Code = "proxy-renamed"
	codeRouteHeld         report.Code = "route-held"
)

type routeCheck struct {
	client      *cluster.Client
	ledger      *ledger.Ledger
	clock       ledger.Clock
	api         *api
	protections *protections
	owned       *ownedProxies
	adoptIDs    []string

	// waitingFor names a CRD that is missing.
	waitingFor string
	// reportOnly is the verdict on every fix while NetBird's operator may be doing this work.
	reportOnly *check.Verdict
	broken     []cluster.Broken

	classes    map[name]*gatewayClass
	gateways   map[name]*gateway
	routes     map[name]*route
	routers    map[name]*router
	resources  map[name]*networkResource
	services   map[name]*service
	namespaces map[name]*namespace
	proxies    []*proxyService

	// Record fills in these. desired holds every route, oldest first.
	desired []*desiredRoute
	byUID   map[types.UID]*desiredRoute
}

// Observe fails if any read does: a failed list is not an empty one.
func (c *routeCheck) Observe(ctx context.Context) error {
	for _, read := range []func() error{
		func() error { return listInto(ctx, c, gatewayClasses, &c.classes) },
		func() error { return listInto(ctx, c, gateways, &c.gateways) },
		func() error { return listInto(ctx, c, routers, &c.routers) },
		// Resources come before routes, so that a new route's resource never looks unused.
		func() error { return listInto(ctx, c, networkResources, &c.resources) },
		func() error { return listInto(ctx, c, httpRoutes, &c.routes) },
		func() error { return listInto(ctx, c, services, &c.services) },
		func() error { return listInto(ctx, c, namespaces, &c.namespaces) },
	} {
		err := read()
		if err != nil || c.waitingFor != "" {
			return err
		}
	}
	c.reportOnly = detectOperator(ctx, c.client)
	var err error
	c.proxies, err = c.api.list(ctx)
	// With part of the ledger unknown, a service of ours would pass for foreign, and lose its finalizer.
	return cmp.Or(err, c.ledger.Damage())
}

func listInto[T any, P interface {
	*T
	id() name
}](ctx context.Context, c *routeCheck, resource cluster.Resource, into *map[name]*T) error {
	items, broken, err := cluster.ListEach[T](ctx, c.client, resource.In(""), cluster.Filter{})
	if cluster.IsAbsentResource(err) && resource.Group != corev1.GroupName {
		c.waitingFor = "the CRD " + resource.Plural + "." + resource.Group + " is not installed, or does not serve " + resource.Version
		return nil
	}
	c.broken = append(c.broken, broken...)
	*into = make(map[name]*T, len(items))
	for _, item := range items {
		(*into)[P(item).id()] = item
	}
	return err
}

func newFinding(object cluster.Ref, code report.Code, message string) report.Finding {
	return check.About(object, report.CheckNetbirdRoutes, code, "", message)
}
