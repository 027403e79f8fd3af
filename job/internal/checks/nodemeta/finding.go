package nodemeta

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/phrase"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/report"
)

var stillInitializing = plan.Deferred(report.ReasonNodeInitializing, "the cloud provider has yet to say which machine it is")

func about(node *cluster.Node, code report.Code, message string, edits []edit) report.Finding {
	finding := plan.About(node.Ref(), report.CheckNodeMetadata, code, node.Name, message)
	for _, e := range edits {
		finding.Changes = append(finding.Changes, report.Change{Field: e.key.Field, Key: e.key.ID(), From: e.from, To: e.to})
	}
	return finding
}

func where(edits []edit, keep func(edit) bool) []edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return !keep(e) })
}

// editFindings describes a patch: what it restores, and what it does for the policy.
func editFindings(node *cluster.Node, edits []edit) (findings []report.Finding) {
	lost := where(edits, func(e edit) bool { return e.cause == restored })
	drift := where(edits, func(e edit) bool { return e.cause != restored })
	// The pending taint goes with a restore, unless there is drift to report anyway.
	if len(lost) > 0 && !slices.ContainsFunc(drift, func(e edit) bool { return e.cause != ready }) {
		return []report.Finding{lostFinding(node, edits)}
	}
	if len(lost) > 0 {
		findings = append(findings, lostFinding(node, lost))
	}
	return append(findings, driftFinding(node, drift))
}

// openFindings describes what the patch leaves undone.
func openFindings(node *cluster.Node, d decision) (findings []report.Finding) {
	for _, c := range d.conflicts {
		findings = append(findings, conflictFinding(node, c))
	}
	for rest := d.withheld; len(rest) > 0; {
		verdict := *rest[0].held
		findings = append(findings, verdict.On(driftFinding(node, where(rest, func(e edit) bool { return *e.held == verdict }))))
		rest = where(rest, func(e edit) bool { return *e.held != verdict })
	}
	if len(d.undecided) > 0 {
		findings = append(findings, stillInitializing.On(lostFinding(node, d.undecided)))
	}
	if len(d.doubtful) > 0 {
		verdict := plan.Manual(report.ReasonIdentityChanged, fmt.Sprintf(
			"if it is the same machine, run nodemend restore %s, or set identity: name under remember in the policy; if not, run nodemend forget %[1]s", node.Name))
		verdict.Detail = "neither its providerID nor its systemUUID shows it to be the same machine"
		findings = append(findings, verdict.On(lostFinding(node, d.doubtful)))
	}
	return findings
}

func lostFinding(node *cluster.Node, edits []edit) report.Finding {
	lost := where(edits, func(e edit) bool { return e.cause == restored })
	return about(node, report.CodeMetadataLost, "the node registered again without "+countKeys(lost), edits)
}

func driftFinding(node *cluster.Node, edits []edit) report.Finding {
	var parts []string
	for _, why := range []cause{declared, released, excluded, ready} {
		some := where(edits, func(e edit) bool { return e.cause == why })
		switch n := len(some); {
		case n == 0:
		case why == declared:
			parts = append(parts, fmt.Sprintf("%s %s from %s", countKeys(some), phrase.OneOrMany(n, "differs", "differ"), ruleNames(some)))
		case why == released:
			parts = append(parts, fmt.Sprintf("%s %s no longer declared", countKeys(some), phrase.OneOrMany(n, "is", "are")))
		case why == excluded:
			parts = append(parts, fmt.Sprintf("%s %s excluded by %s", countKeys(some), phrase.OneOrMany(n, "is", "are"), ruleNames(some)))
		default:
			parts = append(parts, "the node has the "+nodekey.PendingName+" taint")
		}
	}
	return about(node, report.CodeMetadataDrift, strings.Join(parts, "; "), edits)
}

func ruleNames(edits []edit) string {
	var names []string
	for _, e := range edits {
		names = append(names, e.rule.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return phrase.OneOrMany(len(names), "rule ", "rules ") + phrase.List(names)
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
			parts = append(parts, phrase.Count(n, string(field)))
		}
	}
	if counts[report.FieldCordon] > 0 {
		parts = append(parts, nodekey.Cordon.String())
	}
	return phrase.List(parts)
}
