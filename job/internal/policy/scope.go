package policy

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/glob"
)

func patternsOf(rule *Rule) glob.List {
	if len(rule.Nodes) == 0 {
		return glob.List{"*"}
	}
	return rule.Nodes
}

// pinnedLabel is a label for which a selector allows only one value.
type pinnedLabel struct{ key, value string }

func pinnedBy(selector labels.Selector) (pinned []pinnedLabel) {
	for _, requirement := range requirementsOf(selector) {
		if value, isPinned := selector.RequiresExactMatch(requirement.Key()); isPinned {
			pinned = append(pinned, pinnedLabel{requirement.Key(), value})
		}
	}
	return pinned
}

// covers reports whether the demand is sure to be for every node of the other.
func (d demand) covers(narrow demand) bool {
	for _, need := range d.pinned {
		for _, have := range narrow.pinned {
			if need.key == have.key && need.value != have.value {
				return false
			}
		}
	}
	return globCovers(string(d.pattern), string(narrow.pattern)) && selectsAll(d.rule.Selector, narrow.rule.Selector)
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

func (d demand) nodes() string {
	nodes := fmt.Sprintf("the nodes %q", d.pattern)
	switch {
	case d.pattern.IsLiteral():
		nodes = "node " + string(d.pattern)
	case d.pattern == "*":
		nodes = "every node"
	}
	if d.rule.Selector != nil {
		nodes += fmt.Sprintf(" with %.200q", d.rule.Selector)
	}
	return nodes
}
