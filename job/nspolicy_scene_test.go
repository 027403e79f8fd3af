package job

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	k3kBinding    = "policy.k3k.io/policy-name"
	k3kRecord     = "nodemend.io/namespace-policy"
	k3kSecurity   = "pod-security.kubernetes.io/"
	k3kPolicyCRD  = "virtualclusterpolicies.k3k.io"
	k3kClusterCRD = "clusters.k3k.io"

	k3kPolicies = "/apis/k3k.io/v1beta1/virtualclusterpolicies/"
	k3kClusters = "/apis/k3k.io/v1beta1/namespaces/team-a/clusters/"
	k3kNetworks = "/apis/networking.k8s.io/v1/namespaces/team-a/networkpolicies/"
	k3kQuotas   = "/api/v1/namespaces/team-a/resourcequotas/"
	k3kLimits   = "/api/v1/namespaces/team-a/limitranges/"
	k3kTeamA    = "/api/v1/namespaces/team-a"

	k3kEverything = "quota: {hard: {cpu: 800m, memory: 1Gi}}, limit: {limits: [{type: Container, max: {cpu: 2}}]}, podSecurityAdmissionLevel: baseline"

	k3kCreated    = "k3k-gold child-missing fixed"
	k3kRepaired   = "k3k-gold child-drift fixed"
	k3kDeleted    = "k3k-gold child-left-over fixed"
	k3kLabelled   = "team-a namespace-drift fixed"
	k3kReleased   = "team-a namespace-unbound fixed"
	k3kStatusKept = "c1 cluster-status-drift fixed"
)

// k3kScene starts with the Namespace team-a bound to the policy gold.
type k3kScene struct{ *scene }

func k3kNewScene(t *testing.T, goldSpec string, objects ...lab.Object) k3kScene {
	t.Helper()
	s := k3kScene{newScene(t, objects...)}
	s.enable(report.CheckNamespacePolicy)
	s.setPolicy("gold", goldSpec)
	s.bind("team-a", "gold")
	return s
}

func k3kPolicyText(name, spec string) string {
	return fmt.Sprintf("apiVersion: k3k.io/v1beta1\nkind: VirtualClusterPolicy\nmetadata: {name: %s}\nspec: {%s}", name, spec)
}

func k3kClusterText(name, rest string) string {
	return fmt.Sprintf("apiVersion: k3k.io/v1beta1\nkind: Cluster\nmetadata: {name: %s, namespace: team-a}\n%s", name, rest)
}

func (s k3kScene) apply(manifests string) {
	s.Helper()
	s.must(server.Apply(s.ctx, manifests))
}

func (s k3kScene) setPolicy(name, spec string) {
	s.Helper()
	s.apply(k3kPolicyText(name, spec))
}

func (s k3kScene) addCluster(name, spec string) {
	s.Helper()
	s.apply(k3kClusterText(name, "spec: {"+spec+"}"))
}

func (s k3kScene) bind(namespace, policy string) {
	s.Helper()
	s.apply(fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {%s: %q}}", namespace, k3kBinding, policy))
}

func (s k3kScene) unbind() {
	s.Helper()
	s.merge(k3kTeamA, `{"metadata":{"labels":{"`+k3kBinding+`":null}}}`)
}

func (s k3kScene) patch(kind types.PatchType, path, patch string) error {
	return server.Admin.CoreV1().RESTClient().Patch(kind).AbsPath(path).Body([]byte(patch)).Do(s.ctx).Error()
}

func (s k3kScene) merge(path, patch string) {
	s.Helper()
	s.must(s.patch(types.MergePatchType, path, patch))
}

func (s k3kScene) remove(path string) {
	s.Helper()
	s.must(server.Admin.CoreV1().RESTClient().Delete().AbsPath(path).Do(s.ctx).Error())
}

// extendCRD adds boolean fields to a schema for this test, and returns once the server accepts the manifest that uses them.
func (s k3kScene) extendCRD(name, under, manifest string, added ...string) {
	s.Helper()
	var operations []string
	for _, field := range added {
		operations = append(operations, fmt.Sprintf(
			`{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/%s/properties/%s","value":{"type":"boolean"}}`, under, field))
	}
	s.Cleanup(func() { s.check(server.RemoveCRD(context.WithoutCancel(s.ctx), name)) })
	s.must(s.patch(types.JSONPatchType, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name, "["+strings.Join(operations, ",")+"]"))
	s.must(lab.WaitFor(s.ctx, "the new schema of "+name, func(ctx context.Context) (bool, error) { return server.Apply(ctx, manifest) == nil, nil }))
}

