package netbird_test

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// settle lets nodemend and the operator take turns until nothing is under way, and returns the last run.
func (s *scene) settle() (last checktest.Result) {
	s.Helper()
	for range 8 {
		s.Must(s.api.Operate(s.Context(), s.Cluster))
		last = s.Run()
		if last.Counts.Found == last.Counts.Manual {
			s.Must(s.api.Operate(s.Context(), s.Cluster))
			return last
		}
	}
	s.Fatalf("it does not settle: %s", last.Stdout)
	return last
}

// protectedScene has the route web published behind a password, which no run has seen yet.
func protectedScene(t *testing.T) *scene {
	t.Helper()
	s := newScene(t)
	s.setRoute("web", host, toStore)
	s.settle().Want(report.StatusClean)
	s.editProxy(password)
	return s
}

// wantAccess checks all proxy services, each written as its domain and then "open", "locked" or "login".
func (s *scene) wantAccess(want ...string) {
	s.Helper()
	var got []string
	for _, proxy := range s.api.Services() {
		access := " open"
		if login := proxy.Auth.PasswordAuth; login.Enabled && !proxy.Enabled {
			access = " locked"
		} else if login.Password == "open-sesame" {
			access = " login"
		}
		got = append(got, proxy.Domain+access)
	}
	checktest.WantEqual(s, "access", slices.Sorted(slices.Values(got)), want)
}

func (s *scene) deleteWeb() {
	s.Helper()
	s.remove(routes + "web")
	s.settle().Want(report.StatusClean)
	s.wantAccess()
}

func TestNetbirdNeverOpensWhatWasProtected(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change func(*scene)
		want   []string
	}{
		"the hostname returns under another route, with a second one": {func(s *scene) {
			s.deleteWeb()
			s.setRoute("renamed", host+", b.example.com", toStore)
		}, []string{host + " locked", "b.example.com locked"}},
		"the route is replaced between two runs": {func(s *scene) {
			s.remove(routes + "web")
			s.setRoute("renamed", host, toStore)
		}, []string{host + " locked"}},
		"the route changes its hostname": {func(s *scene) { s.setRoute("web", "b.example.com", toStore) }, []string{"b.example.com locked"}},
		"the route gains a hostname": {func(s *scene) {
			s.setRoute("web", host+", b.example.com", toStore)
		}, []string{host + " login", "b.example.com locked"}},
		"the route returns with another hostname": {func(s *scene) {
			s.deleteWeb()
			s.setRoute("web", "b.example.com", toStore)
		}, []string{"b.example.com locked"}},
		"the Gateway was private for a while": {func(s *scene) {
			s.addClass("netbird-private", "gateway.netbird.io/controller")
			s.setGateway("netbird-private", admitsAll)
			s.settle().Want(report.StatusClean)
			s.setGateway("netbird-public", admitsAll)
		}, []string{host + " locked"}},
		"the ledger is lost, and the service is deleted to free its hostname": {func(s *scene) {
			s.Must(s.Cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).DeleteCollection(s.Context(), metav1.DeleteOptions{}, checktest.LedgerShards))
			s.settle().Want(report.StatusAttention, netbirdTaken)
			s.api.Remove(s.onlyProxy().ID)
		}, []string{host + " locked"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := protectedScene(t)
			test.change(s)
			checktest.WantEqual(t, "status", s.settle().Status, report.StatusAttention)
			s.wantAccess(test.want...)
		})
	}
}

func TestNetbirdProtectionEndsWhenAPersonOpensTheService(t *testing.T) {
	t.Parallel()
	s := protectedScene(t)
	s.setRoute("web", "b.example.com", toStore)
	s.setRoute("other", "c.example.com", toStore)
	s.settle().Want(report.StatusAttention, disabled)
	s.wantAccess("b.example.com locked", "c.example.com open")

	for _, proxy := range s.api.Services() {
		s.api.Edit(proxy.ID, `{"enabled": true, "auth": null}`)
	}
	s.setRoute("web", "b.example.com, d.example.com", toStore)
	s.settle().Want(report.StatusClean)
	s.wantAccess("b.example.com open", "c.example.com open", "d.example.com open")
}

func TestNetbirdProtectionOutlivesItsServiceByNinetyDays(t *testing.T) {
	t.Parallel()
	for days, want := range map[time.Duration]string{89: " locked", 91: " open"} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			s := protectedScene(t)
			s.deleteWeb()
			s.Advance(days * 24 * time.Hour)
			s.Run()
			s.setRoute("web", host, toStore)
			s.settle()
			s.wantAccess(host + want)
		})
	}
}
