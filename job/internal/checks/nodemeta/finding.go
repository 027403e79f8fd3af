package nodemeta

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

func newFinding(node *cluster.Node, code report.Code, message string, edits []rules.Edit) report.Finding {
	finding := check.About(node.Ref(), report.CheckNodeMetadata, code, node.Name, message)
	finding.Changes = slices.Grow(finding.Changes, len(edits))
	for _, e := range edits {
		finding.Changes = append(finding.Changes, report.Change{Field: e.Key.Field, Key: e.Key.ID(), From: shown(e.From), To: shown(e.To)})
	}
	return finding
}

// editFindings describes a patch: what it restores, and what it does for the policy.
func editFindings(node *cluster.Node, edits []rules.Edit, how loss) (findings []report.Finding) {
	if len(edits) == 0 {
		return nil
	}
	lost := rules.Where(edits, func(e rules.Edit) bool { return e.Cause == rules.CauseRestored })
	drift := rules.Where(edits, func(e rules.Edit) bool { return e.Cause != rules.CauseRestored })
	// The pending taint goes with a restore, unless there is drift to report anyway.
	if len(lost) > 0 && !slices.ContainsFunc(drift, func(e rules.Edit) bool { return e.Cause != rules.CausePendingTaint }) {
		return []report.Finding{lostFinding(node, edits, how)}
	}
	if len(lost) > 0 {
		findings = append(findings, lostFinding(node, lost, how))
	}
	return append(findings, driftFinding(node, drift))
}

// openFindings describes what the patch leaves undone.
func openFindings(in *memory.Input, d *decision) (findings []report.Finding) {
	node := in.Node
	for _, c := range d.conflicts {
		findings = append(findings, conflictFinding(node, c))
	}
	findings = append(findings, heldFindings(node, d.held)...)
	if edits := d.waiting.AwaitingProviderID; len(edits) > 0 {
		findings = append(findings, memory.StillInitializing.On(lostFinding(node, edits, rebuiltWithout)))
	}
	if edits := d.waiting.IdentityChanged; len(edits) > 0 {
		findings = append(findings, memory.IdentityChanged(node.Name).On(lostFinding(node, edits, rebuiltWithout)))
	}
	if d.Renamed {
		finding := newFinding(node, report.CodeMetadataLost, "the node lacks keys that it had under another name", d.waiting.Renamed)
		findings = append(findings, memory.Renamed(node.Name, in.EarlierName()).On(finding))
	}
	if d.Patched.LacksPeoplesKeys() {
		findings = append(findings, d.Patched.NotRestoredFinding(node))
	}
	return findings
}

// heldFindings gives one finding for each verdict, in the order in which they first occur.
func heldFindings(node *cluster.Node, held []rules.HeldEdit) (findings []report.Finding) {
	var verdicts []check.Verdict
	edits := map[check.Verdict][]rules.Edit{}
	for _, e := range held {
		verdict := *e.Verdict
		if len(edits[verdict]) == 0 {
			verdicts = append(verdicts, verdict)
		}
		edits[verdict] = append(edits[verdict], e.Edit)
	}
	for _, verdict := range verdicts {
		findings = append(findings, verdict.On(driftFinding(node, edits[verdict])))
	}
	return findings
}

// loss is how a node came to lack keys, in the words that lead up to their count.
type loss string

const (
	rebuiltWithout     loss = "the node registered again without "
	differsFromHistory loss = "the node differs from its history in "
)

func lostFinding(node *cluster.Node, edits []rules.Edit, how loss) report.Finding {
	lost := rules.Where(edits, func(e rules.Edit) bool { return e.Cause == rules.CauseRestored })
	return newFinding(node, report.CodeMetadataLost, string(how)+countKeys(lost), edits)
}

func driftFinding(node *cluster.Node, edits []rules.Edit) report.Finding {
	var parts []string
	for _, why := range []rules.Cause{rules.CauseDeclared, rules.CauseReleased, rules.CauseExcluded, rules.CausePendingTaint} {
		some := rules.Where(edits, func(e rules.Edit) bool { return e.Cause == why })
		switch n := len(some); {
		case n == 0:
		case why == rules.CauseDeclared:
			parts = append(parts, fmt.Sprintf("%s %s from %s", countKeys(some), text.OneOrMany(n, "differs", "differ"), ruleNames(some)))
		case why == rules.CauseReleased:
			parts = append(parts, fmt.Sprintf("%s %s no longer declared", countKeys(some), text.OneOrMany(n, "is", "are")))
		case why == rules.CauseExcluded:
			parts = append(parts, fmt.Sprintf("%s %s excluded by %s", countKeys(some), text.OneOrMany(n, "is", "are"), ruleNames(some)))
		default:
			parts = append(parts, "the node has the "+nodekey.PendingName+" taint")
		}
	}
	return newFinding(node, report.CodeMetadataDrift, strings.Join(parts, "; "), edits)
}

func ruleNames(edits []rules.Edit) string {
	var names []string
	for _, e := range edits {
		names = append(names, e.Rule.Name)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return text.OneOrMany(len(names), "rule ", "rules ") + text.List(names)
}

// sidesNamed is how many of the rules that disagree a finding names.
const sidesNamed = 10

func conflictFinding(node *cluster.Node, c rules.Conflict) report.Finding {
	var sides []string
	for _, side := range c.Candidates {
		wish := "its own value" // an annotation's may be a secret
		if c.Key.Field != report.FieldAnnotation {
			wish = strconv.Quote(ptr.Deref(side.Value, "false"))
		}
		sides = append(sides, fmt.Sprintf("rule %s of policy %s wants %s", side.Name, side.Policy, wish))
	}
	slices.Sort(sides)
	finding := newFinding(node, report.CodeMetadataDrift, fmt.Sprintf("rules disagree on %s: %s", c.Key, text.Some(sides, sidesNamed)), nil)
	return check.Manual(report.ReasonRuleConflict, "make the rules agree, narrow one of them, or decide it in a rule that names this node exactly").On(finding)
}

// countKeys gives a phrase such as "2 labels and 1 taint".
func countKeys(edits []rules.Edit) string {
	counts := map[report.Field]int{}
	for _, e := range edits {
		counts[e.Key.Field]++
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

// maxShownBytes is the longest value that a finding shows whole.
const maxShownBytes = 512

// shown cuts a long value, and says so.
func shown(value *string) *string {
	if value == nil || len(*value) <= maxShownBytes {
		return value
	}
	mark := fmt.Sprintf("... (cut from %d bytes)", len(*value))
	return new(strings.ToValidUTF8((*value)[:maxShownBytes-len(mark)], "") + mark)
}
