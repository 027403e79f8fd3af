package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// demand is the value that a rule asks for one key, on the nodes of one scope.
type demand struct {
	*scope
	value string
}

// request is the value that a rule asks for one key.
type request struct {
	declaration
	rule *Rule
	// position is that of the rule among all rules.
	position int
}

// contest holds the requests for a key that has more than one value, in the order of the rules.
// Only their scopes of one rank compete.
type contest struct {
	requests []request
	exact    bool
	// first is the position of the first rule that has such a scope.
	first int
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
	for _, c := range s.contests() {
		key := c.requests[0].key
		eachClash(c.demands(), func(narrow, wide demand) bool {
			isInScope := func(name glob.Pattern) bool { return name.IsLiteral() && narrow.pattern.Match(string(name)) }
			decides := func(r request) bool { return slices.ContainsFunc(r.rule.Nodes, isInScope) }
			switch {
			case c.exact || !slices.ContainsFunc(c.requests, decides):
				errs.Add(s.describeConflict(key, narrow, wide, "make them agree, or narrow one of them"))
			case len(possible) < maxErrors:
				possible = append(possible, s.describeConflict(key, narrow, wide, "only the nodes that a rule names exactly are decided"))
			}
			return len(errs) <= maxErrors
		})
	}
	return possible, bounded(errs)
}

// contests returns them in the order of the rules.
func (s *Set) contests() (contests []contest) {
	for rest := s.requestsByKey(); len(rest) > 0; {
		first := rest[0]
		count := slices.IndexFunc(rest, func(r request) bool { return r.key != first.key })
		if count < 0 {
			count = len(rest)
		}
		requests := rest[:count]
		rest = rest[count:]
		if !slices.ContainsFunc(requests, func(r request) bool { return r.value != first.value }) {
			continue
		}
		startsExact := patternsOf(first.rule)[0].IsLiteral()
		for _, exact := range []bool{startsExact, !startsExact} {
			hasRank := func(pattern glob.Pattern) bool { return pattern.IsLiteral() == exact }
			if i := slices.IndexFunc(requests, func(r request) bool { return slices.ContainsFunc(patternsOf(r.rule), hasRank) }); i >= 0 {
				contests = append(contests, contest{requests, exact, requests[i].position})
			}
		}
	}
	slices.SortStableFunc(contests, func(a, b contest) int { return a.first - b.first })
	return contests
}

func (s *Set) requestsByKey() (requests []request) {
	uncordon := declaration{nodekey.Cordon, "false"}
	position := 0
	for _, policy := range s.Policies {
		for _, rule := range policy.Rules {
			if rule.Uncordon {
				requests = append(requests, request{uncordon, rule, position})
			}
			for _, declared := range rule.Values {
				keepsLive := policy.Captured && declared.key.HoldsNodeIdentity()
				if !keepsLive {
					requests = append(requests, request{declared, rule, position})
				}
			}
			position++
		}
	}
	slices.SortFunc(requests, func(a, b request) int { return cmp.Or(nodekey.Compare(a.key, b.key), a.position-b.position) })
	return requests
}

// demands are made for one contest at a time, since all of them would number each rule's keys times its nodes.
func (c contest) demands() (demands []demand) {
	for _, r := range c.requests {
		for _, pattern := range patternsOf(r.rule) {
			if pattern.IsLiteral() == c.exact {
				demands = append(demands, demand{&scope{rule: r.rule, position: r.position, pattern: pattern}, r.value})
			}
		}
	}
	return demands
}

// eachClash gives, for each demand, one that covers it with another value, until found returns false.
// A pair of rules is given once.
func eachClash(demands []demand, found func(narrow, wide demand) bool) {
	if !slices.ContainsFunc(demands, func(d demand) bool { return d.value != demands[0].value }) {
		return
	}
	byTrait := indexByTrait(demands)
	given := map[[2]int]bool{}
	for _, narrow := range demands {
		wide, clashes := firstClash(narrow, byTrait)
		if !clashes {
			continue
		}
		pair := [2]int{min(narrow.position, wide.position), max(narrow.position, wide.position)}
		if !given[pair] && !found(narrow, wide) {
			return
		}
		given[pair] = true
	}
}

func firstClash(narrow demand, byTrait map[string][]demand) (demand, bool) {
	for _, trait := range narrow.traits().has {
		for _, wide := range byTrait[trait] {
			if wide.value != narrow.value && wide.covers(narrow.scope) {
				return wide, true
			}
		}
	}
	return demand{}, false
}

// indexByTrait files each demand under the rarest of its needs, so that few pairs have to be compared.
func indexByTrait(demands []demand) map[string][]demand {
	holders := map[string]int{}
	for _, d := range demands {
		for _, trait := range d.traits().has {
			holders[trait]++
		}
	}
	count := func(need []string) (total int) {
		for _, trait := range need {
			total += holders[trait]
		}
		return total
	}
	byTrait := map[string][]demand{}
	for _, d := range demands {
		for _, trait := range slices.MinFunc(d.traits().needs, func(a, b []string) int { return count(a) - count(b) }) {
			byTrait[trait] = append(byTrait[trait], d)
		}
	}
	return byTrait
}

// describeConflict puts the error at the later rule, which is more likely the new one.
func (s *Set) describeConflict(key nodekey.Key, narrow, wide demand, advice string) *Error {
	earlier, later := wide, narrow
	if narrow.position < wide.position {
		earlier, later = narrow, wide
	}
	other := fmt.Sprintf("%s at %s", earlier.rule.nameRelativeTo(later.rule), s.places[earlier.position])
	return s.places[later.position].errorf("rules conflict on %s for %s: rule %q wants %.80q, and %s wants %.80q; %s",
		key, narrow.scope, later.rule.Name, later.value, other, earlier.value, advice)
}