func k3kRead[T any](s k3kScene, path string) (object T) {
	s.Helper()
	text, err := server.Admin.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.ctx)
	s.must(err)
	s.must(json.Unmarshal(text, &object))
	return object
}

// wantField checks one field of an object, as JSON with sorted keys. An absent one is null.
func (s k3kScene) wantField(path, field, want string) {
	s.Helper()
	value, _, err := unstructured.NestedFieldNoCopy(k3kRead[unstructured.Unstructured](s, path).Object, strings.Split(field, ".")...)
	s.must(err)
	got, err := json.Marshal(value)
	s.must(err)
	wantEqual(s, field+" of "+path, string(got), want)
}

// mend wants a run to fix exactly these findings, and the next to have nothing to do.
func (s k3kScene) mend(findings ...string) result {
	s.Helper()
	first := s.run().want(report.StatusRepaired, findings...)
	s.wantIdle(report.StatusClean)
	return first
}

// wantIdle wants a run with these findings that writes only the Lease.
func (s k3kScene) wantIdle(status report.Status, findings ...string) result {
	s.Helper()
	r := s.run().want(status, findings...)
	s.wantOnlyLeaseWrites(r.requests)
	return r
}

// wantHeld is wantIdle where the run may store its findings in the ledger.
func (s k3kScene) wantHeld(status report.Status, findings ...string) result {
	s.Helper()
	r := s.run().want(status, findings...)
	for _, write := range r.requests.Writes() {
		if write.Namespace != lab.Namespace || write.Resource != "leases" && write.Resource != "configmaps" {
			s.Fatalf("want no write to the cluster, got %v", write)
		}
	}
	return r
}

// wantChildren checks all NetworkPolicies, ResourceQuotas and LimitRanges of team-a, each written "Kind name".
func (s k3kScene) wantChildren(want ...string) {
	s.Helper()
	var got []string
	for _, path := range []string{k3kNetworks, k3kQuotas, k3kLimits} {
		list := k3kRead[metav1.PartialObjectMetadataList](s, path)
		for _, item := range list.Items {
			got = append(got, strings.TrimSuffix(list.Kind, "List")+" "+item.Name)
		}
	}
	wantEqual(s, "children", got, want)
}

// wantSecurity checks team-a's Pod Security labels, each written "mode=value".
func (s k3kScene) wantSecurity(want ...string) {
	s.Helper()
	var got []string
	for key, value := range k3kRead[corev1.Namespace](s, k3kTeamA).Labels {
		if mode, found := strings.CutPrefix(key, k3kSecurity); found {
			got = append(got, mode+"="+value)
		}
	}
	wantEqual(s, "Pod Security labels", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func k3kLevel(level string) []string {
	return []string{"enforce=" + level, "enforce-version=latest", "warn=" + level, "warn-version=latest"}
}

// wantBlocks checks the address blocks of k3k-gold, each written as its CIDR and then its exceptions.
func (s k3kScene) wantBlocks(want ...string) {
	s.Helper()
	var got []string
	for _, peer := range k3kRead[networkingv1.NetworkPolicy](s, k3kNetworks+"k3k-gold").Spec.Egress[0].To {
		if peer.IPBlock != nil {
			got = append(got, strings.Join(append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...), " "))
		}
	}
	wantEqual(s, "address blocks", got, want)
}

func (s k3kScene) wantUnbound() {
	s.Helper()
	s.wantField(k3kTeamA, "metadata.labels", `{"kubernetes.io/metadata.name":"team-a"}`)
	s.wantField(k3kTeamA, "metadata.annotations", "null")
	s.wantChildren()
}

func k3kVerbs(requests lab.Requests) (verbs []lab.Verb) {
	for _, request := range requests.Writes() {
		verbs = append(verbs, request.Verb)
	}
	return verbs
}
