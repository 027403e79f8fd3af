package job

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	tenantLabelPrefix  = "jovik31.dev.tenantcni."
	tenantAmberLabel   = tenantLabelPrefix + "amber"
	tenantDefaultLabel = tenantLabelPrefix + "defaulttenant"
	tenantAmberPath    = "/tenants/amber"
)

type tenantObject struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              tenantSpec `json:"spec"`
}

type tenantSpec struct {
	Name   string        `json:"name"`
	VNI    int           `json:"vni"`
	Prefix int           `json:"prefix"`
	Nodes  []tenantEntry `json:"nodes"`
}

type tenantEntry struct {
	Name    string `json:"name,omitempty"`
	NodeIP  string `json:"nodeIP,omitempty"`
	VtepIP  string `json:"vtepIp,omitempty"`
	VtepMAC string `json:"vtepMac,omitempty"`
}

// tenantOf is a Tenant with a complete entry for each of these workers, by number.
func tenantOf(name string, vni int, workers ...int) tenantObject {
	tenant := tenantObject{
		TypeMeta:   metav1.TypeMeta{APIVersion: "jovik31.dev/v1alpha1", Kind: "Tenant"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name},
		Spec:       tenantSpec{Name: name, VNI: vni, Prefix: 24, Nodes: []tenantEntry{}},
	}
	for _, i := range workers {
		tenant.Spec.Nodes = append(tenant.Spec.Nodes, tenantEntry{
			Name: fmt.Sprint("w", i), NodeIP: fmt.Sprint("192.0.2.", 10+i),
			VtepIP: fmt.Sprintf("10.244.%d.0", 4*i), VtepMAC: fmt.Sprintf("02:00:00:00:00:%02x", i),
		})
	}
	return tenant
}

func tenantAmber() tenantObject { return tenantOf("amber", 40, 1, 2, 3) }

// tenantWorker is the node that an entry of [tenantOf] describes, labelled for these tenants.
func tenantWorker(i int, tenants ...string) lab.Node {
	node := nodeAt(fmt.Sprint("w", i), fmt.Sprint("192.0.2.", 10+i))
	node.PodCIDRs, node.SystemUUID = []string{fmt.Sprintf("10.244.%d.0/22", 4*i)}, fmt.Sprint("machine-", i)
	node.Labels = labelMap{"rack": "r1"}
	for _, name := range tenants {
		node.Labels[tenantLabelPrefix+name] = "Enabled"
	}
	return node
}

// tenantScene is a scene with tenant-network on.
type tenantScene struct{ *scene }

// tenantAmberScene has amber on w1, w2 and w3, all in order. It lacks defaulttenant, whose findings would repeat amber's.
func tenantAmberScene(t *testing.T, otherChecks ...report.CheckName) tenantScene {
	t.Helper()
	s := tenantScene{newScene(t, tenantWorker(1, "amber"), tenantWorker(2, "amber"), tenantWorker(3, "amber"))}
	s.enable(append(otherChecks, report.CheckTenantNetwork)...)
	s.put(tenantAmber())
	return s
}

// addDefault adds a healthy defaulttenant.
func (s tenantScene) addDefault() {
	s.Helper()
	s.put(tenantOf("defaulttenant", 1, 1, 2, 3))
	for _, node := range []string{"w1", "w2", "w3"} {
		s.label(node, tenantDefaultLabel, "Enabled")
	}
}

func tenantPath(namespace, name string) string {
	return "/apis/jovik31.dev/v1alpha1/namespaces/" + namespace + "/tenants/" + name
}

func (s tenantScene) store(tenant tenantObject) error {
	body, err := json.Marshal(tenant)
	if err != nil {
		return err
	}
	return server.Admin.Discovery().RESTClient().Patch(types.ApplyPatchType).AbsPath(tenantPath(tenant.Namespace, tenant.Name)).
		Param("fieldManager", "test").Param("force", "true").Body(body).Do(s.ctx).Error()
}

func (s tenantScene) put(tenants ...tenantObject) {
	s.Helper()
	for _, tenant := range tenants {
		s.must(s.store(tenant))
	}
}

func (s tenantScene) wantTenant(want tenantObject) {
	s.Helper()
	body, err := server.Admin.Discovery().RESTClient().Get().AbsPath(tenantPath(want.Namespace, want.Name)).DoRaw(s.ctx)
	s.must(err)
	var got tenantObject
	s.must(json.Unmarshal(body, &got))
	wantEqual(s, "spec of "+want.Name, got.Spec, want.Spec)
}

// tenantAmberMoved is amber once it has followed [tenantScene.moveW1].
func tenantAmberMoved() tenantObject {
	return with(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes[0].NodeIP = "192.0.2.21" })
}

func (s tenantScene) moveW1() {
	s.Helper()
	s.must(server.SetAddresses(s.ctx, "w1", "192.0.2.21"))
}

// setLabel sets a node's label, or removes it if the value is empty.
func (s tenantScene) setLabel(node, key, value string) error {
	return server.EditNode(s.ctx, node, func(n *corev1.Node) {
		if n.Labels[key] = value; value == "" {
			delete(n.Labels, key)
		}
	})
}

func (s tenantScene) label(node, key, value string) {
	s.Helper()
	s.must(s.setLabel(node, key, value))
}

// wantQuiet checks that another run finds just this, and writes nothing but the Lease.
func (s tenantScene) wantQuiet(status report.Status, findings ...string) {
	s.Helper()
	s.wantOnlyLeaseWrites(s.run().want(status, findings...).requests)
}

func (s tenantScene) wantNoPatch(r result) result {
	s.Helper()
	writes := r.requests.Writes()
	wantEqual(s, "writes to Tenants and nodes", slices.Concat(writes.On("tenants"), writes.On("nodes")), nil)
	return r
}

// wantAdvice checks the hint of the first finding with that code.
func (s tenantScene) wantAdvice(r result, code report.Code, words ...string) {
	s.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == code })
	if i < 0 {
		s.Fatalf("no %s finding in %s", code, r.stdout)
	}
	s.wantText(r.Findings[i].Hint, words...)
}

// wantPatch checks that the run patched Tenants once, with a test of the version and then these operations.
func (s tenantScene) wantPatch(r result, operations ...string) {
	s.Helper()
	patches := r.requests.Writes().On("tenants")
	wantEqual(s, "patches of Tenants", len(patches), 1)
	var sent []struct{ Op, Path, Value string }
	s.must(json.Unmarshal(patches[0].Body, &sent))
	wantEqual(s, "first operation", sent[0].Op+" "+sent[0].Path, "test /metadata/resourceVersion")
	var got []string
	for _, operation := range sent[1:] {
		got = append(got, strings.TrimSpace(operation.Op+" "+operation.Path+" "+operation.Value))
	}
	wantEqual(s, "operations", got, operations)
}

// wantTimed checks which missing nodes the ledger has a first-seen time for.
func (s tenantScene) wantTimed(nodes ...string) {
	s.Helper()
	records := map[string]struct{ Since time.Time }{}
	for _, data := range s.ledgerData() {
		if text, found := data["tenant-missing-nodes.json"]; found {
			s.must(json.Unmarshal([]byte(text), &records))
		}
	}
	wantEqual(s, "timed nodes", slices.Sorted(maps.Keys(records)), nodes)
}
