package netbird_test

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
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	finalizer = "finalizers.netbird.io/httproute"
	host      = "a.example.com"
	onEdge    = "parentRefs: [{name: edge, namespace: netbird}]"
	toStore   = "{backendRefs: [{name: store, port: 8080}]}"
	admitsAll = "allowedRoutes: {namespaces: {from: All}}"
	password  = `{"auth":{"password_auth":{"enabled":true,"password":"open-sesame"}}}`
	live      = "a.example.com /=id-store:8080"

	gateway   = "/apis/gateway.networking.k8s.io/v1/namespaces/netbird/gateways/edge"
	routes    = "/apis/gateway.networking.k8s.io/v1/namespaces/shop/httproutes/"
	resources = "/apis/netbird.io/v1alpha1/namespaces/shop/networkresources/"

	guarded      = "web finalizer-missing fixed"
	released     = "web finalizer-left-over fixed"
	waiting      = "web route-held deferred waiting"
	published    = "web proxy-missing fixed"
	retargeted   = "web proxy-drift fixed"
	unpublished  = "web proxy-left-over fixed"
	disabled     = "web proxy-disabled manual invalid"
	netbirdTaken = "web proxy-missing manual not-ours"
	created      = "store resource-missing fixed"
	reowned      = "store resource-drift fixed"
	deleted      = "store resource-left-over fixed"
)

// scene starts with a public Gateway on a ready router, the Service shop/store, and an empty NetBird.
type scene struct {
	*checktest.Scene
	api *netbirdlab.Server

	mu sync.Mutex
	// sent holds the methods of the last run's requests to NetBird.
	sent []string
}

func newScene(t *testing.T) *scene {
	t.Helper()
	api, err := netbirdlab.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		api.Close()
		checktest.WantEqual(t, "requests that break NetBird's schema", api.Violations(), nil)
	})
	s := &scene{Scene: checktest.New(t), api: api}
	s.Enable(report.CheckNetbirdRoutes)
	s.Flags = append(s.Flags, "--netbird-url="+api.URL, "--netbird-token="+api.Token)
	s.use(nil)
	for _, namespace := range []string{"netbird", "shop"} {
		s.apply("v1", "Namespace", "name: "+namespace, "")
	}
	s.addClass("netbird-public", "gateway.netbird.io/controller")
	s.setRouter("True")
	s.setGateway("netbird-public", admitsAll)
	s.addService("store", "")
	return s
}

// readyScene adds the route web, which the next run can publish.
func readyScene(t *testing.T, hostnames ...string) *scene {
	t.Helper()
	s := newScene(t)
	s.setRoute("web", strings.Join(append([]string{host}, hostnames...), ","), toStore)
	s.Run().Want(report.StatusPending, guarded, created, waiting)
	s.ready("store")
	return s
}

func publishedScene(t *testing.T, hostnames ...string) *scene {
	t.Helper()
	s := readyScene(t, hostnames...)
	s.Run().Want(report.StatusRepaired, slices.Repeat([]string{published}, 1+len(hostnames))...)
	return s
}

// use sends the requests to NetBird through middleware, which may be nil.
func (s *scene) use(middleware lab.Middleware) {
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

func answer(status int, body string) lab.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}

func netbirdRefuse(status int) lab.Fault {
	return answer(status, fmt.Sprintf(`{"message":"not now","code":%d}`, status))
}

// Run also holds every run to keeping its secrets.
func (s *scene) Run(args ...string) checktest.Result {
	s.Helper()
	s.mu.Lock()
	s.sent = nil
	s.mu.Unlock()
	r := s.Scene.Run(append(args, "--log-level=debug")...)
	written := r.Stdout + r.Stderr + s.ledger()
	for _, request := range r.Requests {
		written += string(request.Body)
	}
	for _, secret := range []string{s.api.Token, netbirdlab.TokenHash, "open-sesame"} {
		if strings.Contains(written, secret) {
			s.Fatalf("the secret %s is in:\n%s", secret, written)
		}
	}
	return r
}

func (s *scene) ledger() string { return fmt.Sprint(s.LedgerData()) }

func (s *scene) wantSent(methods string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	checktest.WantEqual(s, "requests to NetBird", strings.Join(s.sent, " "), methods)
}

// wantWrites checks the writes to routes and resources, in order.
func (s *scene) wantWrites(r checktest.Result, want ...string) {
	s.Helper()
	var got []string
	for _, write := range r.Requests.Writes() {
		if write.Namespace != lab.Namespace && write.Resource != "events" {
			got = append(got, fmt.Sprint(write.Verb, " ", write.Name))
		}
	}
	checktest.WantEqual(s, "writes to the cluster", got, want)
}

// wantHeld wants a run with these findings that changes nothing on either server, the ledger aside.
func (s *scene) wantHeld(status report.Status, findings ...string) checktest.Result {
	s.Helper()
	r := s.Run().Want(status, findings...)
	s.wantWrites(r)
	s.wantSent("GET")
	return r
}

