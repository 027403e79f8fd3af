package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

const digestBytes = 6

// Digest identifies the policies' names, rules and workloads in 12 hex digits.
// Formatting, file names, the order of anything but rules and workloads, and the
// spelling of a selector do not change it. It is empty for a nil Set.
func (s *Set) Digest() string {
	if s == nil {
		return ""
	}
	s.digestOnce.Do(func() { s.digest = s.computeDigest() })
	return s.digest
}

func (s *Set) computeDigest() string {
	byName := func(a, b Policy) int { return strings.Compare(a.Name, b.Name) }
	text := canonicalText{hash: sha256.New()}
	for _, policy := range slices.SortedFunc(slices.Values(s.Policies), byName) {
		text.addLine("policy", policy.Name)
		if policy.RulesOmitted {
			// To add "rules: []" retires keys, so the brake must see a new digest.
			text.addLine("rules omitted")
		}
		for _, rule := range policy.Rules {
			text.addRule(rule)
		}
		for _, workload := range policy.Workloads {
			text.hash.Write(workload.appendCanonical(nil))
		}
	}
	return hex.EncodeToString(text.hash.Sum(nil)[:digestBytes])
}

// canonicalText hashes one line at a time, since aliases can make a rule far larger than its file.
type canonicalText struct {
	hash hash.Hash
	line []byte
}

func (t *canonicalText) addLine(start string, quoted ...string) {
	t.line = append(t.line[:0], start...)
	for _, text := range quoted {
		t.line = strconv.AppendQuote(append(t.line, ' '), text)
	}
	t.line = append(t.line, '\n')
	t.hash.Write(t.line)
}

// addRule writes nothing for an absent field, so that a field added in a
// later version leaves the digests that people have approved as they are.
func (t *canonicalText) addRule(r *Rule) {
	t.addLine("rule", r.Name)
	for _, pattern := range sortedSet(r.Nodes) {
		t.addLine("node", string(pattern))
	}
	for _, requirement := range canonicalRequirements(r.Selector) {
		t.addLine("select " + requirement)
	}
	for _, d := range r.Values {
		t.addLine(string(d.key.Field), d.key.ID(), d.value)
	}
	if r.Uncordon {
		t.addLine("uncordon")
	}
	for _, pattern := range sortedSet(r.Exclusive) {
		t.addLine("exclusive", string(pattern))
	}
	if r.Once {
		t.addLine("once")
	}
}

// appendCanonical gives a preset as its name and the fields beside it, so that a
// later version may improve the preset and change no digest.
func (w *Workload) appendCanonical(text []byte) []byte {
	text = fmt.Appendf(text, "workload %q\n", w.Name)
	if w.preset != "" {
		text = fmt.Appendf(text, "preset %q\n", w.preset)
		w = w.written
	}
	var alternatives []string
	for _, selector := range w.Selectors {
		alternatives = append(alternatives, fmt.Sprintf("%q", canonicalRequirements(selector)))
	}
	text = fmt.Appendf(text, "pods %q %q\n", w.Namespace, sortedSet(alternatives))
	return fmt.Appendf(text, "handle %q %q %s %q\n", w.Action, w.Restart, w.MaxUnavailable, sortedSet(w.After))
}

// canonicalRequirements spells "a=b", "a==b" and "a in (b)" alike.
func canonicalRequirements(selector labels.Selector) []string {
	var spelled []string
	for _, requirement := range requirementsOf(selector) {
		operator := canonicalOperator(requirement)
		spelled = append(spelled, fmt.Sprintf("%q %s %q", requirement.Key(), operator, sortedSet(requirement.ValuesUnsorted())))
	}
	return sortedSet(spelled)
}

func canonicalOperator(requirement labels.Requirement) selection.Operator {
	switch operator := requirement.Operator(); operator {
	case selection.Equals, selection.DoubleEquals:
		return selection.In
	case selection.NotEquals:
		return selection.NotIn
	default:
		return operator
	}
}

func sortedSet[S cmp.Ordered](items []S) []S {
	sorted := slices.Clone(items)
	slices.Sort(sorted)
	return slices.Compact(sorted)
}
