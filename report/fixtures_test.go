package report_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nodemend/nodemend/report"
)

var (
	started          = time.Date(2026, 5, 4, 8, 30, 0, 0, time.UTC)
	leastUrgentFirst = []report.Outcome{
		report.OutcomeFixed, report.OutcomePlanned, report.OutcomeDeferred, report.OutcomeManual, report.OutcomeFailed,
	}
)

// bare is a summary as it stands before Tally, with nil lists.
func bare(status report.Status, findings ...report.Finding) report.Summary {
	return report.Summary{
		Kind: report.Kind, SchemaVersion: report.SchemaVersion, Version: "v1.2.3",
		StartedAt: started, DurationMs: 1250, Status: status, Findings: findings,
	}
}

func stalePod(node, name string, outcome report.Outcome, reason report.Reason, hint string) report.Finding {
	return report.Finding{
		Check: report.CheckPodIP, Code: report.CodeStalePodIP, Outcome: outcome, Reason: reason,
		Kind: "Pod", Namespace: "net", Name: name, Node: node, Message: "has an old address", Hint: hint,
	}
}

// busy is a tallied summary with some of everything.
func busy() report.Summary {
	static := stalePod("a", "etcd", report.OutcomeManual, report.ReasonStaticPod, "restart it on the node")
	static.Since = started.Add(-time.Hour)
	s := bare(report.StatusFailed,
		static,
		stalePod("b", "one", report.OutcomeManual, report.ReasonNoOwner, "recreate it"),
		stalePod("", "two", report.OutcomeManual, report.ReasonNoOwner, "recreate it"),
		report.Finding{
			Check: report.CheckNodeMetadata, Code: report.CodeMetadataDrift, Outcome: report.OutcomeFixed,
			Kind: "Node", Name: "a", Node: "a", Message: "3 keys differ",
			Changes: []report.Change{
				{Field: report.FieldLabel, Key: "gpu", To: new("")},
				{Field: report.FieldAnnotation, Key: "rack", From: new("r1"), To: new("<r2>")},
				{Field: report.FieldTaint, Key: "old:NoSchedule", From: new("x")},
			},
		},
		report.Finding{
			Check: "routes", Code: "no-route", Outcome: report.OutcomeFailed, Reason: "Forbidden",
			Kind: "Route", Name: "pods", Message: "is missing",
		},
	)
	s.Cluster, s.Scanned = "lab", report.Scanned{Nodes: 2, Pods: 1}
	s.Checks = map[report.CheckName]report.CheckResult{"gated": {State: report.StateWaiting}}
	s.Warnings = []report.Notice{{Code: report.NoticeNoMatch, Message: "no node matches"}}
	s.Errors = []report.Notice{{Code: report.NoticeAPIError, Message: "first\nsecond"}}
	s.Tally()
	return s
}

// randomText mixes characters whose size in JSON differs from their size in Go.
func randomText(rng *rand.Rand, longest int) string {
	pieces := []string{"a", "b", " ", "\n", `"`, "<", "é", "節", "\x1b", "\u2028"}
	var b strings.Builder
	for range rng.IntN(longest + 1) {
		b.WriteString(pieces[rng.IntN(len(pieces))])
	}
	return b.String()
}

func randomSummary(rng *rand.Rand, findings int) report.Summary {
	s := bare(report.StatusFailed)
	for i := range findings {
		outcome := leastUrgentFirst[rng.IntN(len(leastUrgentFirst))]
		node := fmt.Sprint("node-", rng.IntN(4))
		s.Findings = append(s.Findings, stalePod(node, fmt.Sprint("pod-", i), outcome, "why", randomText(rng, 60)))
	}
	for range rng.IntN(5) {
		s.Warnings = append(s.Warnings, report.Notice{Code: report.NoticeNoMatch, Message: randomText(rng, 150)})
	}
	for range rng.IntN(5) {
		s.Errors = append(s.Errors, report.Notice{Code: report.NoticeAPIError, Message: randomText(rng, 150)})
	}
	s.Tally()
	return s
}
