package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// WriteText writes the summary for a person: the findings by node, then hints,
// warnings and errors, and last a line with the status and the counts. Findings that
// would not fit a screen are grouped by workload and by change. The layout may
// change between releases; programs should read [Summary.Line].
func (s Summary) WriteText(w io.Writer, colour bool) error {
	view := findingsView(s.Findings, colour)
	view.sharedHints()
	view.incidents(s)
	view.remarks(s)
	view.closingLine(s)
	_, err := io.WriteString(w, view.out.String())
	return err
}

const (
	outcomeWidth = len(OutcomeDeferred)
	detailIndent = "            " // under the name of the object
)

type textView struct {
	out    strings.Builder
	colour bool
	// A hint that several findings share is numbered, and printed once below them.
	hintUses    map[string]int
	hintNumbers map[string]int
	numbered    []string
}

func newTextView(colour bool) *textView {
	return &textView{colour: colour, hintUses: map[string]int{}, hintNumbers: map[string]int{}}
}

func (v *textView) line(parts ...string) {
	v.out.WriteString(strings.Join(parts, ""))
	v.out.WriteByte('\n')
}

func (v *textView) paint(s style, text string) string {
	if !v.colour || s == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// scope is a kind of heading. The constants are in the order of printing.
type scope int

const (
	scopeNode scope = iota
	scopeNamespace
	scopeCluster
)

// group is what a finding is listed under.
type group struct {
	scope scope
	name  string
}

func groupOf(f Finding) group {
	switch {
	case f.Node != "":
		return group{scopeNode, f.Node}
	case f.Namespace != "":
		return group{scopeNamespace, f.Namespace}
	}
	return group{scope: scopeCluster}
}

func (g group) heading() string {
	switch g.scope {
	case scopeNode:
		return "Node " + printable(g.name)
	case scopeNamespace:
		return "Namespace " + printable(g.name)
	default:
		return "Cluster"
	}
}

func compareGroups(a, b group) int {
	return cmp.Or(cmp.Compare(a.scope, b.scope), cmp.Compare(a.name, b.name))
}

func (v *textView) incidents(s Summary) {
	if len(s.Incidents) == 0 {
		return
	}
	v.line(v.paint(bold, "Incidents"))
	for _, line := range DescribeIncidents(s.Incidents, s.Findings) {
		v.line("  ", printable(line))
	}
	v.line()
}

func (v *textView) findings(findings []Finding) {
	groups := map[group][]Finding{}
	for _, f := range findings {
		g := groupOf(f)
		groups[g] = append(groups[g], f)
		v.hintUses[f.Hint]++
	}
	for _, g := range slices.SortedFunc(maps.Keys(groups), compareGroups) {
		v.line(v.paint(bold, g.heading()))
		for _, f := range groups[g] {
			v.finding(f)
		}
		v.line()
	}
}

func objectOf(f Finding) string {
	if f.Namespace == "" {
		return f.Kind + " " + f.Name
	}
	return f.Kind + " " + f.Namespace + "/" + f.Name
}

// headline writes the finding's outcome, code and reason around its subject.
func (v *textView) headline(f Finding, subject, ending string) {
	outcomeStyle := outcomeStyles[f.Outcome]
	outcome := v.paint(outcomeStyle, fmt.Sprintf("%-*s", outcomeWidth, printable(f.Outcome)))
	var reason string
	if f.Reason != "" {
		reason = " " + v.paint(outcomeStyle, "("+printable(f.Reason)+")")
	}
	v.line("  ", outcome, "  ", printable(subject), ": ", printable(f.Code), reason, printable(ending))
}

func (v *textView) finding(f Finding) {
	v.headline(f, objectOf(f), "")
	if f.Message != "" {
		v.line(detailIndent, printable(f.Message))
	}
	for _, c := range f.Changes {
		v.change(c)
	}
	if !f.Since.IsZero() {
		v.line(detailIndent, v.paint(faint, "since "+f.Since.UTC().Format(time.RFC3339)))
	}
	if f.Hint != "" {
		v.line(detailIndent, v.paint(cyan, "hint:"), " ", v.hint(f.Hint))
	}
}

func (v *textView) change(c Change) {
	sign := v.paint(yellow, "~")
	switch {
	case c.From == nil:
		sign = v.paint(green, "+")
	case c.To == nil:
		sign = v.paint(red, "-")
	}
	v.line(detailIndent, sign, " ", printable(c.Field), " ", printable(c.Key), ": ",
		v.value(red, c.From), " -> ", v.value(green, c.To))
}

// value quotes what is present, so that no value looks like an absent one.
func (v *textView) value(s style, value *string) string {
	if value == nil {
		return v.paint(faint, "(absent)")
	}
	return v.paint(s, strconv.QuoteToGraphic(*value))
}

func (v *textView) hint(hint string) string {
	if v.hintUses[hint] == 1 {
		return printable(hint)
	}
	if v.hintNumbers[hint] == 0 {
		v.numbered = append(v.numbered, hint)
		v.hintNumbers[hint] = len(v.numbered)
	}
	return fmt.Sprintf("see [%d] below", v.hintNumbers[hint])
}

func (v *textView) sharedHints() {
	if len(v.numbered) == 0 {
		return
	}
	v.line(v.paint(bold, "Hints"))
	for i, hint := range v.numbered {
		v.line("  ", v.paint(cyan, fmt.Sprintf("[%d]", i+1)), " ", printable(hint))
	}
	v.line()
}

// remarks writes what concerns the whole run. Errors come last, nearest the prompt.
func (v *textView) remarks(s Summary) {
	before := v.out.Len()
	if s.Omitted > 0 {
		v.line(counted(s.Omitted, "more finding"), " not shown")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Checks)) {
		switch s.Checks[name].State {
		case StateWaiting:
			v.line("check ", printable(name), " is ", v.paint(yellow, "waiting"))
		case StateFailed:
			v.line("check ", printable(name), " ", v.paint(red, "failed"))
		case StateRan:
		}
	}
	for _, warning := range s.Warnings {
		v.notice(v.paint(yellow, "warning"), warning)
	}
	for _, fault := range s.Errors {
		v.notice(v.paint(red, "error"), fault)
	}
	if v.out.Len() > before {
		v.line()
	}
}

