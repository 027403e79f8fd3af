package netbird_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// moveToCore attaches a route to a Gateway on another router.
func (s *scene) moveToCore(route string) {
	s.Helper()
	s.apply("netbird.io/v1alpha1", "NetworkRouter", "name: core, namespace: netbird",
		"spec: {dnsZoneRef: {name: example.com}}\nstatus: {"+condition("Ready", "True")+"}")
	s.apply("gateway.networking.k8s.io/v1", "Gateway", "name: core, namespace: netbird",
		"spec: {gatewayClassName: netbird-public, listeners: [{name: core, port: 1, protocol: gateway.netbird.io/NetworkRouter, "+admitsAll+"}]}")
	s.merge(routes+route, `{"spec": {"parentRefs": [{"name": "core", "namespace": "netbird"}]}}`)
}

func TestNetbirdGetsARouteOffItsResourceAndKeepsItsLogin(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*scene){
		"it moves to another router": func(s *scene) { s.moveToCore("web") },
		"its resource is deleted":    func(s *scene) { s.remove(resources + "store") },
		"both": func(s *scene) {
			s.moveToCore("web")
			s.remove(resources + "store")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := protectedScene(t)
			id := s.onlyProxy().ID
			change(s)
			s.settle().Want(report.StatusClean)

			successor := s.objects(resources)[0].Name
			s.wantResources(successor + " web")
			s.wantProxies(host + " /=res-" + successor + ":8080")
			s.wantAccess(host + " login")
			checktest.WantEqual(t, "id", s.onlyProxy().ID, id)

			s.deleteWeb()
			s.wantResources()
		})
	}
}

func TestNetbirdMovesNoResourceThatOnlyAnotherRouteUses(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.setRoute("younger", "b.example.com", toStore)
	s.moveToCore("younger")
	s.wantHeld(report.StatusAttention, "younger route-held manual not-ours")
}

func TestNetbirdRemovesTheOperatorsResourceOnceNothingUsesIt(t *testing.T) {
	t.Parallel()
	s := readyScene(t)
	s.merge(resources+"store", `{"metadata": {"labels": null}}`)
	s.Flags = append(s.Flags, "--netbird-adopt="+s.seedOperators())
	s.mend("GET GET PUT", retargeted)
	s.setRoute("blog", "b.example.com", toStore)
	s.mend("GET POST", "blog finalizer-missing fixed", "blog proxy-missing fixed")

	s.remove(routes + "web")
	s.mend("GET DELETE", unpublished, reowned, released)
	s.wantResources("store blog")
	s.remove(routes + "blog")
	s.mend("GET DELETE", "blog proxy-left-over fixed", deleted, "blog finalizer-left-over fixed")
	s.wantResources()
}

func TestNetbirdKeepsAResourceThatAPersonMade(t *testing.T) {
	t.Parallel()
	s := publishedScene(t)
	s.merge(resources+"store", `{"metadata": {"labels": null, "ownerReferences": null}}`)
	s.remove(routes + "web")
	s.mend("GET DELETE", unpublished, released)
	s.wantResources("store")
}

func TestNetbirdReportsADeletionThatAForeignServiceBlocks(t *testing.T) {
	t.Parallel()
	s := protectedScene(t)
	id := s.api.Seed(fmt.Sprintf(`{"name": "wiki", "domain": "wiki.example.com", "targets": [{"target_id": %q}]}`, "res-store"))
	s.remove(resources + "store")
	s.remove(routes + "web")
	s.WantText(s.settle().Want(report.StatusAttention, "store resource-left-over manual not-ours").Stdout, id)
}
