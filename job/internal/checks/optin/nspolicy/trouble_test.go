package nspolicy_test

import (
	"fmt"
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

var nodeWithRange = lab.Node{Name: "n1", PodCIDRs: []string{"10.42.0.0/24"}}

func TestK3kFailedRequests(t *testing.T) {
	t.Parallel()
	s := newScene(t, "", nodeWithRange)
	s.bind("team-b", "gold")
	for _, list := range []string{"/virtualclusterpolicies", "/clusters", "/namespaces", "/nodes", "/limitranges"} {
		s.Intercept(checktest.On(http.MethodGet, list, lab.Refuse(http.StatusForbidden)))
		s.wantHeld(report.StatusFailed).WantNotice(report.NoticeForbidden)
	}

	s.Intercept(checktest.On(http.MethodPost, "/team-a/networkpolicies", lab.Refuse(http.StatusForbidden)))
	s.Run().Want(report.StatusFailed, "k3k-gold child-missing failed Forbidden", created, labelled, "team-b namespace-drift fixed")
	s.wantChildren()
	s.Intercept(nil)
	s.mend(created)
}

func TestK3kLeavesWhatChangedSinceItWasRead(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.addCluster("c1", "")
	s.Before(http.MethodPatch, "/c1/status", func() error {
		return s.patch(types.MergePatchType, clusters+"c1", `{"metadata":{"labels":{"a":"b"}}}`)
	})
	s.Run().Want(report.StatusPending, created, labelled, "c1 cluster-status-drift deferred changed")
	s.mend(statusKept)

	s.setPolicy("gold", "disableNetworkPolicy: true")
	s.Before(http.MethodDelete, "/k3k-gold", func() error {
		return s.patch(types.MergePatchType, networks+"k3k-gold", `{"metadata":{"labels":null,"ownerReferences":null}}`)
	})
	s.Run().Want(report.StatusPending, "k3k-gold child-left-over deferred changed")
	s.wantChildren("NetworkPolicy k3k-gold")
}

func TestK3kStandsBack(t *testing.T) {
	t.Parallel()
	const held = "k3k-gold child-missing manual other-controller"
	s := newScene(t, "")
	s.Intercept(checktest.On(http.MethodGet, "/deployments", lab.Refuse(http.StatusForbidden)))
	s.wantHeld(report.StatusAttention, held).WantNotice("k3k-lookup-failed", "deployments")

	s.Intercept(nil)
	s.installK3k()
	s.WantText(s.wantHeld(report.StatusAttention, held).Stdout, "Deployment default/controller")

	s.Flags = append(s.Flags, "--k3k-selector=app.kubernetes.io/name=renamed")
	s.merge(teamA, `{"metadata":{"labels":{"nodemend.io/skip":"true"}}}`)
	s.wantHeld(report.StatusAttention, "k3k-gold child-missing manual skipped", "team-a namespace-drift manual skipped")
	s.merge(teamA, `{"metadata":{"labels":{"nodemend.io/skip":null}}}`)
	s.mend(created, labelled)
}

func TestK3kUndecodablePolicyIsNotAMissingOne(t *testing.T) {
	t.Parallel()
	const broken = "gold undecodable manual invalid"
	s := newScene(t, "quota: {hard: {cpu: 1}}")
	s.mend(created, created, labelled)

	s.setPolicy("gold", `quota: {hard: {cpu: "1e1.5"}}`) // k3k's schema lets this through
	s.setPolicy("silver", "")
	s.bind("team-b", "silver")
	s.Run().Want(report.StatusAttention, broken, "k3k-silver child-missing fixed", "team-b namespace-drift fixed")
	s.wantIdle(report.StatusAttention, broken)
	s.wantChildren("NetworkPolicy k3k-gold", "ResourceQuota k3k-gold")
}

func TestK3kAbsentCRDs(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.Must(s.Cluster.RemoveCRD(s.Context(), clusterCRD))
	s.mend(created, labelled).WantNotice("no-cluster-crd")

	s.Must(s.Cluster.RemoveCRD(s.Context(), policyCRD))
	waiting := s.wantIdle(report.StatusPending).WantNotice(report.NoticeCheckWaiting, policyCRD)
	checktest.WantEqual(t, "state", waiting.Checks[report.CheckNamespacePolicy].State, report.StateWaiting)
	s.wantChildren("NetworkPolicy k3k-gold")
}

func TestK3kCleanRunCostsTheSameForMoreNamespaces(t *testing.T) {
	t.Parallel()
	s := newScene(t, everything, nodeWithRange)
	s.mend(created, created, created, labelled)
	reads := func() int {
		requests := s.wantIdle(report.StatusClean).Requests
		return len(requests) - len(requests.On("leases"))
	}
	withOne := reads()
	for i := range 5 {
		s.bind(fmt.Sprint("more-", i), "gold")
	}
	checktest.WantEqual(t, "status", s.Run().Status, report.StatusRepaired)
	checktest.WantEqual(t, "requests", reads(), withOne)
}