// mend wants a run that sends these requests and fixes these findings, and then a run with nothing to do.
func (s *scene) mend(methods string, findings ...string) checktest.Result {
	s.Helper()
	r := s.Run().Want(report.StatusRepaired, findings...)
	s.wantSent(methods)
	s.WantOnlyLeaseWrites(s.wantHeld(report.StatusClean).Requests)
	return r
}

func (s *scene) apply(apiVersion, kind, metadata, rest string) {
	s.Helper()
	s.Must(s.Cluster.Apply(s.Context(), fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\n%s", apiVersion, kind, metadata, rest)))
}

func (s *scene) merge(path, patch string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(path).Body([]byte(patch)).Do(s.Context()).Error())
}

func (s *scene) remove(path string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().RESTClient().Delete().AbsPath(path).Do(s.Context()).Error())
}

func condition(kind, status string) string {
	return fmt.Sprintf(`"conditions": [{"type": %q, "status": %q, "reason": "Set", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"}]`, kind, status)
}

func (s *scene) addClass(name, controller string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "GatewayClass", "name: "+name, "spec: {controllerName: "+controller+"}")
}

func (s *scene) setRouter(ready string) {
	s.Helper()
	s.apply("netbird.io/v1alpha1", "NetworkRouter", "name: router, namespace: netbird",
		"spec: {dnsZoneRef: {name: example.com}}\nstatus: {"+condition("Ready", ready)+"}")
}

func (s *scene) setGateway(class, allowedRoutes string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "Gateway", "name: edge, namespace: netbird",
		fmt.Sprintf("spec: {gatewayClassName: %s, listeners: [{name: router, port: 1, protocol: gateway.netbird.io/NetworkRouter, %s}]}", class, allowedRoutes))
}

func (s *scene) addService(name, spec string) {
	s.Helper()
	s.apply("v1", "Service", "namespace: shop, name: "+name, "spec: {ports: [{port: 8080, targetPort: 3000}], "+spec+"}")
}

func (s *scene) setRoute(name, hostnames, rules string) {
	s.Helper()
	s.apply("gateway.networking.k8s.io/v1", "HTTPRoute", "namespace: shop, name: "+name,
		fmt.Sprintf("spec: {%s, hostnames: [%s], rules: [%s]}", onEdge, hostnames, rules))
}

func (s *scene) changePort() {
	s.Helper()
	s.setRoute("web", host, "{backendRefs: [{name: store, port: 9090}]}")
}

func (s *scene) setResourceStatus(name, ready, id string) {
	s.Helper()
	s.merge(resources+name+"/status", fmt.Sprintf(`{"status": {"resourceID": %q, %s}}`, id, condition("Ready", ready)))
}

// ready does the operator's part for a NetworkResource.
func (s *scene) ready(name string) {
	s.Helper()
	s.api.AddResource("id-" + name)
	s.setResourceStatus(name, "True", "id-"+name)
}

// seedOperators makes the proxy service that the operator would have, port 0 included.
func (s *scene) seedOperators() string {
	s.Helper()
	return s.api.Seed(`{"name": "a.example.com", "domain": "a.example.com", "mode": "http", "enabled": true,
		"targets": [{"target_id": "id-store", "target_type": "host", "protocol": "http", "port": 0, "enabled": true}]}`)
}

func (s *scene) objects(path string) []metav1.PartialObjectMetadata {
	s.Helper()
	text, err := s.Cluster.Admin.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.Context())
	s.Must(err)
	var list metav1.PartialObjectMetadataList
	s.Must(json.Unmarshal(text, &list))
	return list.Items
}

// wantRoutes checks all routes, each written as its name and then its finalizers.
func (s *scene) wantRoutes(want ...string) {
	s.Helper()
	var got []string
	for _, route := range s.objects(routes) {
		got = append(got, strings.Join(append([]string{route.Name}, route.Finalizers...), " "))
	}
	checktest.WantEqual(s, "routes", got, want)
}

// wantResources checks all NetworkResources, each written as its name and then the routes that own it.
func (s *scene) wantResources(want ...string) {
	s.Helper()
	var got []string
	for _, resource := range s.objects(resources) {
		text := resource.Name
		for _, owner := range resource.OwnerReferences {
			if owner.Kind != "Service" {
				text += " " + owner.Name
			}
		}
		got = append(got, text)
	}
	checktest.WantEqual(s, "NetworkResources", got, want)
}

func (s *scene) onlyProxy() netbirdlab.Service {
	s.Helper()
	all := s.api.Services()
	checktest.WantEqual(s, "proxy services", len(all), 1)
	return all[0]
}

func (s *scene) editProxy(patch string) {
	s.Helper()
	s.api.Edit(s.onlyProxy().ID, patch)
}

// wantProxies checks all proxy services, each written as its domain and then "path=resource:port [rewrite]" for each target.
func (s *scene) wantProxies(want ...string) {
	s.Helper()
	var got []string
	for _, proxy := range s.api.Services() {
		text := proxy.Domain
		for _, t := range proxy.Targets {
			text = strings.TrimSpace(fmt.Sprintf("%s %s=%s:%d %s", text, t.Path, t.TargetID, t.Port, t.Options.PathRewrite))
		}
		got = append(got, text)
	}
	checktest.WantEqual(s, "proxy services", slices.Sorted(slices.Values(got)), want)
}
