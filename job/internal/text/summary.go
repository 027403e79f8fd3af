package text

import (
	"slices"

	"github.com/nodemend/nodemend/report"
)

const (
	// FindingBytes bounds each text of a finding. A run can have thousands.
	FindingBytes = 2048
	// NoticeBytes bounds a warning, an error, and each text of a log line.
	NoticeBytes = 8192
)

// SafeSummary returns the summary with every text escaped and bounded. Like the other
// functions here it leaves its argument alone, and copies only what it has to change.
func SafeSummary(s report.Summary) report.Summary {
	s.Cluster = Escape(s.Cluster)
	s.Incidents, _ = each(s.Incidents, incident)
	s.Findings = SafeFindings(s.Findings)
	s.Warnings, _ = each(s.Warnings, notice)
	s.Errors, _ = each(s.Errors, notice)
	return s
}

// SafeFindings returns the findings with every text escaped and bounded.
func SafeFindings(findings []report.Finding) []report.Finding {
	findings, _ = each(findings, finding)
	return findings
}

// each copies the items before the first change, and reports whether there was one.
func each[T any](items []T, mend func(T) (T, bool)) (_ []T, copied bool) {
	for i, item := range items {
		mended, changed := mend(item)
		if !changed {
			continue
		}
		if !copied {
			items, copied = slices.Clone(items), true
		}
		items[i] = mended
	}
	return items, copied
}

func incident(i report.Incident) (_ report.Incident, changed bool) {
	mend := func(text string) (string, bool) { return Escape(text), Escape(text) != text }
	var inKeys, inNotes bool
	i.LeftKeys, inKeys = each(i.LeftKeys, mend)
	i.Notes, inNotes = each(i.Notes, mend)
	return i, inKeys || inNotes
}

func notice(n report.Notice) (report.Notice, bool) {
	mended := report.Notice{Code: n.Code, Message: Bounded(n.Message, NoticeBytes)}
	return mended, mended != n
}

func finding(f report.Finding) (_ report.Finding, changed bool) {
	f.Changes, changed = each(f.Changes, change)
	for _, text := range [...]*string{(*string)(&f.Reason), &f.Kind, &f.Namespace, &f.Name, &f.Node, &f.Workload, &f.Message, &f.Hint} {
		if mended := Bounded(*text, FindingBytes); mended != *text {
			*text, changed = mended, true
		}
	}
	return f, changed
}

func change(c report.Change) (report.Change, bool) {
	mended := report.Change{Field: c.Field, Key: Bounded(c.Key, FindingBytes), From: value(c.From), To: value(c.To)}
	return mended, mended != c
}

func value(text *string) *string {
	if text == nil {
		return nil
	}
	if mended := Bounded(*text, FindingBytes); mended != *text {
		return new(mended)
	}
	return text
}
