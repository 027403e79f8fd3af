package sink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/ledger/track"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const maxLineBytes = 300

func describe(f report.Finding) string {
	object := text.Object(f)
	if f.Node != "" && f.Node != f.Name {
		object += " on " + f.Node
	}
	return object + ": " + f.Message
}

// workloadsOf returns the workloads that these findings belong to, in the order of the findings.
func workloadsOf(findings []*report.Finding) (ids []track.WorkloadID) {
	seen := map[track.WorkloadID]bool{}
	for _, f := range findings {
		if id, has := track.WorkloadOf(*f); has && !seen[id] {
			seen[id] = true
			ids = append(ids, id)
		}
	}
	return ids
}

// progress says how far a workload has come. It is false if nothing is left to heal.
func (n News) progress(id track.WorkloadID) (line string, unhealed bool) {
	i := slices.IndexFunc(n.Workloads, func(w track.Workload) bool {
		return id == track.WorkloadID{Namespace: w.ID().Namespace, Workload: text.Bounded(w.ID().Workload, text.FindingBytes)} // as the findings spell it
	})
	if i < 0 {
		return id.Name() + ": no stale pod is left", false
	}
	return n.Workloads[i].String(), true
}

// runbookSection is the anchor of the entry for an alert, or for the reason of one that needs a person.
func runbookSection(name alertName, reason report.Reason) string {
	if name == alertNeedsAttention {
		return "#" + string(reason)
	}
	return "#" + strings.ToLower(string(name))
}

// oneLine joins the lines of a message, so that it cannot look like several, and cuts it to length.
func oneLine(written string) string {
	return text.Clip(strings.Join(strings.Fields(text.Bounded(written, text.NoticeBytes)), " "), maxLineBytes)
}

// listing keeps the first lines of a message, and only counts the rest.
type listing struct {
	lines []string
	count int
}

func listingOf(lines []string) (l listing) {
	for _, line := range lines {
		l.add(func() string { return line })
	}
	return l
}

// add makes the line only if there is room for it.
func (l *listing) add(line func() string) {
	l.count++
	if len(l.lines) < maxListedObjects {
		l.lines = append(l.lines, oneLine(line()))
	}
}

// join returns at most limit lines, and then one that counts the rest.
func (l listing) join(limit int) string {
	shown := slices.Clone(l.lines[:min(limit, len(l.lines))])
	if rest := l.count - len(shown); rest > 0 {
		shown = append(shown, fmt.Sprintf("and %d more; see nodemend status", rest))
	}
	return strings.Join(shown, "\n")
}
