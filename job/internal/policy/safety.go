package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// checkGrant refuses a privileged label that a kubelet could earn by putting an
// ordinary label on its own Node. A selector that only narrows down the nodes
// which the rule names earns it nothing that the names did not offer.
func (r *Rule) checkGrant(key nodekey.Key) error {
	if !key.Privileged() || len(r.Nodes) > 0 && !slices.ContainsFunc(r.Nodes, isOnlyWildcards) {
		return nil
	}
	for _, selected := range r.selectedLabels() {
		if !selected.Restricted() {
			return fmt.Errorf("%s cannot be granted by a selector on %s, since a kubelet can label its own node; "+
				"name the nodes, or select only on node-restriction.kubernetes.io labels", key, selected.Name)
		}
	}
	return nil
}

func isOnlyWildcards(pattern glob.Pattern) bool { return strings.Trim(string(pattern), "*?") == "" }

// checkStableSelectors refuses a selector on a label that a rule with a selector
// sets, since each run could then undo the one before.
func checkStableSelectors(drafts []draft) error {
	setters := selectorRulesByKey(drafts)
	for _, policy := range drafts {
		for _, rule := range policy.Rules {
			for _, key := range rule.selectedLabels() {
				if setter, isSet := setters[key]; isSet {
					return &Error{File: policy.Source, Line: policy.selectorLines[rule], Cause: fmt.Errorf(
						"rule %q selects on %s, which rule %q sets by a selector, so the rules could flap; "+
							"select on another label, or set this one by nodes alone", rule.Name, key, setter.Name)}
				}
			}
		}
	}
	return nil
}

// selectorRulesByKey returns, for each key, a rule with a selector that sets it.
func selectorRulesByKey(drafts []draft) map[nodekey.Key]*Rule {
	setters := map[nodekey.Key]*Rule{}
	for _, policy := range drafts {
		for _, rule := range policy.Rules {
			if rule.Selector == nil {
				continue
			}
			for key := range rule.Values {
				setters[key] = rule
			}
		}
	}
	return setters
}
