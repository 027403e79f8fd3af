package job

import (
	"net/http"
	"testing"

	"github.com/nodemend/nodemend/report"
)

func TestNetbirdPublishesANewRouteOnceWithItsPortNotZero(t *testing.T) {
	s := netbirdReadyScene(t)
	s.wantSent("GET")
	s.wantRoutes("web " + netbirdFinalizer)
	s.wantResources("store web")
	resource := s.objects(netbirdResources)[0]
	wantEqual(t, "labels", resource.Labels, labelMap{"app.kubernetes.io/managed-by": "nodemend"})
	wantEqual(t, "controller", resource.OwnerReferences[0].Kind == "Service" && *resource.OwnerReferences[0].Controller, true)

	atPost := make(chan string, 8)
	s.use(on(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		atPost <- s.ledger()
		next.ServeHTTP(w, r)
	}))
	s.mend("GET POST", netbirdPublished)
	s.wantProxies(netbirdLive)
	proxy := s.onlyProxy()
	wantEqual(t, "enabled", proxy.Enabled, true)
	s.wantText(<-atPost, proxy.Name, netbirdHost, string(s.objects(netbirdRoutes)[0].UID))
	s.wantText(s.ledger(), `"id":"`+proxy.ID+`"`)
}

func TestNetbirdDoesNotTakeAnyReadyConditionForReady(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.changePort()
	s.setResourceStatus("store", "False", "id-store")
	s.wantHeld(report.StatusPending, netbirdWaiting)
	s.setResourceStatus("store", "True", "")
	s.wantHeld(report.StatusPending, netbirdWaiting)
	s.wantProxies(netbirdLive)
}

func TestNetbirdAsksTheRouterUnlessTheGatewayKnows(t *testing.T) {
	s := netbirdReadyScene(t)
	programmed := func(status string) {
		s.merge(netbirdGateway+"/status", `{"status": {`+netbirdCondition("Programmed", status)+`}}`)
	}
	programmed("False")
	s.wantHeld(report.StatusPending, netbirdWaiting)
	programmed("Unknown")
	s.setRouter("False")
	s.wantHeld(report.StatusPending, netbirdWaiting)
	s.setRouter("True")
	s.mend("GET POST", netbirdPublished)
}

func TestNetbirdIgnoresAnotherControllersClass(t *testing.T) {
	s := netbirdNewScene(t)
	s.addClass("other", "example.com/controller")
	s.setGateway("other", netbirdAdmitsAll)
	s.setRoute("web", netbirdHost, netbirdToStore)
	s.wantHeld(report.StatusClean)
}

func TestNetbirdDoesNotIgnoreAllowedRoutes(t *testing.T) {
	s := netbirdNewScene(t)
	s.setRoute("web", netbirdHost, netbirdToStore)
	for _, allowed := range []string{
		"",
		"allowedRoutes: {namespaces: {from: All}, kinds: [{kind: TCPRoute}]}",
		"allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {public: allowed}}}}",
	} {
		s.setGateway("netbird-public", allowed)
		s.wantHeld(report.StatusAttention, "web route-held manual invalid")
	}
	s.apply("v1", "Namespace", "name: shop, labels: {public: allowed}", "")
	s.run().want(report.StatusPending, netbirdGuarded, netbirdCreated, netbirdWaiting)
}

func TestNetbirdKeepsAPrivateGatewayOffTheInternet(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.addClass("netbird-private", "gateway.netbird.io/controller")
	s.setGateway("netbird-private", netbirdAdmitsAll)
	s.mend("GET DELETE", netbirdUnpublished)
	s.wantProxies()
	s.wantResources("store web")
}

func TestNetbirdPutKeepsTheLoginAndNoPostFollows(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.editProxy(netbirdPassword)
	s.editProxy(`{"access_restrictions": {"allowed_cidrs": ["192.0.2.0/24"]}, "pass_host_header": true, "enabled": false, "later_field": "kept"}`)
	before := s.onlyProxy()
	s.changePort()
	s.mend("GET GET PUT", netbirdRetargeted)
	s.wantProxies("a.example.com /=id-store:9090")
	s.wantText(s.onlyProxy().Raw, "open-sesame", "192.0.2.0/24", `"pass_host_header":true`, `"later_field":"kept"`, before.Name, before.ID)
	wantEqual(t, "enabled", s.onlyProxy().Enabled, false)
}

