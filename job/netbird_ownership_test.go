package job

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdNeitherOverwritesNorDeletesAServiceForItsDomain(t *testing.T) {
	s := netbirdReadyScene(t)
	id := s.seedOperators()
	s.wantHeld(report.StatusAttention, netbirdTaken)
	s.remove(netbirdRoutes + "web")
	s.wantHeld(report.StatusAttention, "web route-held manual not-ours")

	s.flags = append(s.flags, "--netbird-adopt="+id)
	s.mend("GET DELETE", netbirdUnpublished, netbirdDeleted, netbirdReleased)
}

func TestNetbirdAdoptsOnlyAListedID(t *testing.T) {
	s := netbirdReadyScene(t)
	id := s.seedOperators()
	s.editProxy(netbirdPassword)
	s.run("--netbird-adopt=another").want(report.StatusAttention, netbirdTaken)
	s.run("--netbird-adopt="+id).want(report.StatusRepaired, netbirdRetargeted)
	s.wantHeld(report.StatusClean)
	s.wantProxies(netbirdLive)
	s.wantText(s.onlyProxy().Raw, id, "open-sesame")
}

func TestNetbirdGivesAHostnameToOneRoute(t *testing.T) {
	s := netbirdReadyScene(t)
	// Within one second the name decides, so this one loses either way.
	s.setRoute("younger", netbirdHost, "{backendRefs: [{name: store, port: 9090}]}")
	const lost = "younger proxy-missing manual not-ours"
	s.run().want(report.StatusAttention, netbirdPublished, netbirdReowned, "younger finalizer-missing fixed", lost)
	s.wantHeld(report.StatusAttention, lost)
	s.wantProxies(netbirdLive)
}

func TestNetbirdFindsItsServiceByMarkerAfterALostReply(t *testing.T) {
	s := netbirdReadyScene(t)
	s.use(on(http.MethodPost, "", lab.LoseReply(nil)))
	s.run().want(report.StatusFailed, "web proxy-missing failed ServiceUnavailable")
	s.wantSent("GET POST")
	s.wantHeld(report.StatusClean)
	s.wantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
}

func TestNetbirdPostsNothingWithoutASavedIntent(t *testing.T) {
	s := netbirdReadyScene(t)
	s.intercept(func(next http.Handler) http.Handler {
		refuse := lab.Refuse(http.StatusForbidden)
		return on(http.MethodPost, "/configmaps", refuse)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/configmaps/") {
				refuse(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		}))
	})
	s.wantHeld(report.StatusFailed, "web proxy-missing deferred waiting")
}

func TestNetbirdLostLedgerMakesEverythingForeign(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.must(server.Admin.CoreV1().ConfigMaps(lab.Namespace).DeleteCollection(s.ctx, metav1.DeleteOptions{}, ledgerShards))
	s.changePort()
	s.wantHeld(report.StatusAttention, netbirdTaken)
	s.remove(netbirdRoutes + "web")
	s.mend("GET", netbirdReowned, netbirdReleased)
	s.wantProxies(netbirdLive)
	s.wantResources("store")
}

func TestNetbirdProtectedServiceComesBackDisabled(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.editProxy(netbirdPassword)
	s.wantHeld(report.StatusClean)
	s.api.Remove(s.onlyProxy().ID)
	s.use(on(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		netbirdAnswer(http.StatusUnprocessableEntity, `{"message": "weak password open-sesame"}`)(w, r, next)
	}))
	s.run().want(report.StatusFailed, "web proxy-missing failed UnprocessableEntity")
	s.use(nil)
	r := s.run().want(report.StatusRepaired, netbirdPublished)
	wantEqual(t, "enabled", s.onlyProxy().Enabled, false)
	lock := s.onlyProxy().Auth.PasswordAuth
	if !lock.Enabled || len(lock.Password) < 20 || strings.Contains(r.stdout+r.stderr+s.ledger(), lock.Password) {
		t.Errorf("want a long password that is kept nowhere, got %+v", lock)
	}
	s.wantHeld(report.StatusAttention, "web proxy-disabled manual invalid")
	s.editProxy(`{"enabled": true}`)
	s.wantHeld(report.StatusClean)
}

func TestNetbirdOnlyReportsBesideTheOperator(t *testing.T) {
	s := netbirdPublishedScene(t)
	s.changePort()
	s.merge(netbirdRoutes+"web", `{"metadata": {"finalizers": null}}`)
	wantStandBack := func() {
		t.Helper()
		s.wantHeld(report.StatusAttention, "web proxy-drift manual other-controller", "web finalizer-missing manual other-controller")
	}
	operator := func(name, flag string) lab.Pod {
		return lab.Pod{Name: name, Namespace: "netbird", Edit: func(pod *corev1.Pod) { pod.Spec.Containers[0].Args = []string{"--leader-elect", flag} }}
	}
	s.apply("coordination.k8s.io/v1", "Lease", "name: operator.netbird.io, namespace: netbird",
		fmt.Sprintf("spec: {holderIdentity: leader_1234, leaseDurationSeconds: 600, renewTime: %q}", time.Now().UTC().Format(metav1.RFC3339Micro)))
	wantStandBack() // its holder is not found

	s.add(operator("leader", "--gateway-api-enabled=false"), operator("next", "-gateway-api-enabled"))
	wantStandBack()

	s.remove("/api/v1/namespaces/netbird/pods/next")
	s.intercept(on(http.MethodGet, "/namespaces/netbird/pods", lab.Refuse(http.StatusForbidden)))
	wantStandBack()

	s.intercept(nil)
	s.mend("GET GET PUT", netbirdRetargeted, netbirdGuarded)
}
