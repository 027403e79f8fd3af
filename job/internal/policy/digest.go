package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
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
	hash := sha256.New()
	for _, policy := range slices.SortedFunc(slices.Values(s.Policies), byName) {
		writeLine(hash, "policy %q", policy.Name)
		if policy.RulesOmitted {
			// To add "rules: []" retires keys, so the brake must see a new digest.
			writeLine(hash, "rules omitted")
		}
		for _, rule := range policy.Rules {
			rule.writeCanonical(hash)
		}
		for _, workload := range policy.Workloads {
			workload.writeCanonical(hash)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:digestBytes])
}

func writeLine(to hash.Hash, format string, args ...any) {
	_, _ = fmt.Fprintf(to, format+"\n", args...)
}

// writeCanonical writes nothing for an absent field, so that a field added in a
// later version leaves the digests that people have approved as they are.
func (r *Rule) writeCanonical(to hash.Hash) {
	writeLine(to, "rule %q", r.Name)
	for _, pattern := range sortedSet(r.Nodes) {
		writeLine(to, "node %q", string(pattern))
	}
	for _, requirement := range canonicalRequirements(r.Selector) {
		writeLine(to, "select %s", requirement)
	}
	for key, value := range r.Values.All {
		writeLine(to, "%s %q %q", key.Field, key.ID(), value)
	}
	if r.Uncordon {
		writeLine(to, "uncordon")
	}
	for _, pattern := range sortedSet(r.Exclusive) {
		writeLine(to, "exclusive %q", string(pattern))
	}
	if r.Once {
		writeLine(to, "once")
	}
}

// writeCanonical gives a preset as its name and the fields beside it, so that a
// later version may improve the preset and change no digest.
func (w *Workload) writeCanonical(to hash.Hash) {
	writeLine(to, "workload %q", w.Name)
	if w.preset != "" {
		writeLine(to, "preset %q", w.preset)
		w = w.written
	}
	var alternatives []string
	for _, selector := range w.Selectors {
		alternatives = append(alternatives, fmt.Sprintf("%q", canonicalRequirements(selector)))
	}
	writeLine(to, "pods %q %q", w.Namespace, sortedSet(alternatives))
	writeLine(to, "handle %q %q %s %q", w.Action, w.Restart, w.MaxUnavailable, sortedSet(w.After))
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
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
