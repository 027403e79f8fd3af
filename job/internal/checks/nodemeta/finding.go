package nodemeta

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

func about(node *cluster.Node, code report.Code, message string, edits []edit) report.Finding {
	finding := plan.About(node.Ref(), report.CheckNodeMetadata, code, node.Name, message)
	for _, e := range edits {
		finding.Changes = append(finding.Changes, report.Change{Field: e.key.Field, Key: e.key.ID(), From: e.from, To: e.to})
	}
	return finding
}

func driftFinding(node *cluster.Node, edits []edit) report.Finding {
	var parts, rules []string
	byRule := slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.rule == nil })
	for _, e := range byRule {
		rules = append(rules, e.rule.Name)
	}
	if len(byRule) > 0 {
		slices.Sort(rules)
		rules = slices.Compact(rules)
		parts = append(parts, fmt.Sprintf("%s %s from %s %s",
			countKeys(byRule), oneOrMany(len(byRule), "differs", "differ"), oneOrMany(len(rules), "rule", "rules"), sentence(rules)))
	}
	if len(byRule) < len(edits) {
		parts = append(parts, "the node has the "+nodekey.PendingName+" taint")
	}
	return about(node, report.CodeMetadataDrift, strings.Join(parts, "; "), edits)
}

func conflictFinding(node *cluster.Node, c conflict) report.Finding {
	var sides []string
	for _, w := range c.rivals {
		value := "false"
		if w.value != nil {
			value = *w.value
		}
		sides = append(sides, fmt.Sprintf("rule %s of policy %s wants %q", w.Name, w.Policy, value))
	}
	slices.Sort(sides)
	finding := about(node, report.CodeMetadataDrift, fmt.Sprintf("rules disagree on %s: %s", c.key, strings.Join(sides, ", ")), nil)
	return plan.Manual(report.ReasonRuleConflict, "make the rules agree, narrow one of them, or decide it in a rule that names this node exactly").On(finding)
}

// countKeys gives a phrase such as "2 labels and 1 taint".
func countKeys(edits []edit) string {
	counts := map[report.Field]int{}
	for _, e := range edits {
		counts[e.key.Field]++
	}
	var parts []string
	for _, field := range []report.Field{report.FieldLabel, report.FieldAnnotation, report.FieldTaint} {
		if n := counts[field]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s%s", n, field, oneOrMany(n, "", "s")))
		}
	}
	if counts[report.FieldCordon] > 0 {
		parts = append(parts, nodekey.Cordon.String())
	}
	return sentence(parts)
}

func oneOrMany(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

func sentence(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
