package job

import (
	"fmt"
	"testing"

	"github.com/nodemend/nodemend/report"
)

func TestK3kStatusMirrorsTheDefaults(t *testing.T) {
	s := k3kNewScene(t, "defaultPriorityClass: low, defaultNodeSelector: {pool: tenant}")
	s.addCluster("c1", "priorityClass: own")
	s.mend(k3kCreated, k3kLabelled, k3kStatusKept)
	s.wantField(k3kClusters+"c1", "status.policy", `{"name":"gold","nodeSelector":{"pool":"tenant"},"priorityClass":"low","sync":{`+
		`"configMaps":{"enabled":true},"ingresses":{"enabled":false},"persistentVolumeClaims":{"enabled":true},"priorityClasses":{"enabled":false},`+
		`"secrets":{"enabled":true},"services":{"enabled":true},"storageClasses":{"enabled":false}}}`)
	s.wantField(k3kClusters+"c1", "metadata.generation", "1")

	s.merge(k3kClusters+"c1", `{"spec":{"nodeSelector":{"disk":"ssd"}}}`)
	s.setPolicy("gold", "defaultNodeSelector: {pool: tenant, zone: a}")
	s.mend(k3kStatusKept)
	s.wantField(k3kClusters+"c1", "status.policy.nodeSelector", `{"pool":"tenant","zone":"a"}`)
	s.wantField(k3kClusters+"c1", "status.policy.priorityClass", `""`)

	s.setPolicy("gold", "defaultNodeSelector: {zone: a}")
	s.mend(k3kStatusKept)
	s.wantField(k3kClusters+"c1", "status.policy.nodeSelector", `{"zone":"a"}`)
	s.wantField(k3kClusters+"c1", "spec.nodeSelector", `{"disk":"ssd"}`)
}

func TestK3kStatusCarriesAffinities(t *testing.T) {
	affinity := func(key string) string {
		return fmt.Sprintf(`{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{"matchExpressions":[{"key":%q,"operator":"Exists"}]}]}}}`, key)
	}
	s := k3kNewScene(t, "defaultServerAffinity: "+affinity("servers")+", defaultAgentAffinity: "+affinity("agents"))
	s.addCluster("c1", "serverAffinity: "+affinity("own"))
	s.addCluster("c2", "")
	s.mend(k3kCreated, k3kLabelled, k3kStatusKept, "c2 cluster-status-drift fixed")
	for _, name := range []string{"c1", "c2"} {
		s.wantField(k3kClusters+name, "status.policy.serverAffinity", affinity("servers"))
		s.wantField(k3kClusters+name, "status.policy.agentAffinity", affinity("agents"))
		s.wantField(k3kClusters+name, "metadata.generation", "1")
	}
}

func TestK3kOtherVersions(t *testing.T) {
	const (
		unknown = "gold unknown-policy-field manual unsupported"
		narrow  = `{"matchExpressions":[{"key":"k3k.io/clusterName","operator":"Exists"}]}`
	)
	s := k3kNewScene(t, "")
	s.addCluster("c1", "")
	s.mend(k3kCreated, k3kLabelled, k3kStatusKept)
	s.merge(k3kNetworks+"k3k-gold", `{"spec":{"podSelector":`+narrow+`}}`)
	s.wantIdle(report.StatusClean)

	s.extendCRD(k3kPolicyCRD, "spec", k3kPolicyText("gold", "hostUsers: false, novelty: true"), "hostUsers", "novelty")
	pruned := s.run().want(report.StatusAttention, unknown, "c1 cluster-status-drift manual unsupported")
	s.wantText(pruned.stdout, "spec.novelty", "unsupported by this CRD", "hostUsers")

	s.extendCRD(k3kClusterCRD, "status/properties/policy", k3kClusterText("c1", "spec: {}\nstatus: {policy: {name: gold, later: true}}"), "hostUsers", "later")
	s.add(k3kNodeWithRange)
	s.run().want(report.StatusAttention, unknown, k3kStatusKept, k3kRepaired)
	s.wantIdle(report.StatusAttention, unknown)
	s.wantField(k3kClusters+"c1", "status.policy.hostUsers", "false")
	s.wantField(k3kClusters+"c1", "status.policy.later", "true")
	s.wantField(k3kNetworks+"k3k-gold", "spec.podSelector", narrow)
}

func TestK3kPatchesThatArePrunedInPartKeepToMaxFixes(t *testing.T) {
	const pruned = " cluster-status-drift manual unsupported"
	s := k3kNewScene(t, "")
	s.mend(k3kCreated, k3kLabelled)
	s.extendCRD(k3kPolicyCRD, "spec", k3kPolicyText("gold", "hostUsers: false"), "hostUsers")
	s.addCluster("c1", "")
	s.addCluster("c2", "")
	s.run("--max-fixes=1").want(report.StatusAttention, "c1"+pruned, "c2 cluster-status-drift deferred max-fixes")
	// A patch that changes nothing costs nothing, so it starves no other.
	s.run("--max-fixes=1").want(report.StatusAttention, "c1"+pruned, "c2"+pruned)
}
