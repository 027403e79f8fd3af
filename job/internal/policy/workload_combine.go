package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodemend/nodemend/job/internal/text"
)

var errTooManyWorkloads = fmt.Errorf("the policies may have at most %d entries in workloads", maxWorkloads)

// checkWorkloads checks what no entry shows by itself.
func checkWorkloads(drafts []draft, complete bool) error {
	var entries []workloadDraft
	for _, policy := range drafts {
		for _, entry := range policy.workloads {
			entry.file = policy.Source
			entries = append(entries, entry)
		}
	}
	slices.SortStableFunc(entries, func(a, b workloadDraft) int { return strings.Compare(a.Policy, b.Policy) })
	if len(entries) > maxWorkloads {
		return entries[maxWorkloads].errorf("%w", errTooManyWorkloads)
	}
	named, err := distinctWorkloads(entries)
	errs := splitErrors(err)
	// A name that seems unknown may be that of an entry which could not be read.
	if complete && !slices.ContainsFunc(entries, func(e workloadDraft) bool { return e.Name == "" }) {
		errs.Add(checkAfterNames(named))
	}
	errs.Add(checkNoCircle(named))
	errs.Add(checkNoneShadowed(slices.DeleteFunc(named, func(e workloadDraft) bool { return e.faulty })))
	return errs.Err()
}

// afterErrorf returns an error at the line on which "after" gives the name.
func (w workloadDraft) afterErrorf(name, format string, args ...any) error {
	return place{w.file, w.afterLines[name]}.errorf(format, args...)
}

// distinctWorkloads returns the first entry of each name, and an error for every other.
func distinctWorkloads(entries []workloadDraft) (distinct []workloadDraft, err error) {
	byName := map[string]workloadDraft{}
	err = each(entries, func(entry workloadDraft) error {
		if first, taken := byName[entry.Name]; taken {
			return entry.errorf("duplicate workload name %q, first at %s; give one of them another name", entry.Name, first.place)
		}
		if entry.Name != "" {
			byName[entry.Name] = entry
			distinct = append(distinct, entry)
		}
		return nil
	})
	return distinct, err
}

func checkAfterNames(entries []workloadDraft) error {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	var errs errorList
	for _, entry := range entries {
		for _, name := range entry.After {
			if !slices.Contains(names, name) && !errs.IsFull() {
				errs.Add(entry.afterErrorf(name, "workload %q is after %.80q, but no entry has that name; %s",
					entry.Name, name, unknownNameHint(name, entry.Name, names)))
			}
		}
	}
	return errs.Err()
}

func unknownNameHint(name, own string, names []string) string {
	if _, isPreset := presets()[name]; isPreset {
		return fmt.Sprintf(`add the entry "- preset: %s", or use the name that you gave it`, name)
	}
	others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == own })
	if meant, ok := text.Nearest(name, others); ok {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "after takes a list of the names of other entries"
}

// checkNoCircle searches depth first.
func checkNoCircle(entries []workloadDraft) error {
	byName := map[string]workloadDraft{}
	for _, entry := range entries {
		byName[entry.Name] = entry
	}
	var errs errorList
	visited := map[string]bool{}
	var visit func(path []string, name string)
	visit = func(path []string, name string) {
		if start := slices.Index(path, name); start >= 0 {
			last := byName[path[len(path)-1]]
			errs.Add(last.afterErrorf(name, "after leads in a circle, so these would wait for ever: %s", describeCircle(slices.Concat(path[start:], []string{name}))))
		}
		entry, known := byName[name]
		if !known || visited[name] {
			return
		}
		visited[name] = true
		path = append(path, name)
		for _, next := range entry.After {
			visit(path, next)
		}
	}
	for _, entry := range entries {
		visit(nil, entry.Name)
	}
	return errs.Err()
}

func describeCircle(names []string) string { return `"` + strings.Join(names, `" after "`) + `"` }

// checkNoneShadowed refuses an entry that can decide for no pod. An
// "action: report" there would promise what no run keeps.
func checkNoneShadowed(entries []workloadDraft) error {
	var errs errorList
	for i, entry := range entries {
		takers := shadowing(entries[:i], entry.Workload)
		if len(takers) > 0 {
			errs.Add(entry.errorf("workload %q would never decide, because every pod that it matches is taken first by %s; "+
				"put the narrower entry first (policies count in the order of their names)", entry.Name, strings.Join(takers, " and ")))
		}
	}
	return errs.Err()
}

// shadowing names the earlier entries that between them take all of the entry's
// pods. It returns none unless that is certain.
func shadowing(earlier []workloadDraft, entry *Workload) (takers []string) {
	for _, selector := range entry.Selectors {
		i := slices.IndexFunc(earlier, func(e workloadDraft) bool { return e.takesAll(entry.Namespace, selector) })
		if i < 0 {
			return nil
		}
		taker := fmt.Sprintf("%q at %s", earlier[i].Name, earlier[i].place)
		if !slices.Contains(takers, taker) {
			takers = append(takers, taker)
		}
	}
	return takers
}

// takesAll reports whether the entry is sure to match whatever the selector matches in the namespace.
func (w *Workload) takesAll(namespace string, narrow labels.Selector) bool {
	covers := func(wide labels.Selector) bool { return selectsAll(wide, narrow) }
	return (w.Namespace == "" || w.Namespace == namespace) && slices.ContainsFunc(w.Selectors, covers)
}

// selectsAll reports whether wide is sure to match whatever narrow matches. Nil matches everything.
func selectsAll(wide, narrow labels.Selector) bool {
	for _, need := range requirementsOf(wide) {
		if !slices.ContainsFunc(requirementsOf(narrow), func(have labels.Requirement) bool { return implies(have, need) }) {
			return false
		}
	}
	return true
}

// implies reports whether all labels that meet have are sure to meet need.
func implies(have, need labels.Requirement) bool {
	if have.Key() != need.Key() {
		return false
	}
	switch canonicalOperator(have) {
	case selection.In:
		fails := func(value string) bool { return !need.Matches(labels.Set{have.Key(): value}) }
		return !slices.ContainsFunc(have.ValuesUnsorted(), fails)
	case selection.NotIn:
		return canonicalOperator(need) == selection.NotIn && have.Values().IsSuperset(need.Values())
	case selection.DoesNotExist:
		return need.Matches(labels.Set{})
	default:
		return need.Operator() == selection.Exists || have.Equal(need)
	}
}
