// Package podip finds hostNetwork pods that hold an address which their node has
// lost, and has their controllers recreate them, a few at a time.
package podip

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/report"
)

const ownerSection ledger.Section = "owners"

// Definition registers the check.
var Definition = check.Definition{
	Name:  report.CheckPodIP,
	Needs: needs,
	New: func(world *check.World) check.Check {
		return &podCheck{
			World: world, rolls: ledger.Open[roll](world.Ledger, ownerSection),
			lanes: map[types.UID]*lane{}, earlier: map[string]addresses{}, replaced: map[string][]replaced{},
		}
	},
}

const hostNetworkOnly = "spec.hostNetwork=true"

// Each default selector serves one kind of cluster, so it is no typo if only the other matches.
var defaultSelectors = map[string]bool{"nodemend.io/repair=true": true, "operator.tigera.io/host-networked=true": true}

type podCheck struct {
	*check.World
	waitingFor string
	warnings   []report.Notice
	pods       []*cluster.Pod
	nodes      cluster.NodeList
	rolls      ledger.Table[roll]
	lanes      map[types.UID]*lane     // by owner
	tolerances map[types.UID]tolerance // by DaemonSet
	// earlier holds the last run's addresses of the nodes that have changed since.
	earlier  map[string]addresses
	replaced map[string][]replaced // by node
}

// Observe lists pods before nodes, so that no pod is newer than the node it is compared with.
func (c *podCheck) Observe(ctx context.Context) (err error) {
	if c.waitingFor, err = awaitedGate(ctx, c.Client, c.Settings.PodGate); err != nil || c.waitingFor != "" {
		return err
	}
	if err := c.listPods(ctx); err != nil {
		return err
	}
	listedAt := c.Client.Now()
	if c.nodes, err = c.Nodes(ctx); err != nil {
		return err
	}
	c.recordAddresses(listedAt)
	if err := c.readTolerances(ctx); err != nil {
		return err
	}
	return c.resumeRolls(ctx)
}

// resumeRolls settles the slots that earlier runs have taken.
func (c *podCheck) resumeRolls(ctx context.Context) error {
	var unsettled []*lane
	for _, r := range c.rolls.All() {
		if l := c.laneOf(r); len(r.Slots) > 0 || len(r.Arrivals) > 0 {
			unsettled = append(unsettled, l)
		}
	}
	failures := make([]error, len(unsettled))
	parallel.Each(c.Settings.BatchSize, unsettled, func(i int, l *lane) { failures[i] = l.resume(ctx) })
	return cmp.Or(failures...)
}

func (c *podCheck) laneOf(r roll) *lane {
	if c.lanes[r.Owner.UID] == nil {
		c.lanes[r.Owner.UID] = &lane{check: c, roll: r, unsure: map[types.UID]bool{}}
	}
	return c.lanes[r.Owner.UID]
}

// diagnose gives a wrong address precedence over a stale environment.
func (c *podCheck) diagnose(pod *cluster.Pod, node *cluster.Node) *fault {
	return cmp.Or(diagnose(pod, node), diagnoseEnv(pod, node, c.replaced[pod.Node]))
}

func (c *podCheck) listPods(ctx context.Context) error {
	selectors := c.Settings.PodSelector.Selectors
	if c.Settings.PodSelector.All {
		selectors = []labels.Selector{labels.Everything()}
	}
	for i, selector := range selectors {
		matches := 0
		err := c.Client.ListPods(ctx, "", cluster.Filter{Labels: selector.String(), Fields: hostNetworkOnly}, func(pod *corev1.Pod) {
			matches++
			for _, earlier := range selectors[:i] {
				if earlier.Matches(labels.Set(pod.Labels)) {
					return
				}
			}
			c.pods = append(c.pods, cluster.ProjectPod(pod))
		})
		if err != nil {
			return err
		}
		if matches == 0 && len(selectors) > 1 && !defaultSelectors[selector.String()] {
			c.warnings = append(c.warnings, noMatch(selector.String()))
		}
	}
	if len(c.pods) == 0 {
		c.warnings = []report.Notice{noMatch(c.Settings.PodSelector.String())}
	}
	c.Scanned.Pods = len(c.pods)
	return nil
}

func noMatch(selector string) report.Notice {
	return report.Notice{
		Code:    report.NoticeNoMatch,
		Message: fmt.Sprintf("POD_SELECTOR: %q matches no hostNetwork pod; label the pods' templates or change the selector", selector),
	}
}
