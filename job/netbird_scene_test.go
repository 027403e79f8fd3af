package job

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/netbirdlab"
	"github.com/nodemend/nodemend/report"
)

const (
	netbirdFinalizer = "finalizers.netbird.io/httproute"
	netbirdHost      = "a.example.com"
	netbirdOnEdge    = "parentRefs: [{name: edge, namespace: netbird}]"
	netbirdToStore   = "{backendRefs: [{name: store, port: 8080}]}"
	netbirdAdmitsAll = "allowedRoutes: {namespaces: {from: All}}"
	netbirdPassword  = `{"auth":{"password_auth":{"enabled":true,"password":"open-sesame"}}}`
	netbirdLive      = "a.example.com /=id-store:8080"

	netbirdGateway   = "/apis/gateway.networking.k8s.io/v1/namespaces/netbird/gateways/edge"
	netbirdRoutes    = "/apis/gateway.networking.k8s.io/v1/namespaces/shop/httproutes/"
	netbirdResources = "/apis/netbird.io/v1alpha1/namespaces/shop/networkresources/"

	netbirdGuarded     = "web finalizer-missing fixed"
	netbirdReleased    = "web finalizer-left-over fixed"
	netbirdWaiting     = "web route-held deferred waiting"
	netbirdPublished   = "web proxy-missing fixed"
	netbirdRetargeted  = "web proxy-drift fixed"
	netbirdUnpublished = "web proxy-left-over fixed"
	netbirdTaken       = "web proxy-missing manual not-ours"
	netbirdCreated     = "store resource-missing fixed"
	netbirdReowned     = "store resource-drift fixed"
	netbirdDeleted     = "store resource-left-over fixed"
)

// netbirdScene starts with a public Gateway on a ready router, the Service shop/store, and an empty NetBird.
type netbirdScene struct {
	*scene
	api *netbirdlab.Server

	mu sync.Mutex
	// sent holds the methods of the last run's requests to NetBird.
	sent []string
}

func netbirdNewScene(t *testing.T) *netbirdScene {
	t.Helper()
	api, err := netbirdlab.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		api.Close()
		wantEqual(t, "requests that break NetBird's schema", api.Violations(), nil)
	})
	s := &netbirdScene{scene: newScene(t), api: api}
	s.enable(report.CheckNetbirdRoutes)
	s.flags = append(s.flags, "--netbird-url="+api.URL, "--netbird-token="+api.Token)
	s.use(nil)
	for _, namespace := range []string{"netbird", "shop"} {
		s.apply("v1", "Namespace", "name: "+namespace, "")
	}
	s.addClass("netbird-public", "gateway.netbird.io/controller")
	s.setRouter("True")
	s.setGateway("netbird-public", netbirdAdmitsAll)
	s.addService("store", "")
	return s
}

// netbirdReadyScene adds the route web, which the next run can publish.
func netbirdReadyScene(t *testing.T, hostnames ...string) *netbirdScene {
	t.Helper()
	s := netbirdNewScene(t)
	s.setRoute("web", strings.Join(append([]string{netbirdHost}, hostnames...), ","), netbirdToStore)
	s.run().want(report.StatusPending, netbirdGuarded, netbirdCreated, netbirdWaiting)
	s.ready("store")
	return s
}

func netbirdPublishedScene(t *testing.T, hostnames ...string) *netbirdScene {
	t.Helper()
	s := netbirdReadyScene(t, hostnames...)
	s.run().want(report.StatusRepaired, slices.Repeat([]string{netbirdPublished}, 1+len(hostnames))...)
	return s
}

// use sends the requests to NetBird through middleware, which may be nil.
func (s *netbirdScene) use(middleware lab.Middleware) {
	s.api.Use(func(next http.Handler) http.Handler {
		if middleware != nil {
			next = middleware(next)
		}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			s.sent = append(s.sent, r.Method)
			s.mu.Unlock()
			next.ServeHTTP(w, r)
		})
	})
}

func netbirdAnswer(status int, body string) lab.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func netbirdRefuse(status int) lab.Fault {
	return netbirdAnswer(status, fmt.Sprintf(`{"message":"not now","code":%d}`, status))
}

// run also holds every run to keeping its secrets.
func (s *netbirdScene) run(args ...string) result {
	s.Helper()
	s.mu.Lock()
	s.sent = nil
	s.mu.Unlock()
	r := s.scene.run(append(args, "--log-level=debug")...)
	written := r.stdout + r.stderr + s.ledger()
	for _, request := range r.requests {
		written += string(request.Body)
	}
	for _, secret := range []string{s.api.Token, netbirdlab.TokenHash, "open-sesame"} {
		if strings.Contains(written, secret) {
			s.Fatalf("the secret %s is in:\n%s", secret, written)
		}
	}
	return r
}

func (s *netbirdScene) ledger() string { return fmt.Sprint(s.ledgerData()) }

func (s *netbirdScene) wantSent(methods string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	wantEqual(s, "requests to NetBird", strings.Join(s.sent, " "), methods)
}

// wantWrites checks the writes to routes and resources, in order.
func (s *netbirdScene) wantWrites(r result, want ...string) {
	s.Helper()
	var got []string
	for _, write := range r.requests.Writes() {
		if write.Namespace != lab.Namespace && write.Resource != "events" {
			got = append(got, fmt.Sprint(write.Verb, " ", write.Name))
		}
	}
	wantEqual(s, "writes to the cluster", got, want)
}

// wantHeld wants a run with these findings that changes nothing on either server, the ledger aside.
func (s *netbirdScene) wantHeld(status report.Status, findings ...string) result {
	s.Helper()
	r := s.run().want(status, findings...)
	s.wantWrites(r)
	s.wantSent("GET")
	return r
}

