package policy

import (
	"cmp"
	"slices"

	"github.com/nodemend/nodemend/job/internal/glob"
)

// Match is a rule whose Nodes match a node. Its Selector is yet to be evaluated.
type Match struct {
	*Rule
	// Exact is set if the rule names the node exactly, which outranks a
	// match by glob or selector.
	Exact bool
}

// RulesFor returns the rules whose Nodes match the name or are empty, in the
// order in which they were declared. Rules that name only other nodes cost nothing.
func (s *Set) RulesFor(nodeName string) []Match {
	if s == nil {
		return nil
	}
	s.indexOnce.Do(func() { s.index = newIndex(s.Policies) })
	return s.index.lookup(nodeName)
}

// index refers to rules by their position in rules, in rising order.
type index struct {
	rules []*Rule
	// byName is sorted by name, then by position. A map of lists would take four times the memory.
	byName []naming
	// unnamed lists the rules that can match a node without naming it.
	unnamed []int
}

// naming is a node's exact name in a rule.
type naming struct {
	name     glob.Pattern
	position int
}

func newIndex(policies []Policy) index {
	var idx index
	for _, policy := range policies {
		idx.rules = append(idx.rules, policy.Rules...)
	}
	patterns := 0
	for _, rule := range idx.rules {
		patterns += len(rule.Nodes)
	}
	idx.byName = make([]naming, 0, patterns)
	for position, rule := range idx.rules {
		matchesUnnamed := len(rule.Nodes) == 0
		for _, pattern := range rule.Nodes {
			if !pattern.IsLiteral() {
				matchesUnnamed = true
				continue
			}
			idx.byName = append(idx.byName, naming{pattern, position})
		}
		if matchesUnnamed {
			idx.unnamed = append(idx.unnamed, position)
		}
	}
	slices.SortFunc(idx.byName, compareNamings)
	return idx
}

func compareNamings(a, b naming) int {
	if a.name != b.name {
		return cmp.Compare(a.name, b.name)
	}
	return a.position - b.position
}

func (idx index) lookup(nodeName string) []Match {
	name := glob.Pattern(nodeName)
	var named []int
	at, _ := slices.BinarySearchFunc(idx.byName, naming{name: name}, compareNamings)
	for ; at < len(idx.byName) && idx.byName[at].name == name; at++ {
		named = append(named, idx.byName[at].position)
	}
	candidates := slices.Concat(named, idx.unnamed)
	slices.Sort(candidates)

	var matches []Match
	for _, position := range slices.Compact(candidates) {
		rule := idx.rules[position]
		_, exact := slices.BinarySearch(named, position)
		if exact || len(rule.Nodes) == 0 || rule.Nodes.Match(nodeName) {
			matches = append(matches, Match{Rule: rule, Exact: exact})
		}
	}
	return matches
}
