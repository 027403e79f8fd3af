package nspolicy_test

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestK3kEmptyPolicyGivesOnlyANetworkPolicy(t *testing.T) {
	t.Parallel()
	const spec = `{"egress":[{"to":[{"ipBlock":{"cidr":"0.0.0.0/0","except":["10.42.0.0/24"]}},` +
		`{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"team-a"}}},` +
		`{"namespaceSelector":{"matchLabels":{"kubernetes.io/metadata.name":"kube-system"}},"podSelector":{"matchLabels":{"k8s-app":"kube-dns"}}}]}],` +
		`"ingress":[{}],"podSelector":{},"policyTypes":["Ingress","Egress"]}`
	s := newScene(t, "")
	s.wantField(policies+"gold", "spec.allowedMode", `"shared"`)
	s.mend(created, labelled)
	s.wantChildren("NetworkPolicy k3k-gold")
	s.wantField(networks+"k3k-gold", "spec", spec)
	s.wantField(networks+"k3k-gold", "metadata.labels", `{"app.kubernetes.io/managed-by":"k3k-policy-controller","policy.k3k.io/policy-name":"gold"}`)

	s.remove(networks + "k3k-gold")
	s.mend(created)
	s.wantField(networks+"k3k-gold", "spec", spec)

	if err := s.Cluster.Apply(s.Context(), policyText("odd", "allowedMode: bogus")); err == nil {
		t.Fatal("the server accepted an unknown mode")
	}
	s.setPolicy("virt", "allowedMode: virtual")
	s.wantField(policies+"virt", "spec.allowedMode", `"virtual"`)
	s.bind("team-a", "virt")
	s.mend("k3k-virt child-missing fixed", deleted, labelled)
	s.wantChildren("NetworkPolicy k3k-virt")
	s.wantField(networks+"k3k-virt", "spec", spec)
}

func TestNoNetworkPolicyIsWrittenThatFailsToIsolate(t *testing.T) {
	t.Parallel()
	s := newScene(t, "quota: {hard: {cpu: 1}}", lab.Node{Name: "n1"})
	s.Run().Want(report.StatusAttention, "k3k-gold child-missing manual invalid", created, labelled).WantNotice("pods-not-isolated", "CLUSTER_CIDRS")
	s.wantChildren("ResourceQuota k3k-gold")
	s.WantText(s.wantHeld(report.StatusAttention, "k3k-gold child-missing manual invalid").Findings[0].Hint, "CLUSTER_CIDRS")

	s.Run("--cluster-cidrs=10.42.0.0/16").Want(report.StatusRepaired, created)
	s.wantBlocks("0.0.0.0/0 10.42.0.0/16")
	s.Must(s.patch(types.JSONPatchType, networks+"k3k-gold", `[{"op":"remove","path":"/spec/egress/0/to/0/ipBlock/except"}]`))
	s.wantHeld(report.StatusAttention, "k3k-gold child-drift manual invalid")
}

func TestK3kQuotaFollowsThePolicy(t *testing.T) {
	t.Parallel()
	s := newScene(t, "quota: {hard: {cpu: 800m, memory: 1Gi}}")
	s.mend(created, created, labelled)
	s.wantField(quotas+"k3k-gold", "spec", `{"hard":{"cpu":"800m","memory":"1Gi"}}`)

	const scoped = `{"hard":{"cpu":"1"},"scopes":["Terminating"]}`
	s.setPolicy("gold", "quota: {hard: {cpu: 1}, scopes: [Terminating]}")
	checktest.WantEqual(t, "writes for new scopes", k3kVerbs(s.mend(repaired).Requests.On("resourcequotas")), []lab.Verb{lab.Delete, lab.Create})
	s.wantField(quotas+"k3k-gold", "spec", scoped)

	s.setPolicy("gold", "quota: {hard: {cpu: 1}, scopes: [Terminating, NotTerminating]}")
	s.Run().Want(report.StatusFailed, "k3k-gold child-drift failed Invalid")
	s.wantField(quotas+"k3k-gold", "spec", scoped)

	s.setPolicy("gold", "")
	s.mend(deleted)
	s.wantChildren("NetworkPolicy k3k-gold")
}

func TestK3kServerDefaultsAreNoDrift(t *testing.T) {
	t.Parallel()
	const quota = `quota: {hard: {cpu: "0.8", limits.cpu: "1.0001"}}`
	s := newScene(t, quota+", limit: {limits: [{type: Container, max: {cpu: 2}, min: {memory: 1Mi}}, {type: Pod, max: {cpu: 4}}]}")
	s.mend(created, created, created, labelled)
	s.wantField(quotas+"k3k-gold", "spec.hard", `{"cpu":"800m","limits.cpu":"1001m"}`)

	s.setPolicy("gold", quota+", disableNetworkPolicy: true")
	s.mend(deleted, deleted)
	s.wantChildren("ResourceQuota k3k-gold")
}