func TestNetbirdReportsAServiceThatAPutWouldHarm(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.changePort()
	s.editProxy(`{"auth": {"header_auths": [{"enabled": true, "header": "X-Key", "value": "a"}, {"enabled": true, "header": "X-Key", "value": "b"}]}}`)
	s.wantHeld(report.StatusAttention, "web proxy-drift manual unsupported")
	s.editProxy(`{"auth": {"header_auths": null}, "terminated": true}`)
	s.wantHeld(report.StatusAttention, "web proxy-drift manual invalid")
}

func TestNetbirdDoesNotIgnorePathMatches(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.addService("api", "")
	s.setRoute("web", netbirdHost, netbirdToStore+", {matches: [{path: {type: PathPrefix, value: /api}}], backendRefs: [{name: api, port: 8080}]}")
	s.run().want(report.StatusPending, "api resource-missing fixed", netbirdWaiting)
	s.ready("api")
	s.mend("GET GET PUT", netbirdRetargeted)
	s.wantProxies(netbirdLive + " /api=id-api:8080 preserve")

	s.setRoute("web", netbirdHost, netbirdToStore)
	s.mend("GET GET PUT", netbirdRetargeted, "api resource-left-over fixed")
	s.wantResources("store web")
}

func TestNetbirdHoldsWhatTheProxyCannotExpress(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.addService("headless", "clusterIP: None")
	for name, route := range map[string]struct{ hostnames, rules string }{
		"a header match":                 {netbirdHost, "{matches: [{headers: [{name: a, value: b}]}], backendRefs: [{name: store, port: 8080}]}"},
		"an exact path":                  {netbirdHost, "{matches: [{path: {type: Exact, value: /a}}], backendRefs: [{name: store, port: 8080}]}"},
		"a filter":                       {netbirdHost, "{filters: [{type: URLRewrite, urlRewrite: {hostname: b.example.com}}], backendRefs: [{name: store, port: 8080}]}"},
		"weighted backends":              {netbirdHost, "{backendRefs: [{name: store, port: 8080, weight: 9}, {name: store, port: 9090, weight: 1}]}"},
		"a headless Service":             {netbirdHost, "{backendRefs: [{name: headless, port: 8080}]}"},
		"a backend in another namespace": {netbirdHost, "{backendRefs: [{name: store, namespace: netbird, port: 8080}]}"},
		"a wildcard hostname":            {`"*.example.com"`, netbirdToStore},
	} {
		t.Log(name)
		s.setRoute("web", route.hostnames, route.rules)
		s.wantHeld(report.StatusAttention, "web route-held manual unsupported")
	}
	s.wantProxies(netbirdLive)
}

func TestNetbirdDryRunSendsOnlyGet(t *testing.T) {
	s := netbirdPublishedScene(t, "b.example.com")
	s.setRoute("web", "a.example.com, c.example.com", "{backendRefs: [{name: store, port: 9090}]}")
	r := s.run("--dry-run").want(report.StatusPending, "web proxy-drift planned", "web proxy-left-over planned", "web proxy-missing planned")
	s.wantSent("GET")
	wantEqual(t, "writes", r.requests.Writes(), nil)
}

func TestNetbirdSaysThatItsClassIsMissing(t *testing.T) {
	s := netbirdNewScene(t)
	s.setGateway("netbird-private", netbirdAdmitsAll)
	s.setRoute("web", netbirdHost, netbirdToStore)
	s.wantText(s.wantHeld(report.StatusAttention, "web route-held manual invalid").stdout, "GatewayClass netbird-private", "gateway.netbird.io/controller")
	s.setGateway("someone-elses", netbirdAdmitsAll)
	s.wantHeld(report.StatusClean)
}
