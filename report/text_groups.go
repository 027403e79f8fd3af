package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// screenLines is how many lines the findings may take before they are grouped.
	screenLines = 32
	// namesShown is how many nodes or objects an entry names.
	namesShown = 3
)

// likeness is what the findings of one entry share. So no outcome, reason or change is merged into another.
type likeness struct {
	namespace, workload, kind string
	result
	changes string
}

// result is what was wrong, and what came of it.
type result struct {
	code    Code
	outcome Outcome
	reason  Reason
}

// entry is one or more findings that are alike.
type entry struct {
	likeness
	findings []Finding
}

func likenessOf(f Finding) likeness {
	var plain textView
	for _, c := range f.Changes {
		plain.change(c)
	}
	return likeness{f.Namespace, f.Workload, f.Kind, result{f.Code, f.Outcome, f.Reason}, plain.out.String()}
}

// entriesOf keeps the entries of one workload together, and puts the largest first.
func entriesOf(findings []Finding) []entry {
	var entries []entry
	index := map[likeness]int{}
	for _, f := range findings {
		like := likenessOf(f)
		if _, seen := index[like]; !seen {
			index[like] = len(entries)
			entries = append(entries, entry{likeness: like})
		}
		e := &entries[index[like]]
		e.findings = append(e.findings, f)
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.workload, b.workload), cmp.Compare(a.kind, b.kind),
			cmp.Compare(len(b.findings), len(a.findings)))
	})
	return entries
}

// findingsView returns the fullest view of the findings that fits a screen, or else the shortest.
func findingsView(findings []Finding, colour bool) *textView {
	entries := entriesOf(findings)
	noneAlike := len(entries) == len(findings)
	if noneAlike || len(findings) <= screenLines { // each takes a line at least
		view := newTextView(colour)
		view.findings(findings)
		if noneAlike || view.fitsScreen() {
			return view
		}
	}
	view := newTextView(colour)
	view.entries(entries, false)
	if view.fitsScreen() {
		return view
	}
	view = newTextView(colour)
	view.entries(entries, true)
	return view
}

func (v *textView) fitsScreen() bool { return strings.Count(v.out.String(), "\n") <= screenLines }

// entries gives each entry a line, its changes and an example. If brief, workloads
// with the same result share one example, unless it may be the only word of what a person must do.
func (v *textView) entries(entries []entry, brief bool) {
	hasExample := make([]bool, len(entries))
	explained := map[result]bool{}
	for i, e := range entries {
		needsPerson := e.outcome == OutcomeManual || e.outcome == OutcomeFailed
		hasExample[i] = !brief || needsPerson || e.workload == "" || !explained[e.result]
		if hasExample[i] {
			explained[e.result] = true
			v.hintUses[e.findings[0].Hint]++
		}
	}

	v.line(v.paint(bold, "Grouped by workload and by change"))
	for i, e := range entries {
		first := e.findings[0]
		v.headline(first, e.subject(), e.members())
		if hasExample[i] && first.Message != "" {
			v.line(detailIndent, e.exampleMark(func(f Finding) string { return f.Message }), printable(first.Message))
		}
		for _, c := range first.Changes {
			v.change(c)
		}
		if hasExample[i] && first.Hint != "" {
			v.line(detailIndent, v.paint(cyan, "hint:"), " ", e.exampleMark(func(f Finding) string { return f.Hint }), v.hint(first.Hint))
		}
	}
	v.line(v.paint(faint, "To see each finding, add -o json, or plan a few nodes with --nodes."))
	v.line()
}

// subject reads as "DaemonSet net/agent, 21 pods", "60 nodes" or "Pod net/etcd".
func (e entry) subject() string {
	count := strconv.Itoa(len(e.findings)) + " " + e.kind + " objects"
	if e.kind == "Pod" || e.kind == "Node" {
		count = counted(len(e.findings), strings.ToLower(e.kind))
	}
	switch {
	case e.workload != "":
		kind, name, _ := strings.Cut(e.workload, "/")
		return kind + " " + e.namespace + "/" + name + ", " + count
	case len(e.findings) == 1:
		return objectOf(e.findings[0])
	case e.namespace != "":
		return count + " in " + e.namespace
	}
	return count
}

// members names a workload's nodes, which --nodes takes, and otherwise the objects. It ends with the age of the oldest finding.
func (e entry) members() string {
	var nodes, names []string
	var since time.Time
	for _, f := range e.findings {
		names = append(names, f.Name)
		if f.Node != "" && f.Kind != "Node" {
			nodes = append(nodes, f.Node)
		}
		if !f.Since.IsZero() && (since.IsZero() || f.Since.Before(since)) {
			since = f.Since
		}
	}
	var text string
	switch {
	case e.workload == "" && len(names) > 1:
		text = " for " + someOf(names)
	case len(nodes) > 0:
		text = " on " + someOf(nodes)
	}
	if !since.IsZero() {
		text += ", since " + since.UTC().Format(time.RFC3339)
	}
	return text
}

func someOf(names []string) string {
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) <= namesShown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:namesShown], ", "), len(names)-namesShown)
}

// exampleMark names the first finding, unless its text is true of them all.
func (e entry) exampleMark(text func(Finding) string) string {
	first := e.findings[0]
	if slices.ContainsFunc(e.findings, func(f Finding) bool { return text(f) != text(first) }) {
		return "for example, " + printable(first.Name) + ": "
	}
	return ""
}
