package tenantnet_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func tenantInvalid(name string, code report.Code) string {
	return name + " " + string(code) + " manual invalid"
}

func TestTenantBlockingFaults(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.moveW1()
	s.label("w2", tenantAmberLabel, "")
	s.Add(tenantWorker(4, "amber"))
	for _, c := range []struct {
		edit   func(*tenantSpec)
		code   report.Code
		advice string
	}{
		{func(t *tenantSpec) { t.Prefix = 25 }, "tenant-bad-prefix", "recreate the Tenant with prefix 24"},
		{func(t *tenantSpec) { t.VNI = 0 }, "tenant-bad-vni", "recreate"},
		{func(t *tenantSpec) { t.VNI = 1 << 24 }, "tenant-bad-vni", "recreate"},
		{func(t *tenantSpec) { t.Name = "other" }, "tenant-name-mismatch", "back to amber"},
		{func(t *tenantSpec) { t.Nodes = append(t.Nodes, t.Nodes[2]) }, "tenant-bad-entry", "each node once"},
		{func(t *tenantSpec) { t.Nodes = append(t.Nodes, tenantEntry{}) }, "tenant-bad-entry", "names a node"},
	} {
		s.put(checktest.With(tenantAmber(), func(t *tenantObject) { c.edit(&t.Spec) }))
		r := s.wantNoPatch(s.Run().Want(report.StatusAttention, tenantInvalid("amber", c.code), tenantInvalid("amber", "stale-tenant-ip"),
			tenantInvalid("w2", "tenant-label-missing"), tenantInvalid("w4", "tenant-label-left-over")))
		s.wantAdvice(r, c.code, c.advice)
	}
}

func TestTenantsThatCollide(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		other  tenantObject
		code   report.Code
		advice string
		also   []string
	}{
		"vni":  {tenantOf("blue", 40, 1), "tenant-shared-vni", "recreate", []string{tenantInvalid("w1", "tenant-label-missing")}},
		"name": {checktest.With(tenantOf("amber", 41, 1), func(t *tenantObject) { t.Namespace = "kube-system" }), "tenant-shared-name", "recycle", nil},
		"spec.name": {
			checktest.With(tenantOf("blue", 41, 1), func(t *tenantObject) { t.Spec.Name = "amber" }), "tenant-shared-name", "recycle",
			[]string{tenantInvalid("w1", "tenant-label-missing"), tenantInvalid("blue", "tenant-name-mismatch")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := amberScene(t)
			s.put(c.other)
			s.moveW1()
			r := s.wantNoPatch(s.Run().Want(report.StatusAttention, append(c.also, tenantInvalid("amber", c.code), tenantInvalid(c.other.Name, c.code),
				tenantInvalid("amber", "stale-tenant-ip"), tenantInvalid(c.other.Name, "stale-tenant-ip"))...))
			s.wantAdvice(r, c.code, c.advice)
		})
	}
}

func TestTenantThatCannotBeDecoded(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.addDefault()
	s.moveW1()
	s.Add(tenantPod("web", "w1", "amber"))
	// The schema lets no such Tenant in, but one that was stored under an older schema stays.
	s.Intercept(checktest.On(http.MethodGet, "/tenants", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Del("Accept-Encoding")
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(`"vni":40`), []byte(`"vni":"forty"`)))
	}))
	r := s.Run().Want(report.StatusAttention, tenantInvalid("amber", "tenant-unreadable"), "defaulttenant stale-tenant-ip fixed")
	s.wantAdvice(r, "tenant-unreadable", "edit the Tenant")
	s.wantTenant(tenantAmber())
	s.WantNode("w1", tenantWorker(1, "amber", "defaulttenant").Labels)
}

func TestTenantLongNamesBlockNothing(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	noLabel := strings.Repeat("x", 42)
	s.put(tenantOf("tenletters", 2, 1), tenantOf(noLabel, 3, 1), tenantOf("ninechars", 100000, 2), tenantOf("justright", 99999, 3))
	long := []string{tenantInvalid("tenletters", "tenant-long-name"), tenantInvalid(noLabel, "tenant-long-name"), tenantInvalid("ninechars", "tenant-long-name")}
	r := s.Run().Want(report.StatusAttention, append(long, "w1 tenant-label-missing fixed", "w2 tenant-label-missing fixed", "w3 tenant-label-missing fixed")...)
	s.wantAdvice(r, "tenant-long-name", "shorter name")
	s.wantQuiet(report.StatusAttention, long...)
}

func TestTenantMembershipFaults(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.addDefault()
	s.Reregister(tenantWorker(1, "amber", "defaulttenant", "b", "c"))
	s.put(tenantOf("b", 2, 1), tenantOf("c", 3, 1))
	s.Run().Want(report.StatusClean)

	s.put(tenantOf("d", 4, 1), checktest.With(tenantAmber(), func(t *tenantObject) { t.Spec.Nodes[1] = tenantEntry{Name: "w2"} }))
	s.label("w1", tenantLabelPrefix+"d", "Enabled")
	s.label("w2", tenantAmberLabel, "")
	s.Add(tenantWorker(4))
	faults := []string{tenantInvalid("w1", "tenant-node-full"), tenantInvalid("amber", "tenant-entry-incomplete"), tenantInvalid("w4", "tenant-default-missing")}
	r := s.wantNoPatch(s.Run().Want(report.StatusAttention, faults...))
	s.wantAdvice(r, "tenant-node-full", "fewer")
	s.wantAdvice(r, "tenant-entry-incomplete", "log", "recycle w2")
	s.wantAdvice(r, "tenant-default-missing", "add {name: w4}")
	s.wantQuiet(report.StatusAttention, faults...)
}

func tenantPod(name, node, tenant string) lab.Pod {
	return lab.Pod{Name: name, Node: node, PodNetwork: true, Annotations: checktest.Labels{"jovik31.dev.tenants": tenant}}
}

func TestTenantPods(t *testing.T) {
	t.Parallel()
	s := amberScene(t)
	s.Add(tenantWorker(4), tenantPod("placed", "w1", "amber"), tenantPod("unscheduled", "", "amber"), tenantPod("plain", "w4", ""),
		checktest.With(tenantPod("host", "w4", "amber"), func(p *lab.Pod) { p.PodNetwork = false }),
		checktest.With(tenantPod("done", "w4", "amber"), func(p *lab.Pod) { p.Edit = func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodSucceeded } }))
	s.Run().Want(report.StatusClean)

	s.Add(tenantPod("astray", "w4", "amber"), tenantPod("orphan", "w1", "gone"))
	r := s.Run().Want(report.StatusAttention, tenantInvalid("astray", "tenant-pod-misplaced"), tenantInvalid("orphan", "tenant-pod-misplaced"))
	s.wantAdvice(r, "tenant-pod-misplaced", "add the node", "nodeSelector")
	checktest.WantEqual(t, "writes to pods", r.Requests.Writes().On("pods"), nil)
}
