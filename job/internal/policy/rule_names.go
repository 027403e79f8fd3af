package policy

import (
	"cmp"
	"strconv"
	"strings"
)

func defaultRuleName(position int) string { return "#" + strconv.Itoa(position) }

// ruleNames holds the line on which each name of a policy's rules is first used.
type ruleNames struct {
	// byPosition is for the default names, which would take five times the memory in the map.
	byPosition []int
	byName     map[string]int
}

func newRuleNames(rules int) ruleNames {
	return ruleNames{byPosition: make([]int, rules+1), byName: map[string]int{}}
}

// claim returns the line of an earlier rule with that name, or 0.
func (n ruleNames) claim(name string, line int) (earlier int) {
	if position := defaultPosition(name); 0 < position && position < len(n.byPosition) {
		earlier = n.byPosition[position]
		n.byPosition[position] = cmp.Or(earlier, line)
		return earlier
	}
	earlier = n.byName[name]
	n.byName[name] = cmp.Or(earlier, line)
	return earlier
}

// defaultPosition returns 0 for a name that is not a default one.
func defaultPosition(name string) int {
	digits, isNumbered := strings.CutPrefix(name, "#")
	if !isNumbered {
		return 0
	}
	position, _ := strconv.Atoi(digits)
	if name != defaultRuleName(position) {
		return 0
	}
	return position
}