// notice indents a message's later lines, so that none passes for a line of the view.
func (v *textView) notice(label string, n Notice) {
	lines := strings.Split(strings.TrimRight(n.Message, "\n"), "\n")
	v.line(label, " (", printable(n.Code), "): ", printable(lines[0]))
	for _, line := range lines[1:] {
		v.line("    ", printable(line))
	}
}

func (v *textView) closingLine(s Summary) {
	counts := []string{fmt.Sprintf("%d found", s.Counts.Found)}
	for _, c := range []struct {
		n       int
		outcome Outcome
	}{
		{s.Counts.Fixed, OutcomeFixed},
		{s.Counts.Planned, OutcomePlanned},
		{s.Counts.Deferred, OutcomeDeferred},
		{s.Counts.Manual, OutcomeManual},
		{s.Counts.Failed, OutcomeFailed},
	} {
		if c.n > 0 {
			counts = append(counts, v.paint(outcomeStyles[c.outcome], fmt.Sprintf("%d %s", c.n, c.outcome)))
		}
	}

	var about []string
	if s.DryRun {
		about = append(about, "dry run")
	}
	if s.Cluster != "" {
		about = append(about, "cluster "+printable(s.Cluster))
	}
	took := time.Duration(s.DurationMs) * time.Millisecond
	about = append(about, counted(s.Scanned.Nodes, "node"), counted(s.Scanned.Pods, "pod"), took.String())

	v.line(v.paint(bold, v.paint(statusStyles[s.Status], printable(s.Status))), ": ",
		strings.Join(counts, ", "), " (", strings.Join(about, ", "), ")")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}
