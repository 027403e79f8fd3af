package nspolicy_test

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
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

const (
	binding    = "policy.k3k.io/policy-name"
	record     = "nodemend.io/namespace-policy"
	security   = "pod-security.kubernetes.io/"
	policyCRD  = "virtualclusterpolicies.k3k.io"
	clusterCRD = "clusters.k3k.io"

	policies = "/apis/k3k.io/v1beta1/virtualclusterpolicies/"
	clusters = "/apis/k3k.io/v1beta1/namespaces/team-a/clusters/"
	networks = "/apis/networking.k8s.io/v1/namespaces/team-a/networkpolicies/"
	quotas   = "/api/v1/namespaces/team-a/resourcequotas/"
	limits   = "/api/v1/namespaces/team-a/limitranges/"
	teamA    = "/api/v1/namespaces/team-a"

	everything = "quota: {hard: {cpu: 800m, memory: 1Gi}}, limit: {limits: [{type: Container, max: {cpu: 2}}]}, podSecurityAdmissionLevel: baseline"

	created    = "k3k-gold child-missing fixed"
	repaired   = "k3k-gold child-drift fixed"
	deleted    = "k3k-gold child-left-over fixed"
	labelled   = "team-a namespace-drift fixed"
	released   = "team-a namespace-unbound fixed"
	statusKept = "c1 cluster-status-drift fixed"
)

// scene starts with the Namespace team-a bound to the policy gold. If it has no nodes, a flag gives the pods' range.
type scene struct{ *checktest.Scene }

func newScene(t *testing.T, goldSpec string, objects ...lab.Object) scene {
	t.Helper()
	s := scene{checktest.New(t, objects...)}
	s.Enable(report.CheckNamespacePolicy)
	if len(objects) == 0 {
		s.Flags = append(s.Flags, "--cluster-cidrs=10.42.0.0/24")
	}
	s.setPolicy("gold", goldSpec)
	s.bind("team-a", "gold")
	return s
}

func policyText(name, spec string) string {
	return fmt.Sprintf("apiVersion: k3k.io/v1beta1\nkind: VirtualClusterPolicy\nmetadata: {name: %s}\nspec: {%s}", name, spec)
}

func clusterText(name, rest string) string {
	return fmt.Sprintf("apiVersion: k3k.io/v1beta1\nkind: Cluster\nmetadata: {name: %s, namespace: team-a}\n%s", name, rest)
}

func (s scene) apply(manifests string) {
	s.Helper()
	s.Must(s.Cluster.Apply(s.Context(), manifests))
}

func (s scene) setPolicy(name, spec string) {
	s.Helper()
	s.apply(policyText(name, spec))
}

func (s scene) addCluster(name, spec string) {
	s.Helper()
	s.apply(clusterText(name, "spec: {"+spec+"}"))
}

func (s scene) bind(namespace, policy string) {
	s.Helper()
	s.apply(fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {%s: %q}}", namespace, binding, policy))
}

func (s scene) unbind() {
	s.Helper()
	s.merge(teamA, `{"metadata":{"labels":{"`+binding+`":null}}}`)
}

func (s scene) patch(kind types.PatchType, path, patch string) error {
	return s.Cluster.Admin.CoreV1().RESTClient().Patch(kind).AbsPath(path).Body([]byte(patch)).Do(s.Context()).Error()
}

func (s scene) merge(path, patch string) {
	s.Helper()
	s.Must(s.patch(types.MergePatchType, path, patch))
}

func (s scene) remove(path string) {
	s.Helper()
	s.Must(s.Cluster.Admin.CoreV1().RESTClient().Delete().AbsPath(path).Do(s.Context()).Error())
}

// extendCRD adds boolean fields to a schema for this test, and returns once the server accepts the manifest that uses them.
func (s scene) extendCRD(name, under, manifest string, added ...string) {
	s.Helper()
	var operations []string
	for _, field := range added {
		operations = append(operations, fmt.Sprintf(
			`{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/%s/properties/%s","value":{"type":"boolean"}}`, under, field))
	}
	s.Cleanup(func() { s.NoError(s.Cluster.RemoveCRD(context.WithoutCancel(s.Context()), name)) })
	s.Must(s.patch(types.JSONPatchType, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+name, "["+strings.Join(operations, ",")+"]"))
	s.Must(lab.WaitFor(s.Context(), "the new schema of "+name, func(ctx context.Context) (bool, error) { return s.Cluster.Apply(ctx, manifest) == nil, nil }))
}

