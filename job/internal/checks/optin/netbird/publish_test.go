package netbird_test

import (
	"net/http"
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdPublishesANewRouteOnceWithItsPortNotZero(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	s.wantSent("GET")
	s.wantRoutes("web " + finalizer)
	s.wantResources("store web")
	resource := s.objects(resources)[0]
	checktest.WantEqual(t, "labels", resource.Labels, checktest.Labels{"app.kubernetes.io/managed-by": "nodemend"})
	checktest.WantEqual(t, "controller", resource.OwnerReferences[0].Kind == "Service" && *resource.OwnerReferences[0].Controller, true)

	atPost := make(chan string, 8)
	s.use(checktest.On(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		atPost <- s.ledger()
		next.ServeHTTP(w, r)
	}))
	s.mend("GET POST", published)
	s.wantProxies(live)
	proxy := s.onlyProxy()
	checktest.WantEqual(t, "enabled", proxy.Enabled, true)
	s.WantText(<-atPost, proxy.Name, host, string(s.objects(routes)[0].UID))
	s.WantText(s.ledger(), `"id":"`+proxy.ID+`"`)
}

func TestNetbirdDoesNotTakeAnyReadyConditionForReady(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.changePort()
	s.setResourceStatus("store", "False", "id-store")
	s.wantHeld(report.StatusPending, waiting)
	s.setResourceStatus("store", "True", "")
	s.wantHeld(report.StatusPending, waiting)
	s.wantProxies(live)
}

func TestNetbirdAsksTheRouterUnlessTheGatewayKnows(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	programmed := func(status string) {
		s.merge(gateway+"/status", `{"status": {`+condition("Programmed", status)+`}}`)
	}
	programmed("False")
	s.wantHeld(report.StatusPending, waiting)
	programmed("Unknown")
	s.setRouter("False")
	s.wantHeld(report.StatusPending, waiting)
	s.setRouter("True")
	s.mend("GET POST", published)
}

func TestNetbirdIgnoresAnotherControllersClass(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.addClass("other", "example.com/controller")
	s.setGateway("other", admitsAll)
	s.setRoute("web", host, toStore)
	s.wantHeld(report.StatusClean)
}

func TestNetbirdDoesNotIgnoreAllowedRoutes(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.setRoute("web", host, toStore)
	for _, allowed := range []string{
		"",
		"allowedRoutes: {namespaces: {from: All}, kinds: [{kind: TCPRoute}]}",
		"allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {public: allowed}}}}",
	} {
		s.setGateway("netbird-public", allowed)
		s.wantHeld(report.StatusAttention, "web route-held manual invalid")
	}
	s.apply("v1", "Namespace", "name: shop, labels: {public: allowed}", "")
	s.Run().Want(report.StatusPending, guarded, created, waiting)
}

func TestNetbirdKeepsAPrivateGatewayOffTheInternet(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.addClass("netbird-private", "gateway.netbird.io/controller")
	s.setGateway("netbird-private", admitsAll)
	s.mend("GET DELETE", unpublished)
	s.wantProxies()
	s.wantResources("store web")
}

func TestNetbirdPutKeepsTheLoginAndNoPostFollows(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.editProxy(password)
	s.editProxy(`{"access_restrictions": {"allowed_cidrs": ["192.0.2.0/24"]}, "pass_host_header": true, "enabled": false, "later_field": "kept"}`)
	before := s.onlyProxy()
	s.changePort()
	s.Run().Want(report.StatusAttention, retargeted, disabled)
	s.wantSent("GET GET PUT")
	s.wantProxies("a.example.com /=id-store:9090")
	s.WantText(s.onlyProxy().Raw, "open-sesame", "192.0.2.0/24", `"pass_host_header":true`, `"later_field":"kept"`, before.Name, before.ID)
	checktest.WantEqual(t, "enabled", s.onlyProxy().Enabled, false)
}

func TestNetbirdReportsAServiceThatAPutWouldHarm(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.changePort()
	s.editProxy(`{"auth": {"header_auths": [{"enabled": true, "header": "X-Key", "value": "a"}, {"enabled": true, "header": "X-Key", "value": "b"}]}}`)
	s.wantHeld(report.StatusAttention, "web proxy-drift manual unsupported")
	s.editProxy(`{"auth": {"header_auths": null}, "terminated": true}`)
	s.wantHeld(report.StatusAttention, "web proxy-drift manual invalid")
}

func TestNetbirdDoesNotIgnorePathMatches(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.addService("api", "")
	s.setRoute("web", host, toStore+", {matches: [{path: {type: PathPrefix, value: /api}}], backendRefs: [{name: api, port: 8080}]}")
	s.Run().Want(report.StatusPending, "api resource-missing fixed", waiting)
	s.ready("api")
	s.mend("GET GET PUT", retargeted)
	s.wantProxies(live + " /api=id-api:8080 preserve")

	s.setRoute("web", host, toStore)
	s.mend("GET GET PUT", retargeted, "api resource-left-over fixed")
	s.wantResources("store web")
}

func TestNetbirdHoldsWhatTheProxyCannotExpress(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.addService("headless", "clusterIP: None")
	for name, route := range map[string]struct{ hostnames, rules string }{
		"a header match":                 {host, "{matches: [{headers: [{name: a, value: b}]}], backendRefs: [{name: store, port: 8080}]}"},
		"an exact path":                  {host, "{matches: [{path: {type: Exact, value: /a}}], backendRefs: [{name: store, port: 8080}]}"},
		"a filter":                       {host, "{filters: [{type: URLRewrite, urlRewrite: {hostname: b.example.com}}], backendRefs: [{name: store, port: 8080}]}"},
		"weighted backends":              {host, "{backendRefs: [{name: store, port: 8080, weight: 9}, {name: store, port: 9090, weight: 1}]}"},
		"a headless Service":             {host, "{backendRefs: [{name: headless, port: 8080}]}"},
		"a backend in another namespace": {host, "{backendRefs: [{name: store, namespace: netbird, port: 8080}]}"},
		"a wildcard hostname":            {`"*.example.com"`, toStore},
	} {
		t.Log(name)
		s.setRoute("web", route.hostnames, route.rules)
		s.wantHeld(report.StatusAttention, "web route-held manual unsupported")
	}
	s.wantProxies(live)
}

func TestNetbirdDryRunSendsOnlyGet(t *testing.T) {
	t.Parallel()
	s := publishedScene(t, "b.example.com")
	s.setRoute("web", "a.example.com, c.example.com", "{backendRefs: [{name: store, port: 9090}]}")
	r := s.Run("--dry-run").Want(report.StatusPending, "web proxy-drift planned", "web proxy-left-over planned", "web proxy-missing planned")
	s.wantSent("GET")
	checktest.WantEqual(t, "writes", r.Requests.Writes(), nil)
}

func TestNetbirdSaysThatItsClassIsMissing(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.setGateway("netbird-private", admitsAll)
	s.setRoute("web", host, toStore)
	s.WantText(s.wantHeld(report.StatusAttention, "web route-held manual invalid").Stdout, "GatewayClass netbird-private", "gateway.netbird.io/controller")
	s.setGateway("someone-elses", admitsAll)
	s.wantHeld(report.StatusClean)
}
