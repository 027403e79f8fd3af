package nspolicy_test

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestK3kStatusMirrorsTheDefaults(t *testing.T) {
	t.Parallel()
	s := newScene(t, "defaultPriorityClass: low, defaultNodeSelector: {pool: tenant}")
	s.addCluster("c1", "priorityClass: own")
	s.mend(created, labelled, statusKept)
	s.wantField(clusters+"c1", "status.policy", `{"name":"gold","nodeSelector":{"pool":"tenant"},"priorityClass":"low","sync":{`+
		`"configMaps":{"enabled":true},"ingresses":{"enabled":false},"persistentVolumeClaims":{"enabled":true},"priorityClasses":{"enabled":false},`+
		`"secrets":{"enabled":true},"services":{"enabled":true},"storageClasses":{"enabled":false}}}`)
	s.wantField(clusters+"c1", "metadata.generation", "1")

	s.merge(clusters+"c1", `{"spec":{"nodeSelector":{"disk":"ssd"}}}`)
	s.setPolicy("gold", "defaultNodeSelector: {pool: tenant, zone: a}")
	s.mend(statusKept)
	s.wantField(clusters+"c1", "status.policy.nodeSelector", `{"pool":"tenant","zone":"a"}`)
	s.wantField(clusters+"c1", "status.policy.priorityClass", `""`)

	s.setPolicy("gold", "defaultNodeSelector: {zone: a}")
	s.mend(statusKept)
	s.wantField(clusters+"c1", "status.policy.nodeSelector", `{"zone":"a"}`)
	s.wantField(clusters+"c1", "spec.nodeSelector", `{"disk":"ssd"}`)
}

func TestK3kStatusCarriesAffinities(t *testing.T) {
	t.Parallel()
	affinity := func(key string) string {
		return fmt.Sprintf(`{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":%q,"operator":"Exists"}]}]}}}`, key)
	}
	s := newScene(t, "defaultServerAffinity: "+affinity("servers")+", defaultAgentAffinity: "+affinity("agents"))
	s.addCluster("c1", "serverAffinity: "+affinity("own"))
	s.addCluster("c2", "")
	s.mend(created, labelled, statusKept, "c2 cluster-status-drift fixed")
	for _, name := range []string{"c1", "c2"} {
		s.wantField(clusters+name, "status.policy.serverAffinity", affinity("servers"))
		s.wantField(clusters+name, "status.policy.agentAffinity", affinity("agents"))
		s.wantField(clusters+name, "metadata.generation", "1")
	}
}

func TestK3kOtherVersions(t *testing.T) {
	t.Parallel()
	const (
		unknown = "gold unknown-policy-field manual unsupported"
		narrow  = `{"matchExpressions":[{"key":"k3k.io/clusterName","operator":"Exists"}]}`
	)
	s := newScene(t, "", lab.Node{Name: "n0", PodCIDRs: []string{"10.42.9.0/24"}})
	s.addCluster("c1", "")
	s.mend(created, labelled, statusKept)
	s.merge(networks+"k3k-gold", `{"spec":{"podSelector":`+narrow+`}}`)
	s.wantIdle(report.StatusClean)

	s.extendCRD(policyCRD, "spec", policyText("gold", "hostUsers: false, novelty: true"), "hostUsers", "novelty")
	pruned := s.Run().Want(report.StatusAttention, unknown, "c1 cluster-status-drift manual unsupported")
	s.WantText(pruned.Stdout, "spec.novelty", "unsupported by this CRD", "hostUsers")

	s.extendCRD(clusterCRD, "status/properties/policy", clusterText("c1", "spec: {}\nstatus: {policy: {name: gold, later: true}}"), "hostUsers", "later")
	s.awaitPublished("later")
	s.Add(nodeWithRange)
	s.Run().Want(report.StatusAttention, unknown, statusKept, repaired)
	s.wantIdle(report.StatusAttention, unknown)
	s.wantField(clusters+"c1", "status.policy.hostUsers", "false")
	s.wantField(clusters+"c1", "status.policy.later", "true")
	s.wantField(networks+"k3k-gold", "spec.podSelector", narrow)
}

func TestK3kPatchesThatArePrunedInPartKeepToMaxFixes(t *testing.T) {
	t.Parallel()
	const pruned = " cluster-status-drift manual unsupported"
	s := newScene(t, "")
	s.mend(created, labelled)
	s.extendCRD(policyCRD, "spec", policyText("gold", "hostUsers: false"), "hostUsers")
	s.addCluster("c1", "")
	s.addCluster("c2", "")
	s.Run("--max-fixes=1").Want(report.StatusAttention, "c1"+pruned, "c2 cluster-status-drift deferred max-fixes")
	// A patch that changes nothing costs nothing, so it starves no other.
	s.Run("--max-fixes=1").Want(report.StatusAttention, "c1"+pruned, "c2"+pruned)
}
