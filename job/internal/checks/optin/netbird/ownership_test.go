package netbird_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/deploy/lab/netbirdlab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestNetbirdNeitherOverwritesNorDeletesAServiceForItsDomain(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	id := s.seedOperators()
	s.wantHeld(report.StatusAttention, netbirdTaken)
	s.remove(routes + "web")
	s.wantHeld(report.StatusAttention, "web route-held manual not-ours")

	s.Flags = append(s.Flags, "--netbird-adopt="+id)
	s.mend("GET DELETE", unpublished, deleted, released)
}

func TestNetbirdAdoptsOnlyAListedID(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	id := s.seedOperators()
	s.editProxy(password)
	s.Run("--netbird-adopt=another").Want(report.StatusAttention, netbirdTaken)
	s.Run("--netbird-adopt="+id).Want(report.StatusRepaired, retargeted)
	s.wantHeld(report.StatusClean)
	s.wantProxies(live)
	s.WantText(s.onlyProxy().Raw, id, "open-sesame")
}

func TestNetbirdGivesAHostnameToOneRoute(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	// Within one second the name decides, so this one loses either way.
	s.setRoute("younger", host, "{backendRefs: [{name: store, port: 9090}]}")
	const lost = "younger proxy-missing manual not-ours"
	s.Run().Want(report.StatusAttention, published, reowned, "younger finalizer-missing fixed", lost)
	s.wantHeld(report.StatusAttention, lost)
	s.wantProxies(live)
}

func TestNetbirdFindsItsServiceByMarkerAfterALostReply(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	s.use(checktest.On(http.MethodPost, "", lab.LoseReply(nil)))
	s.Run().Want(report.StatusFailed, "web proxy-missing failed ServiceUnavailable")
	s.wantSent("GET POST")
	s.wantHeld(report.StatusClean)
	s.WantText(s.ledger(), `"id":"`+s.onlyProxy().ID+`"`)
}

func TestNetbirdPostsNothingWithoutASavedIntent(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	s.Intercept(func(next http.Handler) http.Handler {
		refuse := lab.Refuse(http.StatusForbidden)
		return checktest.On(http.MethodPost, "/configmaps", refuse)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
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
	t.Parallel()
	s := publishedScene(t)
	s.Must(s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).DeleteCollection(s.Context(), metav1.DeleteOptions{}, checktest.LedgerShards))
	s.changePort()
	s.wantHeld(report.StatusAttention, netbirdTaken)
	s.remove(routes + "web")
	s.mend("GET", reowned, released)
	s.wantProxies(live)
	s.wantResources("store")
}

func TestNetbirdProtectedServiceComesBackDisabled(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.editProxy(password)
	s.wantHeld(report.StatusClean)
	s.api.Remove(s.onlyProxy().ID)
	s.use(checktest.On(http.MethodPost, "", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		var sent netbirdlab.Service
		s.NoError(json.NewDecoder(r.Body).Decode(&sent))
		answer(http.StatusUnprocessableEntity, `{"message": "weak password `+sent.Auth.PasswordAuth.Password+`"}`)(w, r, next)
	}))
	s.WantText(s.Run().Want(report.StatusFailed, "web proxy-missing failed UnprocessableEntity").Stdout, "weak password ***")
	s.use(nil)
	r := s.Run().Want(report.StatusRepaired, published)
	checktest.WantEqual(t, "enabled", s.onlyProxy().Enabled, false)
	lock := s.onlyProxy().Auth.PasswordAuth
	if !lock.Enabled || len(lock.Password) < 20 || strings.Contains(r.Stdout+r.Stderr+s.ledger(), lock.Password) {
		t.Errorf("want a long password that is kept nowhere, got %+v", lock)
	}
	s.wantHeld(report.StatusAttention, "web proxy-disabled manual invalid")
	s.editProxy(`{"enabled": true}`)
	s.wantHeld(report.StatusClean)
}

func TestNetbirdOnlyReportsBesideTheOperator(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.changePort()
	s.merge(routes+"web", `{"metadata": {"finalizers": null}}`)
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

	s.Add(operator("leader", "--gateway-api-enabled=false"), operator("next", "-gateway-api-enabled"))
	wantStandBack()

	s.remove("/api/v1/namespaces/netbird/pods/next")
	s.Intercept(checktest.On(http.MethodGet, "/namespaces/netbird/pods", lab.Refuse(http.StatusForbidden)))
	wantStandBack()

	s.Intercept(nil)
	s.mend("GET GET PUT", retargeted, guarded)
}
