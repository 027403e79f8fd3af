package nodekey

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/report"
)

func taint(name string) Key { return Taint(name, corev1.TaintEffectNoSchedule) }

func inEveryField(name string) []Key { return []Key{Label(name), Annotation(name), taint(name)} }

func TestListed(t *testing.T) {
	tests := []struct {
		class     Class
		rewritten bool
		keys      []Key
	}{
		{People, false, []Key{
			Label("tier"), Cordon, Label(SkipName), taint("nvidia.com/gpu"), Label("nvidia.com/mig.config"), Label("nvidia.com/gpu.deploy.operands"),
			Label("cluster.ocs.openshift.io/openshift-storage"), taint("node.ocs.openshift.io/storage"), Label("svccontroller.k3s.cattle.io/enablelb"),
			Label("node.kubernetes.io/exclude-from-external-load-balancers"), Annotation("node.longhorn.io/default-disks-config"),
			Label("node-role.kubernetes.io/gpu"), Label("remediation.medik8s.io/exclude-from-remediation"), Label("topology.rook.io/rack"),
			Annotation("flannel.alpha.coreos.com/public-ip-overwrite"), Annotation("kwasm.sh/kwasm-node"), Label("acme.example/driver-ready"),
		}},
		{Others, false, []Key{
			Label("nvidia.com/gpu"), Label("nvidia.com/unheard-of"), Label("eks.amazonaws.com/unheard-of"), Annotation("k3s.io/unheard-of"),
			taint("node.kubernetes.io/unheard-of"), Label("node-role.kubernetes.io/control-plane"), taint("kubernetes.azure.com/scalesetpriority"),
			Label("kubernetes.io/role"),
		}},
		{Others, true, []Key{
			Label("nvidia.com/gpu.present"), Label("feature.node.kubernetes.io/cpu-model.id"), Annotation("node.alpha.kubernetes.io/ttl"),
			Annotation("k3s.io/node-args"), Label("eks.amazonaws.com/nodegroup"), Label("cloud.google.com/gke-nodepool"),
			Label("kubernetes.azure.com/mode"), Label("agentpool"), Label("kubevirt.io/cpumanager"), Annotation("flannel.alpha.coreos.com/backend-type"),
		}},
		{Passing, false, []Key{
			Label("katacontainers.io/kata-runtime"), Label("nvidia.com/gpu.deploy.driver"), Label("nvidia.com/mig.config.state"),
			Taint("node.kubernetes.io/out-of-service", corev1.TaintEffectNoExecute), taint("node.dell.com/drain"), taint("medik8s.io/drain"),
			taint("remediation.medik8s.io/fence-agents-remediation"), taint("ToBeDeletedByClusterAutoscaler"), Label("plan.upgrade.cattle.io/k3s"),
		}},
		{Passing, true, []Key{
			Label("kubernetes.io/os"), Label("kubernetes.io/hostname"), taint("node.kubernetes.io/not-ready"), taint(PendingName),
			taint("node.cilium.io/agent-not-ready"), Label("topology.csi.vmware.com/k8s-zone"), Label("topology.ebs.csi.aws.com/zone"),
			Annotation("alpha.kubernetes.io/provided-node-ip"), Annotation("management.cattle.io/pod-limits"),
			Label("topology.topolvm.cybozu.com/node"),
		}},
	}
	for _, tt := range tests {
		for _, key := range tt.keys {
			for _, onCloud := range []bool{false, true} {
				var got Listing
				allocations := testing.AllocsPerRun(2, func() { got = key.Listed(onCloud) })
				if got.Class != tt.class || got.Rewritten != tt.rewritten || (got.Reason == "") != (tt.class == People) || allocations > 0 {
					t.Errorf("%s: got %+v with %v allocations, want class %d, rewritten %v", key, got, allocations, tt.class, tt.rewritten)
				}
			}
		}
	}
}

func TestAZoneIsACloudsIfThereIsOne(t *testing.T) {
	zone := Label("topology.kubernetes.io/zone")
	if on, off := zone.Listed(true), zone.Listed(false); on.Class != Others || !on.Rewritten || off.Class != People {
		t.Errorf("%+v on a cloud and %+v off one", on, off)
	}
}