func read[T any](s scene, path string) (object T) {
	s.Helper()
	text, err := s.Cluster.Admin.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.Context())
	s.Must(err)
	s.Must(json.Unmarshal(text, &object))
	return object
}

// wantField checks one field of an object, as JSON with sorted keys. An absent one is null.
func (s scene) wantField(path, field, want string) {
	s.Helper()
	value, _, err := unstructured.NestedFieldNoCopy(read[unstructured.Unstructured](s, path).Object, strings.Split(field, ".")...)
	s.Must(err)
	got, err := json.Marshal(value)
	s.Must(err)
	checktest.WantEqual(s, field+" of "+path, string(got), want)
}

// mend wants a run to fix exactly these findings, and the next to have nothing to do.
func (s scene) mend(findings ...string) checktest.Result {
	s.Helper()
	first := s.Run().Want(report.StatusRepaired, findings...)
	s.wantIdle(report.StatusClean)
	return first
}

// wantIdle wants a run with these findings that writes only the Lease.
func (s scene) wantIdle(status report.Status, findings ...string) checktest.Result {
	s.Helper()
	r := s.Run().Want(status, findings...)
	s.WantOnlyLeaseWrites(r.Requests)
	return r
}

// wantHeld is wantIdle where the run may store its findings in the ledger.
func (s scene) wantHeld(status report.Status, findings ...string) checktest.Result {
	s.Helper()
	r := s.Run().Want(status, findings...)
	for _, write := range r.Requests.Writes() {
		if write.Namespace != lab.Namespace || write.Resource != "leases" && write.Resource != "configmaps" {
			s.Fatalf("want no write to the cluster, got %v", write)
		}
	}
	return r
}

// wantChildren checks all NetworkPolicies, ResourceQuotas and LimitRanges of team-a, each written "Kind name".
func (s scene) wantChildren(want ...string) {
	s.Helper()
	var got []string
	for _, path := range []string{networks, quotas, limits} {
		list := read[metav1.PartialObjectMetadataList](s, path)
		for _, item := range list.Items {
			got = append(got, strings.TrimSuffix(list.Kind, "List")+" "+item.Name)
		}
	}
	checktest.WantEqual(s, "children", got, want)
}

// wantSecurity checks team-a's Pod Security labels, each written "mode=value".
func (s scene) wantSecurity(want ...string) {
	s.Helper()
	var got []string
	for key, value := range read[corev1.Namespace](s, teamA).Labels {
		if mode, found := strings.CutPrefix(key, security); found {
			got = append(got, mode+"="+value)
		}
	}
	checktest.WantEqual(s, "Pod Security labels", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)))
}

func k3kLevel(level string) []string {
	return []string{"enforce=" + level, "enforce-version=latest", "warn=" + level, "warn-version=latest"}
}

// wantBlocks checks the address blocks of k3k-gold, each written as its CIDR and then its exceptions.
func (s scene) wantBlocks(want ...string) {
	s.Helper()
	var got []string
	for _, peer := range read[networkingv1.NetworkPolicy](s, networks+"k3k-gold").Spec.Egress[0].To {
		if peer.IPBlock != nil {
			got = append(got, strings.Join(append([]string{peer.IPBlock.CIDR}, peer.IPBlock.Except...), " "))
		}
	}
	checktest.WantEqual(s, "address blocks", got, want)
}

func (s scene) wantUnbound() {
	s.Helper()
	s.wantField(teamA, "metadata.labels", `{"kubernetes.io/metadata.name":"team-a"}`)
	s.wantField(teamA, "metadata.annotations", "null")
	s.wantChildren()
}

func k3kVerbs(requests lab.Requests) (verbs []lab.Verb) {
	for _, request := range requests.Writes() {
		verbs = append(verbs, request.Verb)
	}
	return verbs
}
