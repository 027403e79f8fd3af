package netbird_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdLeavesNoRemovedHostnamePublished(t *testing.T) {
	t.Parallel()
	s := publishedScene(t, "b.example.com")
	s.setRoute("web", host, toStore)
	s.mend("GET DELETE", unpublished)
	s.wantProxies(live)
	s.wantResources("store web")
	checktest.WantEqual(t, "entry kept", strings.Contains(s.ledger(), `"domain":"b.example.com"`), false)
}

func TestNetbirdFinalizerDoesNotStickWithoutTheGateway(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.merge(routes+"web", `{"metadata": {"finalizers": ["gateway.netbird.io/httproute", "example.com/keep", "finalizers.netbird.io", "`+finalizer+`"]}}`)
	s.remove(gateway)
	s.wantHeld(report.StatusPending, waiting)

	s.remove(routes + "web")
	id := s.onlyProxy().ID
	s.use(checktest.On(http.MethodDelete, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		s.api.Remove(id)
		next.ServeHTTP(w, r)
	}))
	s.wantWrites(s.mend("GET DELETE", unpublished, deleted, released), "delete store", "patch web")
	s.wantRoutes("web example.com/keep")
	checktest.WantEqual(t, "entry kept", strings.Contains(s.ledger(), id), false)
}

func TestNetbirdFinalizerDoesNotStickWithoutTheResource(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.remove(resources + "store")
	s.remove(routes + "web")
	s.mend("GET DELETE", unpublished, released)
	s.wantRoutes()
}

func TestNetbirdDoesNotDeleteTheResourceBeforeTheProxyService(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.remove(routes + "web")
	s.use(checktest.On(http.MethodDelete, "", netbirdRefuse(http.StatusInternalServerError)))
	s.wantWrites(s.Run().Want(report.StatusFailed,
		"web proxy-left-over failed InternalServerError", "store resource-left-over deferred waiting", "web finalizer-left-over deferred waiting"))
	s.WantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)

	s.use(nil)
	s.mend("GET DELETE", unpublished, deleted, released)
	s.wantProxies()
	s.wantResources()
	s.wantRoutes()
}

func TestNetbirdCleansUpAfterARouteThatIsGone(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.merge(routes+"web", `{"metadata": {"finalizers": null}}`)
	s.remove(routes + "web")
	s.mend("GET DELETE", unpublished, deleted)
	s.wantProxies()
}

func TestNetbirdKeepsASharedResource(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.setRoute("blog", "b.example.com", toStore)
	s.mend("GET POST", "blog finalizer-missing fixed", "blog proxy-missing fixed", reowned)
	s.wantResources("store web blog")

	s.remove(routes + "web")
	s.mend("GET DELETE", unpublished, reowned, released)
	s.wantResources("store blog")
	s.wantProxies("b.example.com /=id-store:8080")
}

func TestNetbirdTakesNoOther404ForADeletedService(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.remove(routes + "web")
	revoked := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Set("Authorization", "Token nbp_revoked")
		next.ServeHTTP(w, r)
	}
	for says, fault := range map[string]lab.Fault{"NETBIRD_TOKEN": revoked, "not now": netbirdRefuse(http.StatusNotFound), "404": lab.Refuse(http.StatusNotFound)} {
		s.use(checktest.On(http.MethodDelete, "", fault))
		r := s.Run().Want(report.StatusFailed, "web proxy-left-over failed NotFound", "store resource-left-over deferred waiting", "web finalizer-left-over deferred waiting")
		s.WantText(r.Stdout, says)
		s.WantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
	}
	s.use(checktest.On(http.MethodGet, "", revoked))
	s.WantText(s.wantHeld(report.StatusFailed).Stdout, "NETBIRD_TOKEN")
}
