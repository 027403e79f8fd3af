package netbird

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/report"
)

const (
	controllerName = "gateway.netbird.io/controller"
	routerProtocol = "gateway.netbird.io/NetworkRouter"
	publicClass    = "netbird-public"
	privateClass   = "netbird-private"
)

// hold is why a route is left as it is. Deleting its proxy service would also lose its login.
type hold struct {
	check.Verdict
	why string
}

func waitFor(format string, args ...any) *hold {
	return &hold{check.Deferred(report.ReasonWaiting, ""), fmt.Sprintf(format, args...)}
}

func invalid(why, hint string) *hold { return &hold{check.Manual(report.ReasonInvalid, hint), why} }

func unsupported(what string) *hold {
	return &hold{check.Manual(report.ReasonUnsupported,
		"NetBird's proxy takes exact hostnames, and path prefixes that each lead to one ClusterIP Service in the route's namespace; change the route, or serve it elsewhere"),
		"it has " + what}
}

// attachment is where a route's parents put it.
type attachment struct {
	// router is zero if no parent is NetBird's.
	router name
	public bool
}

// attach follows the route's parents. known means that nodemend has handled the route before.
func (c *routeCheck) attach(r *route, known bool) (a attachment, held *hold) {
	var missing *hold
	for _, parent := range r.Spec.ParentRefs {
		if !parent.is(gateways) {
			continue
		}
		key := name{Namespace: cmp.Or(parent.Namespace, r.Metadata.Namespace), Name: parent.Name}
		g := c.gateways[key]
		if g == nil {
			missing = waitFor("its Gateway %s does not exist", key)
			continue
		}
		class := c.classes[name{Name: g.Spec.GatewayClassName}]
		if class == nil {
			absent := "the GatewayClass " + g.Spec.GatewayClassName + " of its Gateway does not exist"
			if isNetbirdClass(g.Spec.GatewayClassName) {
				// The operator's chart makes the classes only together with the flag that must be off.
				return a, invalid(absent, "create it with controllerName: "+controllerName)
			}
			missing = waitFor("%s", absent)
		}
		if class == nil || class.Spec.ControllerName != controllerName {
			continue
		}
		if held := cmp.Or(checkGateway(class, g), c.checkAdmitted(r, parent, g), c.checkReady(g)); held != nil {
			return a, held
		}
		if a.router != (name{}) && a.router != routerOf(g) {
			return a, unsupported("Gateways on different NetworkRouters")
		}
		a = attachment{router: routerOf(g), public: a.public || class.Metadata.Name == publicClass}
	}
	// The missing parent may be the one that published the route.
	if known && !a.public {
		return a, missing
	}
	return a, nil
}

func isNetbirdClass(className string) bool {
	return className == publicClass || className == privateClass
}

func firstListener(g *gateway) listener {
	if len(g.Spec.Listeners) == 0 {
		return listener{}
	}
	return g.Spec.Listeners[0]
}

func routerOf(g *gateway) name {
	return name{Namespace: g.Metadata.Namespace, Name: firstListener(g).Name}
}

func checkGateway(class *gatewayClass, g *gateway) *hold {
	switch {
	case !isNetbirdClass(class.Metadata.Name), class.Spec.ParametersRef != nil:
		return invalid("its GatewayClass "+class.Metadata.Name+" is not valid for NetBird", "use a class named "+publicClass+" or "+privateClass+", without parametersRef")
	case len(g.Spec.Listeners) != 1 || firstListener(g).Protocol != routerProtocol:
		return invalid("its Gateway "+g.id().String()+" is not valid for NetBird", "give the Gateway exactly one listener, with the protocol "+routerProtocol)
	}
	return nil
}

func (c *routeCheck) checkAdmitted(r *route, parent reference, g *gateway) *hold {
	l := firstListener(g)
	namespaceAllowed := r.Metadata.Namespace == g.Metadata.Namespace
	switch from := l.AllowedRoutes.Namespaces; from.From {
	case "", "Same":
	case "Selector":
		selector, err := metav1.LabelSelectorAsSelector(from.Selector)
		routeNamespace := c.namespaces[name{Name: r.Metadata.Namespace}]
		namespaceAllowed = err == nil && routeNamespace != nil && selector.Matches(labels.Set(routeNamespace.Metadata.Labels))
	default:
		namespaceAllowed = from.From == "All"
	}
	kinds := l.AllowedRoutes.Kinds
	kindAllowed := len(kinds) == 0 || slices.ContainsFunc(kinds, func(k reference) bool { return k.is(httpRoutes) })
	sectionMatches := parent.SectionName == "" || parent.SectionName == l.Name
	hostnamesMatch := !slices.ContainsFunc(r.Spec.Hostnames, func(h string) bool { return !l.serves(h) })
	if namespaceAllowed && kindAllowed && sectionMatches && hostnamesMatch {
		return nil
	}
	return invalid("the listener of Gateway "+g.id().String()+" does not admit it",
		"compare the route with the listener's name, hostname and allowedRoutes, which by default admits only the Gateway's own namespace")
}

func (l listener) serves(hostname string) bool {
	suffix, wildcard := strings.CutPrefix(l.Hostname, "*")
	return l.Hostname == "" || l.Hostname == hostname || wildcard && strings.HasSuffix(hostname, suffix)
}

// checkReady goes by the Gateway's Programmed condition. If no controller has set that, it goes by the router's Ready.
func (c *routeCheck) checkReady(g *gateway) *hold {
	programmed := g.Status.Conditions.of("Programmed")
	router := c.routers[routerOf(g)]
	switch {
	case programmed == metav1.ConditionFalse:
		return waitFor("its Gateway %s is not programmed", g.id())
	case router == nil:
		return waitFor("its NetworkRouter %s does not exist", routerOf(g))
	case programmed != metav1.ConditionTrue && !router.Status.ready():
		return waitFor("its NetworkRouter %s is not Ready", routerOf(g))
	}
	return nil
}
