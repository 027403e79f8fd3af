//go:build e2e

package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestNamespacePolicyAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, namespacePolicy)
}

func TestTenantNetworkAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, tenantNetwork)
}

// merge patches an object as k3k's controller, whose name only namespace-policy heeds.
func (tr *trial) merge(path, patch string) {
	tr.Helper()
	tr.must(tr.cluster.Admin.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath(path).Param("fieldManager", "k3k").Body([]byte(patch)).Do(tr.ctx).Error())
}

// describe lists the objects at an API path, without what differs from one trial to the next.
func (tr *trial) describe(path string) (lines []string) {
	tr.Helper()
	body, err := tr.cluster.Admin.Discovery().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(tr.ctx)
	tr.must(err)
	var list unstructured.UnstructuredList
	tr.must(list.UnmarshalJSON(body))
	for _, item := range list.Items {
		spec, err := json.Marshal(item.Object["spec"])
		tr.must(err)
		policy, _, _ := unstructured.NestedMap(item.Object, "status", "policy")
		lines = append(lines, fmt.Sprintf("%s %s/%s %v %v %v, owners: %d, %s %v", item.GetKind(), item.GetNamespace(), item.GetName(),
			item.GetLabels(), item.GetAnnotations(), item.GetFinalizers(), len(item.GetOwnerReferences()), spec, policy))
	}
	return lines
}

// namespacePolicy has a quota whose scopes change, a new node range, a new Pod
// Security level, a Cluster's status, and a Namespace whose policy is deleted. k3k has set a label on each Namespace.
var namespacePolicy = scenario{
	setUp: func(tr *trial) {
		const policy = "---\napiVersion: k3k.io/v1beta1\nkind: VirtualClusterPolicy\nmetadata: {name: %s}\nspec: %s\n"
		const namespace = "---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {policy.k3k.io/policy-name: %s}}\n"
		tr.must(tr.cluster.Enable(tr.ctx, report.CheckNamespacePolicy))
		tr.flags = []string{"--checks=namespace-policy"}
		tr.must(tr.cluster.Add(tr.ctx, lab.Node{Name: "n1", PodCIDRs: []string{"10.42.0.0/24"}}))
		tr.must(tr.cluster.Apply(tr.ctx, fmt.Sprintf(policy, "gold", `{quota: {hard: {pods: "5"}, scopes: [Terminating]}}`)+
			fmt.Sprintf(policy, "doomed", "{podSecurityAdmissionLevel: restricted}")+
			fmt.Sprintf(namespace, "team-a", "gold")+fmt.Sprintf(namespace, "team-b", "doomed")+
			"---\napiVersion: k3k.io/v1beta1\nkind: Cluster\nmetadata: {name: inner, namespace: team-a}\nspec: {}\n"))
		tr.mustRepair()

		for _, name := range []string{"team-a", "team-b"} {
			tr.merge("/api/v1/namespaces/"+name, `{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}}`)
		}
		tr.must(tr.cluster.Add(tr.ctx, lab.Node{Name: "n2", PodCIDRs: []string{"10.42.1.0/24"}}))
		tr.must(tr.cluster.Apply(tr.ctx, fmt.Sprintf(policy, "gold",
			`{quota: {hard: {pods: "5"}, scopes: [NotTerminating]}, podSecurityAdmissionLevel: baseline, defaultPriorityClass: low}`)))
		tr.must(tr.cluster.Admin.Discovery().RESTClient().Delete().AbsPath("/apis/k3k.io/v1beta1/virtualclusterpolicies/doomed").Do(tr.ctx).Error())
	},
	outcome: func(tr *trial) []string {
		return slices.Concat(tr.describe("/api/v1/namespaces"), tr.describe("/api/v1/resourcequotas"),
			tr.describe("/apis/networking.k8s.io/v1/networkpolicies"), tr.describe("/apis/k3k.io/v1beta1/clusters"))
	},
}

// tenantNetwork has a stale address, a missing label, a left-over label, an entry to prune, and an edited vni.
var tenantNetwork = scenario{
	setUp: func(tr *trial) {
		const label = "jovik31.dev.tenantcni."
		tr.must(tr.cluster.Enable(tr.ctx, report.CheckTenantNetwork))
		tr.flags = []string{"--checks=tenant-network", "--tenant-grace=30s"}
		var entries string
		for i := 1; i <= 3; i++ {
			tr.must(tr.cluster.Add(tr.ctx, lab.Node{
				Name: fmt.Sprint("w", i), Internal: []string{fmt.Sprint("192.0.2.", i)}, PodCIDRs: []string{fmt.Sprintf("10.244.%d.0/22", 4*i)},
				Labels: map[string]string{label + "defaulttenant": "Enabled"},
			}))
			entries += fmt.Sprintf(`{name: w%d, nodeIP: 192.0.2.%[1]d, vtepIp: 10.244.%d.0, vtepMac: "02:00:00:00:00:0%[1]d"},`, i, 4*i)
		}
		tr.must(tr.cluster.Apply(tr.ctx, "apiVersion: jovik31.dev/v1alpha1\nkind: Tenant\nmetadata: {name: defaulttenant}\n"+
			"spec: {name: defaulttenant, vni: 1, prefix: 24, nodes: ["+entries+"]}"))
		tr.must(tr.cluster.Admin.CoreV1().Nodes().Delete(tr.ctx, "w3", metav1.DeleteOptions{}))
		tr.run() // sees that w3 is missing
		tr.proxy.Advance(time.Minute)

		tr.merge("/apis/jovik31.dev/v1alpha1/namespaces/default/tenants/defaulttenant", `{"spec": {"vni": 2}}`)
		tr.must(tr.cluster.SetAddresses(tr.ctx, "w1", "192.0.2.21"))
		tr.must(tr.cluster.EditNode(tr.ctx, "w2", func(n *corev1.Node) { n.Labels = map[string]string{label + "gone": "Enabled"} }))
	},
	outcome: func(tr *trial) []string {
		return slices.Concat(tr.describe("/api/v1/nodes"), tr.describe("/apis/jovik31.dev/v1alpha1/tenants"))
	},
}
