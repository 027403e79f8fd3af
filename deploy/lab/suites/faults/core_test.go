//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/deploy/lab"
)

const policyHeader = "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: main}\nrules: "

// core has two evictions under a limit of one, a drifted rule, a removal and a restore.
var core = scenario{setUp: setUpCore, outcome: coreOutcome}

func setUpCore(tr *trial) {
	agent := lab.DaemonSet("agent")
	rebuilt := lab.Node{Name: "rebuilt", SystemUUID: "machine", Internal: []string{"10.0.0.3"}}
	configured := rebuilt
	configured.Labels, configured.Taints = map[string]string{"rack": "r1"}, []corev1.Taint{{Key: "edge", Effect: corev1.TaintEffectNoSchedule}}
	tr.must(tr.cluster.Add(tr.ctx,
		lab.Node{Name: "drifted", Internal: []string{"10.0.0.1"}, Labels: map[string]string{"tier": "by-hand"}},
		lab.Node{Name: "released", Internal: []string{"10.0.0.2"}, Labels: map[string]string{"own": "by-hand"}},
		configured,
		lab.Pod{Name: "stale-1", Node: "drifted", IPs: []string{"10.0.0.1"}, Owner: agent},
		lab.Pod{Name: "stale-2", Node: "released", IPs: []string{"10.0.0.2"}, Owner: agent},
		lab.Pod{Name: "healthy", Node: "rebuilt", IPs: []string{"10.0.0.3"}, Owner: agent},
	))
	tr.mustRepair("--policy", tr.file(policyHeader+"[{nodes: released, labels: {old: x}}]"))

	tr.must(tr.cluster.SetAddresses(tr.ctx, "drifted", "10.0.1.1"))
	tr.must(tr.cluster.SetAddresses(tr.ctx, "released", "10.0.1.2"))
	tr.must(tr.cluster.Reregister(tr.ctx, rebuilt))
	tr.flags = []string{"--policy", tr.file(policyHeader + `[{nodes: drifted, labels: {tier: gold}, taints: "gpu:PreferNoSchedule"}]`)}

	tr.listenToSlack()
	tr.startKubelet()
	tr.watch = func(r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/eviction") {
			return
		}
		if !strings.Contains(r.URL.Path, "/stale-") {
			tr.Errorf("a healthy pod was evicted: %s", r.URL.Path)
		}
		pods, err := tr.cluster.Pods(tr.ctx, "")
		if ready := slices.DeleteFunc(pods, func(p corev1.Pod) bool { return !lab.IsReady(&p) }); err != nil || len(ready) < 2 {
			tr.Errorf("only %d of 3 pods are Ready, with a limit of one out (%v)", len(ready), err)
		}
	}
}

// coreOutcome reads the ledger as users meet it: through export, and by retiring the policy.
func coreOutcome(tr *trial) (lines []string) {
	tr.run("--until-clean", "--settle=0")
	tr.wantToldOf("drifted moved from 10.0.0.1 to 10.0.1.1", "released moved from 10.0.0.2 to 10.0.1.2", "rebuilt was rebuilt")
	pods, err := tr.cluster.Pods(tr.ctx, "")
	tr.must(err)
	for _, pod := range pods {
		lines = append(lines, fmt.Sprintf("pod on %s at %s", pod.Spec.NodeName, pod.Status.PodIP))
	}
	slices.Sort(lines)
	nodes := func(when string) {
		for _, name := range []string{"drifted", "released", "rebuilt"} {
			node, err := tr.cluster.Node(tr.ctx, name)
			tr.must(err)
			lines = append(lines, fmt.Sprintf("%s %s: %v %v", name, when, node.Labels, node.Spec.Taints))
		}
	}
	nodes("mended")
	tr.run("--policy", tr.file(policyHeader+"[]"))
	nodes("without the policy")

	tr.must(tr.cluster.Admin.CoreV1().Nodes().DeleteCollection(tr.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	records, _ := tr.nodemend("export")
	return append(lines, records)
}
