//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

func TestWorkloadsAtEveryRequest(t *testing.T) {
	t.Parallel()
	atEveryRequest(t, workloads)
}

// workloads has three owners on one node that has moved. Nothing shows that their pods are stale,
// so only the ledger tells a run which of them it has recreated already.
var workloads = scenario{setUp: setUpWorkloads, outcome: workloadsOutcome}

const workloadsPolicy = policyHeader + `[]
workloads:
  - {name: ingress, selector: "app in (inner,outer)", restart: on-move, maxUnavailable: 1, after: [network]}
  - {name: network, selector: app=network, restart: on-move}
`

const firstPod = "-first"

func setUpWorkloads(tr *trial) {
	node := lab.Node{Name: "moved", Internal: []string{"10.0.0.1"}}
	objects := []lab.Object{node}
	for _, owner := range []string{"inner", "network", "outer"} {
		objects = append(objects, lab.Pod{Name: owner + firstPod, Node: node.Name, IPs: node.Internal, Owner: lab.DaemonSet(owner), Unlabelled: true})
	}
	tr.must(tr.cluster.Add(tr.ctx, objects...))
	tr.flags = []string{"--checks=pod-ip", "--policy", tr.file(workloadsPolicy)}
	if summary := tr.run(); summary.Status != report.StatusClean {
		tr.Fatalf("staging: %+v", summary)
	}

	kubelet := tr.startKubelet()
	tr.must(tr.cluster.SetAddresses(tr.ctx, node.Name, "10.0.1.1"))
	tr.must(kubelet.Restart(tr.ctx, node.Name, lab.Restart{HealPodIPs: true}))
	tr.watch = func(r *http.Request) {
		if pod, isEviction := strings.CutSuffix(r.URL.Path, "/eviction"); isEviction {
			tr.checkEviction(path.Base(pod))
		}
	}
}

// checkEviction holds an eviction that has just been made to workloadsPolicy.
func (tr *trial) checkEviction(name string) {
	owner, isFirst := strings.CutSuffix(name, firstPod)
	if !isFirst {
		tr.Errorf("the replacement %s was evicted", name)
	}
	if owner == "network" {
		return
	}
	pods, err := tr.cluster.Pods(tr.ctx, "")
	if err != nil {
		tr.Error(err)
		return
	}
	var networkHealed, ingressServes bool
	for _, pod := range pods {
		switch {
		case !lab.IsReady(&pod):
		case pod.Labels[lab.OwnerLabel] != "network":
			ingressServes = true
		case !strings.HasSuffix(pod.Name, firstPod):
			networkHealed = true
		}
	}
	if !networkHealed {
		tr.Errorf("%s was evicted before the network had healed", name)
	}
	if !ingressServes {
		tr.Errorf("%s was evicted while the other ingress pod was out", name)
	}
}

func workloadsOutcome(tr *trial) (lines []string) {
	tr.run("--until-clean", "--settle=0")
	pods, err := tr.cluster.Pods(tr.ctx, "")
	tr.must(err)
	for _, pod := range pods {
		if strings.HasSuffix(pod.Name, firstPod) {
			tr.Errorf("%s was not recreated", pod.Name)
		}
		lines = append(lines, fmt.Sprintf("%s at %s", pod.Labels[lab.OwnerLabel], pod.Status.PodIP))
	}
	slices.Sort(lines)
	return lines
}
