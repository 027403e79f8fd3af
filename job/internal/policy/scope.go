package policy

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodemend/nodemend/job/internal/glob"
)

// scope is the nodes that a rule matches through one of its names or globs.
type scope struct {
	rule *Rule
	// position is that of the rule among all rules.
	position int
	pattern  glob.Pattern
}

func patternsOf(rule *Rule) glob.List {
	if len(rule.Nodes) == 0 {
		return glob.List{"*"}
	}
	return rule.Nodes
}

// traits describe a scope. It can cover another only if that has, for each of its needs, one of the traits listed.
type traits struct {
	has   []string
	needs [][]string
}

// traits are not kept, since they take many times the memory of the scope.
func (s *scope) traits() (t traits) {
	t.addName(s.pattern)
	t.addLabels(s.rule.Selector)
	return t
}

// addName relies on this: a glob that another covers has each of that one's runs of
// plain characters. An exact name is compared only with its like.
func (t *traits) addName(pattern glob.Pattern) {
	const run = 3
	if pattern.IsLiteral() {
		t.add("name " + string(pattern))
		return
	}
	t.add("glob")
	text := "^" + string(pattern) + "$"
	for i := range len(text) - run + 1 {
		if part := text[i : i+run]; !strings.ContainsAny(part, "*?") {
			t.add(part)
		}
	}
}

// add is for a trait that the scope has, and needs of any that it covers.
func (t *traits) add(trait string) {
	t.has = append(t.has, trait)
	t.needs = append(t.needs, []string{trait})
}

func (t *traits) addLabels(selector labels.Selector) {
	for _, requirement := range requirementsOf(selector) {
		label := "label " + requirement.Key()
		t.add(label)
		if canonicalOperator(requirement) != selection.In {
			continue
		}
		var values []string
		for _, value := range requirement.ValuesUnsorted() {
			values = append(values, label+"="+value)
		}
		t.has = append(t.has, values...)
		t.needs = append(t.needs, values)
	}
}

// covers reports whether the scope is sure to hold every node of the other.
func (s *scope) covers(narrow *scope) bool {
	return globCovers(string(s.pattern), string(narrow.pattern)) && selectsAll(s.rule.Selector, narrow.rule.Selector)
}

// globCovers matches narrow as if it were a name, except that only a star can stand for a star.
func globCovers(wide, narrow string) bool {
	at, narrowAt := 0, 0
	afterStar, starEnd := -1, 0
	for narrowAt < len(narrow) {
		switch {
		case at < len(wide) && wide[at] == '*':
			at++
			afterStar, starEnd = at, narrowAt
		case at < len(wide) && (wide[at] == narrow[narrowAt] || wide[at] == '?' && narrow[narrowAt] != '*'):
			at++
			narrowAt++
		case afterStar >= 0:
			starEnd++
			at, narrowAt = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.TrimLeft(wide[at:], "*") == ""
}

func (s *scope) String() string {
	nodes := fmt.Sprintf("the nodes %q", s.pattern)
	switch {
	case s.pattern.IsLiteral():
		nodes = "node " + string(s.pattern)
	case s.pattern == "*":
		nodes = "every node"
	}
	if s.rule.Selector != nil {
		nodes += fmt.Sprintf(" with %.200q", s.rule.Selector)
	}
	return nodes
}
