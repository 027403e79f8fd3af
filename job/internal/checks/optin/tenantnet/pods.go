package tenantnet

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

const tenantAnnotation = "jovik31.dev.tenants"

// podSummary is all that the check keeps of the cluster's pods.
type podSummary struct {
	// nodesWithPods holds the node names that any pod is bound to.
	nodesWithPods map[string]bool
	// annotated are the pods that need the network of a tenant which they name.
	annotated []tenantPod
}

type tenantPod struct{ namespace, name, node, tenant string }

func summarizePods(ctx context.Context, client *cluster.Client) (podSummary, error) {
	summary := podSummary{nodesWithPods: map[string]bool{}}
	err := client.ListPods(ctx, "", cluster.Filter{}, func(pod *corev1.Pod) {
		node := pod.Spec.NodeName
		if node == "" {
			return
		}
		summary.nodesWithPods[node] = true
		tenantName := pod.Annotations[tenantAnnotation]
		if tenantName != "" && !pod.Spec.HostNetwork && !cluster.ProjectPod(pod).Finished {
			summary.annotated = append(summary.annotated, tenantPod{pod.Namespace, pod.Name, node, tenantName})
		}
	})
	return summary, err
}

// podFindings reports the pods whose tenant has no network on their node.
func (c *tenantCheck) podFindings() (findings []report.Finding) {
	exists := map[string]bool{}
	for _, t := range c.tenants {
		exists[t.Metadata.Name] = true
	}
	for _, pod := range c.pods.annotated {
		if c.members[pod.node][pod.tenant] != unlisted || c.isUnreadable(pod.tenant) || !c.scope.IncludesName(pod.node) {
			continue
		}
		message := fmt.Sprintf("its tenant %s does not list its node %s", pod.tenant, pod.node)
		advice := fmt.Sprintf("add the node to that Tenant, or recreate the pod with the nodeSelector %s: %s", labelPrefix+pod.tenant, labelValue)
		if !exists[pod.tenant] {
			message = fmt.Sprintf("its tenant %q does not exist", pod.tenant)
			advice = "create that Tenant and add the node to it, or recreate the pod with the annotation and the nodeSelector of a Tenant that exists"
		}
		findings = append(findings, invalidFinding(cluster.Pods.Named(pod.namespace, pod.name), codeMisplacedPod, pod.node, message, advice))
	}
	return findings
}
