package policy

import (
	"fmt"
	"iter"
	"slices"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// request is the value that a rule asks for one key.
type request struct {
	rule *Rule
	// position is that of the rule among all rules.
	position int
	value    string
}

// demand is a request on the nodes that its rule matches through one name or glob.
type demand struct {
	request
	pattern glob.Pattern
	// pinned lets most pairs of selectors be told apart without comparing them in full, which is slow.
	pinned []pinnedLabel
}

// Conflicts finds the rules of one rank that give a key different values, where one rule matches
// every node that a name, glob or selector of the other does. Each such node gets a rule-conflict.
// Where a rule that names nodes exactly decides the key for some of them, there may be no others,
// so that conflict is only possible. certain joins the rest, each an [*Error].
func (s *Set) Conflicts() (possible []*Error, certain error) {
	if s == nil {
		return nil, nil
	}
	var errs errorList
	keys, requests := s.requests()
	for _, key := range keys {
		for narrow, wide := range clashes(requests[key]) {
			isInScope := func(name glob.Pattern) bool { return name.IsLiteral() && narrow.pattern.Match(string(name)) }
			decides := func(r request) bool { return slices.ContainsFunc(r.rule.Nodes, isInScope) }
			switch {
			case errs.IsFull():
				return possible, bounded(errs)
			case narrow.pattern.IsLiteral() || !slices.ContainsFunc(requests[key], decides):
				errs.Add(s.describeConflict(key, narrow, wide, "make them agree, or narrow one of them"))
			case len(possible) < maxErrors:
				possible = append(possible, s.describeConflict(key, narrow, wide, "only the nodes that a rule names exactly are decided"))
			}
		}
	}
	return possible, bounded(errs)
}

// requests returns the keys, and the requests for each, in the order of the rules.
func (s *Set) requests() (keys []nodekey.Key, byKey map[nodekey.Key][]request) {
	byKey = map[nodekey.Key][]request{}
	add := func(key nodekey.Key, r request) {
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		byKey[key] = append(byKey[key], r)
	}
	position := 0
	for _, policy := range s.Policies {
		for _, rule := range policy.Rules {
			if rule.Uncordon {
				add(nodekey.Cordon, request{rule, position, "false"})
			}
			for key, value := range rule.Values.All {
				if !policy.Captured || !key.HoldsNodeIdentity() {
					add(key, request{rule, position, value})
				}
			}
			position++
		}
	}
	return keys, byKey
}

// clashes gives, for each demand, a rival that covers it with another value. A pair of rules is given once.
func clashes(requests []request) iter.Seq2[demand, demand] {
	return func(yield func(narrow, wide demand) bool) {
		if !slices.ContainsFunc(requests, func(r request) bool { return r.value != requests[0].value }) {
			return
		}
		var demands []demand
		rivals := map[glob.Pattern][]demand{}
		for _, r := range requests {
			for _, pattern := range patternsOf(r.rule) {
				d := demand{r, pattern, pinnedBy(r.rule.Selector)}
				demands = append(demands, d)
				rivals[d.rank()] = append(rivals[d.rank()], d)
			}
		}
		given := map[[2]int]bool{}
		for _, narrow := range demands {
			i := slices.IndexFunc(rivals[narrow.rank()], func(wide demand) bool { return wide.value != narrow.value && wide.covers(narrow) })
			if i < 0 {
				continue
			}
			wide := rivals[narrow.rank()][i]
			pair := [2]int{min(narrow.position, wide.position), max(narrow.position, wide.position)}
			if !given[pair] && !yield(narrow, wide) {
				return
			}
			given[pair] = true
		}
	}
}

// rank is the same for the demands that compete: those for one exact name, or all that name no node exactly.
func (d demand) rank() glob.Pattern {
	if d.pattern.IsLiteral() {
		return d.pattern
	}
	return "*"
}

// describeConflict puts the error at the later rule, which is more likely the new one.
func (s *Set) describeConflict(key nodekey.Key, narrow, wide demand, advice string) *Error {
	earlier, later := wide, narrow
	if narrow.position < wide.position {
		earlier, later = narrow, wide
	}
	other := fmt.Sprintf("%s at %s", earlier.rule.nameRelativeTo(later.rule), s.places[earlier.position])
	if key.Field == report.FieldAnnotation { // its value may be a secret
		return s.places[later.position].errorf("rules conflict on %s for %s: rule %q wants one value, and %s wants another; %s",
			key, narrow.nodes(), later.rule.Name, other, advice)
	}
	return s.places[later.position].errorf("rules conflict on %s for %s: rule %q wants %.80q, and %s wants %.80q; %s",
		key, narrow.nodes(), later.rule.Name, later.value, other, earlier.value, advice)
}
