package tenantnet

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

const (
	labelPrefix = "jovik31.dev.tenantcni."
	labelValue  = "Enabled"
)

// tenantLabels returns the values of a node's tenant labels, by tenant name.
func tenantLabels(node *cluster.Node) map[string]string {
	values := map[string]string{}
	for key, value := range node.Labels {
		if tenantName, isTenantLabel := strings.CutPrefix(key, labelPrefix); isTenantLabel {
			values[tenantName] = value
		}
	}
	return values
}

// hasAgentsLabel reports whether the node has the tenant's label from someone other than nodemend.
func hasAgentsLabel(node *cluster.Node, tenantName string) bool {
	key := labelPrefix + tenantName
	return node.Labels[key] == labelValue && node.WriterOf(nodekey.Label(key)) != nodekey.Self
}

// labelDrift returns the changes that make a node's labels agree with the Tenants, by tenant name.
func labelDrift(node *cluster.Node, tenants map[string]membership) map[string]report.Change {
	drift := map[string]report.Change{}
	values := tenantLabels(node)
	for name, value := range values {
		if tenants[name] == unlisted || tenants[name] == leftByEarlierNode && !hasAgentsLabel(node, name) {
			drift[name] = report.Change{Field: report.FieldLabel, Key: labelPrefix + name, From: &value}
		}
	}
	for name, state := range tenants {
		value, present := values[name]
		// A key that is too long to be a label would fail the patch of the node's other labels.
		if state != published || value == labelValue || node.Ready != corev1.ConditionTrue || len(validation.IsQualifiedName(labelPrefix+name)) > 0 {
			continue
		}
		change := report.Change{Field: report.FieldLabel, Key: labelPrefix + name, To: new(labelValue)}
		if present {
			change.From = &value
		}
		drift[name] = change
	}
	return drift
}

// planLabels plans one patch for all of a node's tenant labels.
func (c *tenantCheck) planLabels(node *cluster.Node, attempt int) (p check.Plan) {
	step := &labelStep{check: c, node: node, edits: cluster.NodeEdits{}, attempt: attempt}
	fix := &check.Fix{
		Object: node.Ref(), Action: "TenantLabelsFixed", Step: step,
	}
	drift := labelDrift(node, c.members[node.Name])
	for _, tenantName := range slices.Sorted(maps.Keys(drift)) {
		change := drift[tenantName]
		finding := labelFinding(node, tenantName, change)
		switch {
		case c.isUnreadable(tenantName): // it may well list the node
		case c.blocked[tenantName]:
			p.Hold(blockedBy(tenantName), finding)
		case node.Skipped():
			p.Hold(check.Skipped(node.Ref()), finding)
		default:
			step.edits[nodekey.Label(change.Key)] = change.To
			fix.Findings = append(fix.Findings, finding)
			fix.Flapping.Keys = append(fix.Flapping.Keys, describeLabel(change))
		}
	}
	if len(fix.Findings) > 0 {
		p.Fixes = []*check.Fix{fix}
	}
	return p
}

func describeLabel(change report.Change) string {
	if change.To == nil {
		return change.Key
	}
	return change.Key + "=" + *change.To
}

func labelFinding(node *cluster.Node, tenantName string, change report.Change) (finding report.Finding) {
	if change.To == nil {
		finding = newFinding(node.Ref(), codeLabelLeftOver, node.Name, "it has the label "+change.Key+", but no Tenant of that name has an entry for this Node")
		finding.Hint = "delete any pods of tenant " + tenantName + " that are still on this node: their bridge is gone"
	} else {
		finding = newFinding(node.Ref(), codeLabelMissing, node.Name, "it is in tenant "+tenantName+", but lacks the label "+describeLabel(change))
		finding.Hint = "an agent that failed to set this label also left out the tenant's isolation: look for its FORWARD DROP rules on the node, and if they are absent " + recycleAdvice(node.Name)
	}
	finding.Changes = []report.Change{change}
	return finding
}
