package tenantnet_test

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
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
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
	node := checktest.NodeAt(fmt.Sprint("w", i), fmt.Sprint("192.0.2.", 10+i))
	node.PodCIDRs, node.SystemUUID = []string{fmt.Sprintf("10.244.%d.0/22", 4*i)}, fmt.Sprint("machine-", i)
	node.Labels = checktest.Labels{"rack": "r1"}
	for _, name := range tenants {
		node.Labels[tenantLabelPrefix+name] = "Enabled"
	}
	return node
}

// scene is a scene with tenant-network on.
type scene struct{ *checktest.Scene }

// amberScene has amber on w1, w2 and w3, all in order. It lacks defaulttenant, whose findings would repeat amber's.
func amberScene(t *testing.T, otherChecks ...report.CheckName) scene {
	t.Helper()
	s := scene{checktest.New(t, tenantWorker(1, "amber"), tenantWorker(2, "amber"), tenantWorker(3, "amber"))}
	s.Enable(append(otherChecks, report.CheckTenantNetwork)...)
	s.put(tenantAmber())
	return s
}

// addDefault adds a healthy defaulttenant.
func (s scene) addDefault() {
	s.Helper()
	s.put(tenantOf("defaulttenant", 1, 1, 2, 3))
	for _, node := range []string{"w1", "w2", "w3"} {
		s.label(node, tenantDefaultLabel, "Enabled")
	}
}

func tenantPath(namespace, name string) string {
	return "/apis/jovik31.dev/v1alpha1/namespaces/" + namespace + "/tenants/" + name
}

func (s scene) store(tenant tenantObject) error {
	body, err := json.Marshal(tenant)
	if err != nil {
		return err
	}
	return s.Cluster.Admin.Discovery().RESTClient().Patch(types.ApplyPatchType).AbsPath(tenantPath(tenant.Namespace, tenant.Name)).
		Param("fieldManager", "test").Param("force", "true").Body(body).Do(s.Context()).Error()
}

func (s scene) put(tenants ...tenantObject) {
	s.Helper()
	for _, tenant := range tenants {
		s.Must(s.store(tenant))
	}
}

func (s scene) wantTenant(want tenantObject) {
	s.Helper()
	body, err := s.Cluster.Admin.Discovery().RESTClient().Get().AbsPath(tenantPath(want.Namespace, want.Name)).DoRaw(s.Context())
	s.Must(err)
	var got tenantObject
	s.Must(json.Unmarshal(body, &got))
	checktest.WantEqual(s, "spec of "+want.Name, got.Spec, want.Spec)
}

// tenantAmberMoved is amber once it has followed [tenantScene.moveW1].
func tenantAmberMoved() tenantObject {
	return checktest.With(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes[0].NodeIP = "192.0.2.21" })
}

func (s scene) moveW1() {
	s.Helper()
	s.Must(s.Cluster.SetAddresses(s.Context(), "w1", "192.0.2.21"))
}

// setLabel sets a node's label, or removes it if the value is empty.
func (s scene) setLabel(node, key, value string) error {
	return s.Cluster.EditNode(s.Context(), node, func(n *corev1.Node) {
		if n.Labels[key] = value; value == "" {
			delete(n.Labels, key)
		}
	})
}

func (s scene) label(node, key, value string) {
	s.Helper()
	s.Must(s.setLabel(node, key, value))
}

// wantQuiet checks that another run finds just this, and writes nothing but the Lease.
func (s scene) wantQuiet(status report.Status, findings ...string) {
	s.Helper()
	s.WantOnlyLeaseWrites(s.Run().Want(status, findings...).Requests)
}

func (s scene) wantNoPatch(r checktest.Result) checktest.Result {
	s.Helper()
	writes := r.Requests.Writes()
	checktest.WantEqual(s, "writes to Tenants and nodes", slices.Concat(writes.On("tenants"), writes.On("nodes")), nil)
	return r
}

// wantAdvice checks the hint of the first finding with that code.
func (s scene) wantAdvice(r checktest.Result, code report.Code, words ...string) {
	s.Helper()
	i := slices.IndexFunc(r.Findings, func(f report.Finding) bool { return f.Code == code })
	if i < 0 {
		s.Fatalf("no %s finding in %s", code, r.Stdout)
	}
	s.WantText(r.Findings[i].Hint, words...)
}

// wantPatch checks that the run patched Tenants once, with a test of the version and then these operations.
func (s scene) wantPatch(r checktest.Result, operations ...string) {
	s.Helper()
	patches := r.Requests.Writes().On("tenants")
	checktest.WantEqual(s, "patches of Tenants", len(patches), 1)
	var sent []struct{ Op, Path, Value string }
	s.Must(json.Unmarshal(patches[0].Body, &sent))
	checktest.WantEqual(s, "first operation", sent[0].Op+" "+sent[0].Path, "test /metadata/resourceVersion")
	var got []string
	for _, operation := range sent[1:] {
		got = append(got, strings.TrimSpace(operation.Op+" "+operation.Path+" "+operation.Value))
	}
	checktest.WantEqual(s, "operations", got, operations)
}

// wantTimed checks which missing nodes the ledger has a first-seen time for.
func (s scene) wantTimed(nodes ...string) {
	s.Helper()
	records := map[string]struct{ Since time.Time }{}
	for _, data := range s.LedgerData() {
		if text, found := data["tenant-missing-nodes.json"]; found {
			s.Must(json.Unmarshal([]byte(text), &records))
		}
	}
	checktest.WantEqual(s, "timed nodes", slices.Sorted(maps.Keys(records)), nodes)
}
