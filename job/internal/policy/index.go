package policy

import "slices"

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
	rules  []*Rule
	byName map[string][]int
	// unnamed lists the rules that can match a node without naming it.
	unnamed []int
}

func newIndex(policies []Policy) index {
	idx := index{byName: map[string][]int{}}
	for _, policy := range policies {
		idx.rules = append(idx.rules, policy.Rules...)
	}
	for position, rule := range idx.rules {
		for _, pattern := range patternsOf(rule) {
			if pattern.IsLiteral() {
				idx.byName[string(pattern)] = append(idx.byName[string(pattern)], position)
			} else {
				idx.unnamed = append(idx.unnamed, position)
			}
		}
	}
	idx.unnamed = slices.Compact(idx.unnamed)
	return idx
}

func (idx index) lookup(nodeName string) (matches []Match) {
	named := idx.byName[nodeName]
	for _, position := range sortedSet(slices.Concat(named, idx.unnamed)) {
		rule := idx.rules[position]
		_, exact := slices.BinarySearch(named, position)
		if exact || len(rule.Nodes) == 0 || rule.Nodes.Match(nodeName) {
			matches = append(matches, Match{Rule: rule, Exact: exact})
		}
	}
	return matches
}