func TestHoldsNodeIdentity(t *testing.T) {
	for name, want := range map[string]bool{
		"alpha.kubernetes.io/provided-node-ip": true, "etcd.k3s.cattle.io/node-address": true, "etcd.rke2.cattle.io/node-name": true,
		"k3s.io/internal-ip": true, "k3s.io/hostname": true, "flannel.alpha.coreos.com/public-ip": true, "projectcalico.org/IPv6Address": true,
		"projectcalico.org/IPv4VXLANTunnelAddr": true, "network.cilium.io/ipv4-cilium-host": true, "p2p.k3s.cattle.io/node-address": true,
		"k3s.io/node-args": false, "flannel.alpha.coreos.com/backend-type": false, "acme.example/internal-ip": false,
	} {
		if got := Annotation(name).HoldsNodeIdentity(); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

// examples returns a key for each pattern and domain of the entry.
func (e *entry) examples() (keys []Key) {
	fill := strings.NewReplacer("*", "x", "?", "4").Replace
	for field, patterns := range map[report.Field]glob.List{
		report.FieldLabel:      slices.Concat(e.Names, e.Labels),
		report.FieldAnnotation: slices.Concat(e.Names, e.Annotations),
		report.FieldTaint:      slices.Concat(e.Names, e.Taints),
	} {
		for _, pattern := range patterns {
			keys = append(keys, Key{Field: field, Name: fill(string(pattern))})
		}
	}
	for _, domain := range e.Domains {
		keys = append(keys, inEveryField(domain+"/x")...)
	}
	return keys
}

func TestEveryEntryIsExplainedAndNoneIsHidden(t *testing.T) {
	entries := readEntries()
	list := indexOf(entries)
	for i := range entries {
		e := &entries[i]
		keys := e.examples()
		if len(keys) == 0 || e.Reason == "" || e.Source == "" || e.Class == People && e.Rewritten {
			t.Errorf("incomplete or contradictory: %+v", e)
		}
		for _, key := range keys {
			if found := list.find(key, e.OnCloudOnly); found != e {
				t.Errorf("%s is listed because %s, but found because %s", key, e.Reason, found.Reason)
			}
		}
	}
}

// The keys that an exclusive rule has always spared. To give one to people must not expose it.
var (
	sparedDomains = []string{
		"kubernetes.io", "k8s.io", "eks.amazonaws.com", "alpha.eksctl.io", "k8s.aws", "cloud.google.com", "gke.io", "container.googleapis.com",
		"kubernetes.azure.com", "doks.digitalocean.com", "hetzner.cloud", "k3s.io", "rke2.io", "cattle.io", "talos.dev", "openshift.io",
		"cluster.x-k8s.io", "karpenter.sh", "karpenter.k8s.aws", "karpenter.azure.com", "projectcalico.org", "cilium.io",
		"flannel.alpha.coreos.com", "k8s.ovn.org", "nvidia.com", "kubevirt.io", "kured.dev",
	}
	neverSpared = glob.List{"node-role.kubernetes.io/x", "node-restriction.kubernetes.io/*"}
)

func TestExclusiveSparesEveryListedKeyInASystemsDomain(t *testing.T) {
	for _, domain := range sparedDomains {
		if !Label("a." + domain + "/x").System(false) {
			t.Errorf("the domain %s is not spared", domain)
		}
	}
	for _, e := range readEntries() {
		for _, key := range e.examples() {
			if slices.ContainsFunc(sparedDomains, key.inDomain) && !neverSpared.Match(key.Name) && !key.System(true) {
				t.Errorf("%s is not spared", key)
			}
		}
	}
}

func BenchmarkListed(b *testing.B) {
	keys := []Key{Label("kubernetes.io/os"), Label("acme.example/rack"), Label("node-role.kubernetes.io/worker"), Annotation("k3s.io/unheard-of")}
	for i := 0; b.Loop(); i++ {
		keys[i%len(keys)].Listed(true)
	}
}

func BenchmarkReadingTheList(b *testing.B) {
	for b.Loop() {
		indexOf(readEntries())
	}
}