// mend wants a run that sends these requests and fixes these findings, and then a run with nothing to do.
func (s *netbirdScene) mend(methods string, findings ...string) result {
	s.Helper()
	r := s.run().want(report.StatusRepaired, findings...)
	s.wantSent(methods)
	s.wantOnlyLeaseWrites(s.wantHeld(report.StatusClean).requests)
	return r
}

func (s *netbirdScene) apply(apiVersion, kind, metadata, rest string) {
	s.Helper()
	s.must(server.Apply(s.ctx, fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, metadata, rest)))
}

func (s *netbirdScene) merge(path, patch string) {
	s.Helper()
	s.must(server.Admin.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(path).Body([]byte(patch)).Do(s.ctx).Error())
}

func (s *netbirdScene) remove(path string) {
	s.Helper()
	s.must(server.Admin.CoreV1().RESTClient().Delete().AbsPath(path).Do(s.ctx).Error())
}

func netbirdCondition(kind, status string) string {
	return fmt.Sprintf(`"conditions": [{"type": %q, "status": %q, "reason": "Set", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]`, kind, status)
}

func (s *netbirdScene) addClass(name, controller string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "GatewayClass", "name: "+name, "spec: {controllerName: "+controller+"}")
}

func (s *netbirdScene) setRouter(ready string) {
	s.Helper()
	s.apply("netbird.io/v1alpha1", "NetworkRouter", "name: router, namespace: netbird",
		"spec: {dnsZoneRef: {name: example.com}}\nstatus: {"+netbirdCondition("Ready", ready)+"}")
}

func (s *netbirdScene) setGateway(class, allowedRoutes string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "Gateway", "name: edge, namespace: netbird",
		fmt.Sprintf("spec: {gatewayClassName: %s, listeners: [{name: router, port: 1, protocol: gateway.netbird.io/NetworkRouter, %s}]}", class, allowedRoutes))
}

func (s *netbirdScene) addService(name, spec string) {
	s.Helper()
	s.apply("v1", "Service", "namespace: shop, name: "+name, "spec: {ports: [{port: 8080, targetPort: 3000}], "+spec+"}")
}

func (s *netbirdScene) setRoute(name, hostnames, rules string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "HTTPRoute", "namespace: shop, name: "+name,
		fmt.Sprintf("spec: {%s, hostnames: [%s], rules: [%s]}", netbirdOnEdge, hostnames, rules))
}

func (s *netbirdScene) changePort() {
	s.Helper()
	s.setRoute("web", netbirdHost, "{backendRefs: [{name: store, port: 9090}]}")
}

func (s *netbirdScene) setResourceStatus(name, ready, id string) {
	s.Helper()
	s.merge(netbirdResources+name+"/status", fmt.Sprintf(`{"status": {"resourceID": %q, %s}}`, id, netbirdCondition("Ready", ready)))
}

// ready does the operator's part for a NetworkResource.
func (s *netbirdScene) ready(name string) {
	s.Helper()
	s.api.AddResource("id-" + name)
	s.setResourceStatus(name, "True", "id-"+name)
}

// seedOperators makes the proxy service that the operator would have, port 0 included.
func (s *netbirdScene) seedOperators() string {
	s.Helper()
	return s.api.Seed(`{"name": "a.example.com", "domain": "a.example.com", "mode": "http", "enabled": true,
		"targets": [{"target_id": "id-store", "target_type": "host", "protocol": "http", "port": 0, "enabled": true}]}`)
}

func (s *netbirdScene) objects(path string) []metav1.PartialObjectMetadata {
	s.Helper()
	text, err := server.Admin.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.ctx)
	s.must(err)
	var list metav1.PartialObjectMetadataList
	s.must(json.Unmarshal(text, &list))
	return list.Items
}

// wantRoutes checks all routes, each written as its name and then its finalizers.
func (s *netbirdScene) wantRoutes(want ...string) {
	s.Helper()
	var got []string
	for _, route := range s.objects(netbirdRoutes) {
		got = append(got, strings.Join(append([]string{route.Name}, route.Finalizers...), " "))
	}
	wantEqual(s, "routes", got, want)
}

// wantResources checks all NetworkResources, each written as its name and then the routes that own it.
func (s *netbirdScene) wantResources(want ...string) {
	s.Helper()
	var got []string
	for _, resource := range s.objects(netbirdResources) {
		text := resource.Name
		for _, owner := range resource.OwnerReferences {
			if owner.Kind != "Service" {
				text += " " + owner.Name
			}
		}
		got = append(got, text)
	}
	wantEqual(s, "NetworkResources", got, want)
}

func (s *netbirdScene) onlyProxy() netbirdlab.Service {
	s.Helper()
	all := s.api.Services()
	wantEqual(s, "proxy services", len(all), 1)
	return all[0]
}

func (s *netbirdScene) editProxy(patch string) {
	s.Helper()
	s.api.Edit(s.onlyProxy().ID, patch)
}

// wantProxies checks all proxy services, each written as its domain and then "path=resource:port [rewrite]" for each target.
func (s *netbirdScene) wantProxies(want ...string) {
	s.Helper()
	var got []string
	for _, proxy := range s.api.Services() {
		text := proxy.Domain
		for _, t := range proxy.Targets {
			text = strings.TrimSpace(fmt.Sprintf("%s %s=%s:%d %s", text, t.Path, t.TargetID, t.Port, t.Options.PathRewrite))
		}
		got = append(got, text)
	}
	wantEqual(s, "proxy services", slices.Sorted(slices.Values(got)), want)
}
