package nodemeta

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

func newFinding(node *cluster.Node, code report.Code, message string, edits []edit) report.Finding {
	finding := check.About(node.Ref(), report.CheckNodeMetadata, code, node.Name, message)
	finding.Changes = slices.Grow(finding.Changes, len(edits))
	for _, e := range edits {
		finding.Changes = append(finding.Changes, report.Change{Field: e.key.Field, Key: e.key.ID(), From: shownIfPresent(e.from), To: shownIfPresent(e.to)})
	}
	return finding
}

// editFindings describes a patch: what it restores, and what it does for the policy.
func editFindings(node *cluster.Node, edits []edit) (findings []report.Finding) {
	if len(edits) == 0 {
		return nil
	}
	lost := where(edits, func(e edit) bool { return e.cause == causeRestored })
	drift := where(edits, func(e edit) bool { return e.cause != causeRestored })
	// The pending taint goes with a restore, unless there is drift to report anyway.
	if len(lost) > 0 && !slices.ContainsFunc(drift, func(e edit) bool { return e.cause != causePendingTaint }) {
		return []report.Finding{lostFinding(node, edits)}
	}
	if len(lost) > 0 {
		findings = append(findings, lostFinding(node, lost))
	}
	return append(findings, driftFinding(node, drift))
}

// openFindings describes what the patch leaves undone.
func openFindings(in *nodeInput, d *decision) (findings []report.Finding) {
	node := in.node
	for _, c := range d.conflicts {
		findings = append(findings, conflictFinding(node, c))
	}
	findings = append(findings, heldFindings(node, d.held)...)
	if edits := d.waiting.awaitingProviderID; len(edits) > 0 {
		findings = append(findings, stillInitializing.On(lostFinding(node, edits)))
	}
	if edits := d.waiting.identityChanged; len(edits) > 0 {
		findings = append(findings, identityChanged(node.Name).On(lostFinding(node, edits)))
	}
	if d.renamed {
		finding := newFinding(node, report.CodeMetadataLost, "the node lacks keys that it had under another name", d.waiting.renamed)
		findings = append(findings, renamed(node.Name, in.kin.oldName).On(finding))
	}
	return findings
}

// heldFindings gives one finding for each verdict, in the order in which they first occur.
func heldFindings(node *cluster.Node, held []heldEdit) (findings []report.Finding) {
	var verdicts []check.Verdict
	edits := map[check.Verdict][]edit{}
	for _, e := range held {
		verdict := *e.verdict
		if len(edits[verdict]) == 0 {
			verdicts = append(verdicts, verdict)
		}
		edits[verdict] = append(edits[verdict], e.edit)
	}
	for _, verdict := range verdicts {
		findings = append(findings, verdict.On(driftFinding(node, edits[verdict])))
	}
	return findings
}

const rebuiltWithout = "the node registered again without "

func lostFinding(node *cluster.Node, edits []edit) report.Finding {
	lost := where(edits, func(e edit) bool { return e.cause == causeRestored })
	return newFinding(node, report.CodeMetadataLost, rebuiltWithout+countKeys(lost), edits)
}

func driftFinding(node *cluster.Node, edits []edit) report.Finding {
	var parts []string
	for _, why := range []cause{causeDeclared, causeReleased, causeExcluded, causePendingTaint} {
		some := where(edits, func(e edit) bool { return e.cause == why })
		switch n := len(some); {
		case n == 0:
		case why == causeDeclared:
			parts = append(parts, fmt.Sprintf("%s %s from %s", countKeys(some), text.OneOrMany(n, "differs", "differ"), ruleNames(some)))
		case why == causeReleased:
			parts = append(parts, fmt.Sprintf("%s %s no longer declared", countKeys(some), text.OneOrMany(n, "is", "are")))
		case why == causeExcluded:
			parts = append(parts, fmt.Sprintf("%s %s excluded by %s", countKeys(some), text.OneOrMany(n, "is", "are"), ruleNames(some)))
		default:
			parts = append(parts, "the node has the "+nodekey.PendingName+" taint")
		}
	}
	return newFinding(node, report.CodeMetadataDrift, strings.Join(parts, "; "), edits)
}

func ruleNames(edits []edit) string {
	var names []string
	for _, e := range edits {
		names = append(names, e.rule.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return text.OneOrMany(len(names), "rule ", "rules ") + text.List(names)
}

// sidesNamed is how many of the rules that disagree a finding names.
const sidesNamed = 10

func conflictFinding(node *cluster.Node, c conflict) report.Finding {
	var sides []string
	for _, side := range c.candidates {
		value := "false"
		if side.value != nil {
			value = shown(*side.value)
		}
		sides = append(sides, fmt.Sprintf("rule %s of policy %s wants %q", side.Name, side.Policy, value))
	}
	slices.Sort(sides)
	if more := len(sides) - sidesNamed; more > 0 {
		sides = append(sides[:sidesNamed], "and "+text.Count(more, "more rule"))
	}
	finding := newFinding(node, report.CodeMetadataDrift, fmt.Sprintf("rules disagree on %s: %s", c.key, strings.Join(sides, ", ")), nil)
	return check.Manual(report.ReasonRuleConflict, "make the rules agree, narrow one of them, or decide it in a rule that names this node exactly").On(finding)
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
			parts = append(parts, text.Count(n, string(field)))
		}
	}
	if counts[report.FieldCordon] > 0 {
		parts = append(parts, nodekey.Cordon.String())
	}
	return text.List(parts)
}
