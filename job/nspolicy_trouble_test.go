package job

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

var k3kNodeWithRange = lab.Node{Name: "n1", PodCIDRs: []string{"10.42.0.0/24"}}

func TestK3kFailedRequests(t *testing.T) {
	s := k3kNewScene(t, "")
	s.bind("team-b", "gold")
	for _, list := range []string{"/virtualclusterpolicies", "/clusters", "/namespaces", "/nodes", "/limitranges"} {
		s.intercept(on(http.MethodGet, list, lab.Refuse(http.StatusForbidden)))
		s.wantHeld(report.StatusFailed).wantNotice(report.NoticeForbidden)
	}

	s.intercept(on(http.MethodPost, "/team-a/networkpolicies", lab.Refuse(http.StatusForbidden)))
	s.run().want(report.StatusFailed, "k3k-gold child-missing failed Forbidden", k3kCreated, k3kLabelled, "team-b namespace-drift fixed")
	s.wantChildren()
	s.intercept(nil)
	s.mend(k3kCreated)
}

func TestK3kLeavesWhatChangedSinceItWasRead(t *testing.T) {
	s := k3kNewScene(t, "")
	s.addCluster("c1", "")
	s.before(http.MethodPatch, "/c1/status", func() error {
		return s.patch(types.MergePatchType, k3kClusters+"c1", `{"metadata":{"labels":{"a":"b"}}}`)
	})
	s.run().want(report.StatusPending, k3kCreated, k3kLabelled, "c1 cluster-status-drift deferred changed")
	s.mend(k3kStatusKept)

	s.setPolicy("gold", "disableNetworkPolicy: true")
	s.before(http.MethodDelete, "/k3k-gold", func() error {
		return s.patch(types.MergePatchType, k3kNetworks+"k3k-gold", `{"metadata":{"labels":null,"ownerReferences":null}}`)
	})
	s.run().want(report.StatusPending, "k3k-gold child-left-over deferred changed")
	s.wantChildren("NetworkPolicy k3k-gold")
}

func TestK3kStandsBack(t *testing.T) {
	const held = "k3k-gold child-missing manual other-controller"
	s := k3kNewScene(t, "")
	s.intercept(on(http.MethodGet, "/deployments", lab.Refuse(http.StatusForbidden)))
	s.wantHeld(report.StatusAttention, held).wantNotice("k3k-lookup-failed", "deployments")

	s.intercept(nil)
	s.apply(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: controller, namespace: default, labels: {app.kubernetes.io/name: k3k}}
spec:
  replicas: 0
  selector: {matchLabels: {app: k3k}}
  template:
    metadata: {labels: {app: k3k}}
    spec: {containers: [{name: k3k, image: k3k}]}`)
	s.wantText(s.wantHeld(report.StatusAttention, held).stdout, "Deployment default/controller")

	s.flags = append(s.flags, "--k3k-selector=app.kubernetes.io/name=renamed")
	s.merge(k3kTeamA, `{"metadata":{"labels":{"nodemend.io/skip":"true"}}}`)
	s.wantHeld(report.StatusAttention, "k3k-gold child-missing manual skipped", "team-a namespace-drift manual skipped")
	s.merge(k3kTeamA, `{"metadata":{"labels":{"nodemend.io/skip":null}}}`)
	s.mend(k3kCreated, k3kLabelled)
}

func TestK3kUndecodablePolicyIsNotAMissingOne(t *testing.T) {
	const broken = "gold undecodable manual invalid"
	s := k3kNewScene(t, "quota: {hard: {cpu: 1}}")
	s.mend(k3kCreated, k3kCreated, k3kLabelled)

	s.setPolicy("gold", `quota: {hard: {cpu: "1e1.5"}}`) // k3k's schema lets this through
	s.setPolicy("silver", "")
	s.bind("team-b", "silver")
	s.run().want(report.StatusAttention, broken, "k3k-silver child-missing fixed", "team-b namespace-drift fixed")
	s.wantIdle(report.StatusAttention, broken)
	s.wantChildren("NetworkPolicy k3k-gold", "ResourceQuota k3k-gold")
}

func TestK3kAbsentCRDs(t *testing.T) {
	s := k3kNewScene(t, "")
	s.must(server.RemoveCRD(s.ctx, k3kClusterCRD))
	s.mend(k3kCreated, k3kLabelled).wantNotice("no-cluster-crd")

	s.must(server.RemoveCRD(s.ctx, k3kPolicyCRD))
	waiting := s.wantIdle(report.StatusPending).wantNotice(report.NoticeCheckWaiting, k3kPolicyCRD)
	wantEqual(t, "state", waiting.Checks[report.CheckNamespacePolicy].State, report.StateWaiting)
	s.wantChildren("NetworkPolicy k3k-gold")
}

func TestK3kCleanRunCostsTheSameForMoreNamespaces(t *testing.T) {
	s := k3kNewScene(t, k3kEverything, k3kNodeWithRange)
	s.mend(k3kCreated, k3kCreated, k3kCreated, k3kLabelled)
	reads := func() int {
		requests := s.wantIdle(report.StatusClean).requests
		return len(requests) - len(requests.On("leases"))
	}
	withOne := reads()
	for i := range 5 {
		s.bind(fmt.Sprint("more-", i), "gold")
	}
	wantEqual(t, "status", s.run().Status, report.StatusRepaired)
	wantEqual(t, "requests", reads(), withOne)
}