func TestK3kPodRanges(t *testing.T) {
	t.Parallel()
	s := newScene(t, "",
		lab.Node{Name: "n1", PodCIDRs: []string{"10.42.1.0/24", "fd00:42::/64"}},
		lab.Node{Name: "n2", PodCIDRs: []string{"10.42.0.0/24"}},
		lab.Node{Name: "n3", PodCIDRs: []string{"10.42.0.0/24"}},
		lab.Node{Name: "n4"})
	s.mend(created, labelled)
	s.wantBlocks("0.0.0.0/0 10.42.0.0/24 10.42.1.0/24", "::/0 fd00:42::/64")

	s.Must(s.patch(types.JSONPatchType, networks+"k3k-gold",
		`[{"op":"replace","path":"/spec/egress/0/to/0/ipBlock/except","value":["10.42.1.0/24","10.42.0.0/24"]}]`))
	s.wantIdle(report.StatusClean)

	// A growing cluster is no fight, however often it grows.
	for i := 5; i <= 8; i++ {
		s.Add(lab.Node{Name: fmt.Sprint("n", i), PodCIDRs: []string{fmt.Sprintf("10.42.%d.0/24", i)}})
		s.Run().Want(report.StatusRepaired, repaired)
	}

	s.Run("--cluster-cidrs=10.42.0.0/16").Want(report.StatusRepaired, repaired)
	s.WantOnlyLeaseWrites(s.Run("--cluster-cidrs=10.42.0.0/16").Want(report.StatusClean).Requests)
	s.wantBlocks("0.0.0.0/0 10.42.0.0/16")

	s.remove("/api/v1/nodes")
	s.Run().Want(report.StatusClean) // records that the nodes are gone
	s.wantIdle(report.StatusClean).WantNotice("pods-not-isolated")
	s.wantBlocks("0.0.0.0/0 10.42.0.0/16")
}

func TestK3kNeverWritesWhatIsNotItsOwn(t *testing.T) {
	t.Parallel()
	const taken = "k3k-gold name-taken manual not-ours"
	s := newScene(t, everything)
	s.apply(`
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: k3k-gold
  namespace: team-a
  labels: {app.kubernetes.io/managed-by: k3k-policy-controller, policy.k3k.io/policy-name: gold}
  ownerReferences: [{apiVersion: k3k.io/v1beta1, kind: Cluster, name: gold, uid: another, controller: true}]
spec: {podSelector: {}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: k3k-gold, namespace: team-a, labels: {policy.k3k.io/policy-name: gold}}
---
apiVersion: v1
kind: LimitRange
metadata: {name: k3k-gold, namespace: team-a}
spec: {limits: [{type: Pod, max: {cpu: 1}}]}`)
	wantUntouched := func(r checktest.Result) {
		t.Helper()
		for _, resource := range []string{"networkpolicies", "resourcequotas", "limitranges"} {
			checktest.WantEqual(t, "writes to "+resource, k3kVerbs(r.Requests.On(resource)), nil)
		}
	}
	wantUntouched(s.Run().Want(report.StatusAttention, taken, taken, taken, labelled))
	s.setPolicy("gold", "disableNetworkPolicy: true")
	wantUntouched(s.Run().Want(report.StatusAttention, taken, taken, taken, labelled))
	s.wantIdle(report.StatusAttention, taken, taken, taken)
	s.unbind()
	wantUntouched(s.mend(released))
}

func TestK3kRepairsOwnership(t *testing.T) {
	t.Parallel()
	s := newScene(t, "")
	s.mend(created, labelled)
	wantOwned := func() {
		t.Helper()
		s.wantField(networks+"k3k-gold", "metadata.ownerReferences", fmt.Sprintf(
			`[{"apiVersion":"k3k.io/v1beta1","blockOwnerDeletion":true,"controller":true,"kind":"VirtualClusterPolicy","name":"gold","uid":%q}]`,
			read[metav1.PartialObjectMetadata](s, policies+"gold").UID))
	}
	s.remove(policies + "gold")
	s.setPolicy("gold", "")
	s.mend(repaired)
	wantOwned()
	checktest.WantEqual(t, "binding", read[metav1.PartialObjectMetadata](s, teamA).Labels[binding], "gold")

	s.merge(networks+"k3k-gold", `{"metadata":{"ownerReferences":null,"annotations":{"note":"mine"}}}`)
	s.mend(repaired)
	wantOwned()
	s.wantField(networks+"k3k-gold", "metadata.annotations", `{"note":"mine"}`)
}

func TestK3kLongPolicyNames(t *testing.T) {
	t.Parallel()
	const stem = "platform-engineering-shared-tenants-europe-west-"
	s := newScene(t, "")
	s.unbind()
	var findings []string
	for policy, child := range map[string]string{
		strings.Repeat("a", 59):  strings.Repeat("a", 59),
		strings.Repeat("a", 60):  strings.Repeat("a", 53) + "-f4f62",
		stem + "production-gold": stem + "produ-b2f25",
		stem + "prod-restricted": stem + "prod-430b8b",
	} {
		namespace := fmt.Sprint("long-", len(findings))
		s.setPolicy(policy, "")
		s.bind(namespace, policy)
		findings = append(findings, "k3k-"+child+" child-missing fixed", namespace+" namespace-drift fixed")
	}
	s.mend(findings...)
}
