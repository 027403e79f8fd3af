package nspolicy

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// k3kController is why the check only reports.
type k3kController struct {
	detail string
	// unsure is set if the Deployments could not be listed.
	unsure bool
}

// detectK3k looks for the Deployment, since k3k's controller holds no Lease.
func (c *policyCheck) detectK3k(ctx context.Context) error {
	err := cluster.List(ctx, c.client, deployments.In(""), cluster.Filter{Labels: c.options.K3kSelector.String()}, func(d *metav1.PartialObjectMetadata) {
		c.k3k = &k3kController{detail: fmt.Sprintf("k3k's controller is installed as %s", deployments.Named(d.Namespace, d.Name))}
	})
	if err != nil && ctx.Err() == nil {
		c.k3k = &k3kController{detail: "cannot tell whether k3k's controller is installed: " + err.Error(), unsure: true}
		c.warn(noticeK3kUnknown, c.k3k.detail)
		return nil
	}
	return err
}

// report turns the plan's fixes into reports.
func (k *k3kController) report(p check.Plan) check.Plan {
	for _, fix := range p.Fixes {
		for _, finding := range fix.Findings {
			verdict := check.Manual(report.ReasonOtherController, k.hintFor(finding))
			verdict.Detail = k.detail
			p.Hold(verdict, finding)
		}
	}
	p.Fixes = nil
	return p
}

func (k *k3kController) hintFor(finding report.Finding) string {
	const seeLog = "k3k's controller should mend this; if it lasts, see that controller's log"
	switch {
	case k.unsure:
		return "nodemend writes nothing until it can list Deployments in every namespace; nodemend doctor shows what its role lacks"
	case finding.Code == codeUnbound:
		return "k3k leaves these on a Namespace that is no longer bound; remove them by hand"
	case finding.Code == codeChildDrift && finding.Kind == networkPolicies.Kind:
		return seeLog + ", and check that its --cluster-cidr and nodemend's CLUSTER_CIDRS agree, and cover every node's pod range"
	}
	return seeLog
}
