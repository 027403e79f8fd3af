package pods

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

func TestTheVerdictNamesThePlainestFault(t *testing.T) {
	t.Parallel()
	old, current := address.Set{netip.MustParseAddr("10.0.0.1")}, address.Set{netip.MustParseAddr("10.0.0.2")}
	node := &cluster.Node{InternalIPs: current}
	proven, doubtful := &address.Environment{Lost: old, Proven: true}, &address.Environment{Lost: old}
	for name, c := range map[string]struct {
		pod      cluster.Pod
		node     *cluster.Node
		evidence Evidence
		state    State
		code     report.Code
	}{
		"right":            {cluster.Pod{HostNetwork: true, IPs: current}, node, Evidence{}, Right, ""},
		"pod network":      {cluster.Pod{IPs: old}, node, Evidence{}, Right, ""},
		"status":           {cluster.Pod{HostNetwork: true, IPs: old}, node, Evidence{proven, true}, Stale, report.CodeStalePodIP},
		"environment":      {cluster.Pod{}, node, Evidence{proven, true}, Stale, report.CodeStalePodEnv},
		"move":             {cluster.Pod{}, node, Evidence{doubtful, true}, Stale, report.CodeRestartOnMove},
		"no proof":         {cluster.Pod{}, node, Evidence{doubtful, false}, InDoubt, ""},
		"finished":         {cluster.Pod{HostNetwork: true, IPs: old, Finished: true}, node, Evidence{proven, true}, Right, ""},
		"no node":          {cluster.Pod{HostNetwork: true, IPs: old}, nil, Evidence{}, Right, ""},
		"no address known": {cluster.Pod{HostNetwork: true, IPs: old}, &cluster.Node{}, Evidence{}, Right, ""},
	} {
		if got := Judge(&c.pod, c.node, c.evidence); got.State != c.state || got.Code != c.code {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestSuggestedEntriesAreNarrowFirstAndEachGivenOnce(t *testing.T) {
	t.Parallel()
	candidates := Candidates{}
	add := func(kind, owner string, code report.Code, labels map[string]string) {
		pod := &cluster.Pod{Namespace: "ns", HostNetwork: true, Owner: cluster.Owner{APIVersion: "batch/v1", Kind: kind, Name: owner, UID: "uid"}}
		candidates.Add(pod, labels, Verdict{Code: code})
	}
	add("DaemonSet", "a", "", map[string]string{"app": "x", "zone": "1", "controller-revision-hash": "5f6"})
	add("DaemonSet", "a", "", map[string]string{"app": "x", "zone": "2", "controller-revision-hash": "5f6"})
	add("DaemonSet", "b", "", map[string]string{"app": "x", "role": "y"})
	add("DaemonSet", "c", report.CodeStalePodEnv, map[string]string{"app": "x"})
	add("DaemonSet", "cni", "", map[string]string{"k8s-app": "cilium"})
	add("DaemonSet", "unlabelled", "", nil)
	add("ReplicaSet", "rook-ceph-mon-a", report.CodeStalePodIP, map[string]string{"app": "rook-ceph-mon", "mon": "a"})
	add("Job", "batch", "", map[string]string{"app": "batch"})

	want := []string{
		`- {name: "b", namespace: "ns", selector: "app=x,role=y"}`,
		`- {name: "a", namespace: "ns", selector: "app=x", restart: on-move}`,
		`- {preset: cilium}`,
	}
	if got := new(Selection).Suggest(candidates).Lines; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
