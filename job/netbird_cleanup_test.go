package job

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdLeavesNoRemovedHostnamePublished(t *testing.T) {
	s := netbirdPublishedScene(t, "b.example.com")
	s.setRoute("web", netbirdHost, netbirdToStore)
	s.mend("GET DELETE", netbirdUnpublished)
	s.wantProxies(netbirdLive)
	s.wantResources("store web")
	wantEqual(t, "entry kept", strings.Contains(s.ledger(), `"domain":"b.example.com"`), false)
}

func TestNetbirdFinalizerDoesNotStickWithoutTheGateway(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.merge(netbirdRoutes+"web", `{"metadata": {"finalizers": ["gateway.netbird.io/httproute", "example.com/keep", "finalizers.netbird.io", "`+netbirdFinalizer+`"]}}`)
	s.remove(netbirdGateway)
	s.wantHeld(report.StatusPending, netbirdWaiting)

	s.remove(netbirdRoutes + "web")
	id := s.onlyProxy().ID
	s.use(on(http.MethodDelete, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		s.api.Remove(id)
		next.ServeHTTP(w, r)
	}))
	s.wantWrites(s.mend("GET DELETE", netbirdUnpublished, netbirdDeleted, netbirdReleased), "delete store", "patch web")
	s.wantRoutes("web example.com/keep")
	wantEqual(t, "entry kept", strings.Contains(s.ledger(), id), false)
}

func TestNetbirdFinalizerDoesNotStickWithoutTheResource(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.remove(netbirdResources + "store")
	s.remove(netbirdRoutes + "web")
	s.mend("GET DELETE", netbirdUnpublished, netbirdReleased)
	s.wantRoutes()
}

func TestNetbirdDoesNotDeleteTheResourceBeforeTheProxyService(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.remove(netbirdRoutes + "web")
	s.use(on(http.MethodDelete, "", netbirdRefuse(http.StatusInternalServerError)))
	s.wantWrites(s.run().want(report.StatusFailed,
		"web proxy-left-over failed InternalServerError", "store resource-left-over deferred waiting", "web finalizer-left-over deferred waiting"))
	s.wantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)

	s.use(nil)
	s.mend("GET DELETE", netbirdUnpublished, netbirdDeleted, netbirdReleased)
	s.wantProxies()
	s.wantResources()
	s.wantRoutes()
}

func TestNetbirdCleansUpAfterARouteThatIsGone(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.merge(netbirdRoutes+"web", `{"metadata": {"finalizers": null}}`)
	s.remove(netbirdRoutes + "web")
	s.mend("GET DELETE", netbirdUnpublished, netbirdDeleted)
	s.wantProxies()
}

func TestNetbirdKeepsASharedResource(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.setRoute("blog", "b.example.com", netbirdToStore)
	s.mend("GET POST", "blog finalizer-missing fixed", "blog proxy-missing fixed", netbirdReowned)
	s.wantResources("store web blog")

	s.remove(netbirdRoutes + "web")
	s.mend("GET DELETE", netbirdUnpublished, netbirdReowned, netbirdReleased)
	s.wantResources("store blog")
	s.wantProxies("b.example.com /=id-store:8080")
}

func TestNetbirdTakesNoOther404ForADeletedService(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.remove(netbirdRoutes + "web")
	revoked := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Authorization", "Token nbp_revoked")
		next.ServeHTTP(w, r)
	}
	for says, fault := range map[string]lab.Fault{"NETBIRD_TOKEN": revoked, "not now": netbirdRefuse(http.StatusNotFound), "404": lab.Refuse(http.StatusNotFound)} {
		s.use(on(http.MethodDelete, "", fault))
		r := s.run().want(report.StatusFailed, "web proxy-left-over failed NotFound", "store resource-left-over deferred waiting", "web finalizer-left-over deferred waiting")
		s.wantText(r.stdout, says)
		s.wantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
	}
	s.use(on(http.MethodGet, "", revoked))
	s.wantText(s.wantHeld(report.StatusFailed).stdout, "NETBIRD_TOKEN")
}
