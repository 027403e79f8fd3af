// Package podip finds hostNetwork pods that hold an address which their node has
// lost, and has their controllers recreate them, a few at a time.
package podip

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// Definition registers the check.
var Definition = check.Definition{
	Name: report.CheckPodIP,
	New: func(world *check.World) check.Check {
		return &podCheck{World: world, lanes: map[types.UID]*lane{}}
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
	lanes      map[types.UID]*lane // by owner
}

// Observe lists pods before nodes, so that no pod is newer than the node it is compared with.
func (c *podCheck) Observe(ctx context.Context) (err error) {
	if c.waitingFor, err = awaitedGate(ctx, c.Client, c.Settings.PodGate); err != nil || c.waitingFor != "" {
		return err
	}
	if err := c.listPods(ctx); err != nil {
		return err
	}
	c.nodes, err = c.Nodes(ctx)
	return err
}

func (c *podCheck) listPods(ctx context.Context) error {
	selectors := c.Settings.PodSelector.Selectors
	if c.Settings.PodSelector.All {
		selectors = []labels.Selector{labels.Everything()}
	}
	for i, selector := range selectors {
		matches := 0
		err := cluster.List(ctx, c.Client, cluster.Pods.In(""), cluster.Filter{Labels: selector.String(), Fields: hostNetworkOnly}, func(pod *corev1.Pod) {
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
