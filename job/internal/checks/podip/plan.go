package podip

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

// Plan gives each stale pod a fix, or the reason why it has none.
func (c *podCheck) Plan() plan.Plan {
	p := plan.Plan{Waiting: c.waitingFor, Warnings: c.warnings}
	for _, pod := range c.pods {
		node := c.nodes.Find(pod.Node)
		stale := diagnose(pod, node)
		if stale == nil || pod.UID == c.Client.OwnPod || !c.InScope(node) {
			continue
		}
		finding := plan.About(pod.Ref(), report.CheckPodIP, stale.code, pod.Node, stale.message)
		if verdict, held := obstacle(pod, node, stale); held {
			p.Hold(verdict, finding)
			continue
		}
		p.Fixes = append(p.Fixes, newRecreation(c.laneOf(pod), pod, node, finding))
	}
	for _, pod := range c.pods {
		if lane := c.lanes[pod.Owner.UID]; lane != nil && pod.Live() {
			lane.listed = append(lane.listed, pod)
		}
	}
	return p
}

func (c *podCheck) laneOf(pod *cluster.Pod) *lane {
	if c.lanes[pod.Owner.UID] == nil {
		c.lanes[pod.Owner.UID] = &lane{check: c, roll: roll{Namespace: pod.Namespace, Owner: pod.Owner}, unsure: map[types.UID]bool{}}
	}
	return c.lanes[pod.Owner.UID]
}
