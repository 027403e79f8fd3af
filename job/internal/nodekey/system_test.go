package nodekey_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

func noSchedule(name string) nodekey.Key { return nodekey.Taint(name, corev1.TaintEffectNoSchedule) }

func TestSystem(t *testing.T) {
	tests := []struct {
		name              string
		keys              []string
		onCloud, offCloud bool
	}{
		{name: "other systems'", onCloud: true, offCloud: true, keys: []string{
			"kubernetes.io/hostname", "beta.kubernetes.io/os", "feature.node.kubernetes.io/cpu", "node.kubernetes.io/unreachable",
			"topology.kubernetes.io/rack", "node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master",
			"node-role.kubernetes.io/etcd", "topology.k8s.aws/zone-id", "eks.amazonaws.com/nodegroup", "agentpool", "cpumanager",
			"topology.ebs.csi.aws.com/zone", "csi.example.com/id", "svccontroller.k3s.cattle.io/enablelb", "karpenter.sh/nodepool",
			"jovik31.dev.tenantcni.blue", "weave.works/kured-node-lock", "nvidia.com/gpu",
		}},
		{name: "people's", keys: []string{
			"tier", "example.com/tier", "kubernetes.io", "notkubernetes.io/a", "kubernetes.io.example.com/a", "example.com/k8s.io",
			"example.com/agentpool", "weave.works/team", "x-k8s.io/a", "node-role.kubernetes.io/gpu", "node-role.kubernetes.io/etcd-backup",
			"node-restriction.kubernetes.io/pci", "a.node-restriction.kubernetes.io/pci", "node.longhorn.io/create-default-disk",
		}},
		{name: "a cloud's if there is one", onCloud: true, keys: []string{"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for _, name := range tt.keys {
				for _, key := range []nodekey.Key{nodekey.Label(name), nodekey.Annotation(name), noSchedule(name)} {
					var on, off bool
					allocations := testing.AllocsPerRun(5, func() { on, off = key.System(true), key.System(false) })
					if on != tt.onCloud || off != tt.offCloud || allocations > 0 {
						t.Errorf("%s: %v on a cloud, %v off one, with %v allocations", key, on, off, allocations)
					}
				}
			}
		})
	}
	if nodekey.Cordon.System(true) {
		t.Error("the cordon is a system key")
	}
}

func TestSystemOnlyAsTaints(t *testing.T) {
	for _, name := range []string{
		"example.com/agent-not-ready", "cni.istio.io/not-ready", nodekey.PendingName, "ToBeDeletedByClusterAutoscaler",
		"DeletionCandidateOfClusterAutoscaler", "aws-node-termination-handler/spot-itn",
	} {
		if taint, label := noSchedule(name).System(false), nodekey.Label(name).System(false); !taint || label {
			t.Errorf("%s: %v as a taint and %v as a label, want true and false", name, taint, label)
		}
	}
}

func TestReserved(t *testing.T) {
	for key, want := range map[nodekey.Key]bool{
		nodekey.Label(nodekey.SkipName): true, noSchedule(nodekey.PendingName): true, nodekey.Annotation("a.nodemend.io/b"): true,
		nodekey.Label("nodemend.io"): false, nodekey.Label("mynodemend.io/a"): false, nodekey.Cordon: false,
	} {
		if got := key.Reserved(); got != want {
			t.Errorf("%s: Reserved() = %v, want %v", key, got, want)
		}
	}
}
