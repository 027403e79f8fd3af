package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// checkPrivilegedLabel refuses a privileged label that a kubelet could get by putting an
// ordinary label on its own Node. A selector that only narrows down the nodes
// which the rule names is safe, since it adds no node to them.
func (r *Rule) checkPrivilegedLabel(key nodekey.Key) error {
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

// ExcludesByName reports whether exclusive spells out the key's name.
func (r *Rule) ExcludesByName(key nodekey.Key) bool {
	return slices.Contains(r.Exclusive, glob.Pattern(key.Name))
}

// checkRemovable refuses a name in exclusive that no rule may remove. A glob passes over such keys.
func checkRemovable(name string) error {
	label, taint := nodekey.Label(name), nodekey.Taint(name, "")
	why, refused := label.Refused()
	switch {
	case label.Reserved():
		why, refused = "it steers nodemend itself", true
	case !refused && taint.Listed(false).Class == nodekey.Passing: // the domains of such taints have people's labels too
		why, refused = taint.Refused()
	}
	if refused {
		return fmt.Errorf("a rule may not remove %s: %s", name, why)
	}
	return nil
}

// checkStableSelectors refuses a selector on a label that a rule with a selector
// sets or removes, since each run could then undo the one before.
func checkStableSelectors(drafts []draft, remember *Remember, complete bool) error {
	writers := selectorWritersOf(drafts, remember)
	if !complete {
		writers.removers = nil // a remember that could not be read may spare the label
	}
	var errs errorList
	for _, policy := range drafts {
		lines := policy.selectorLines
		for _, rule := range policy.Rules {
			if rule.Selector == nil {
				continue
			}
			if err := writers.checkSelector(rule); err != nil {
				errs.Add(&Error{File: policy.Source, Line: lines[0], Cause: err})
			}
			lines = lines[1:]
		}
	}
	return errs.Err()
}

// selectorWriters holds the rules with a selector, by what they can change.
type selectorWriters struct {
	setters  map[nodekey.Key]*Rule
	removers []*Rule
	// remember adjusts the keys that exclusive leaves alone.
	remember Remember
}

func selectorWritersOf(drafts []draft, remember *Remember) selectorWriters {
	writers := selectorWriters{setters: map[nodekey.Key]*Rule{}}
	if remember != nil {
		writers.remember = *remember
	}
	for _, policy := range drafts {
		for _, rule := range policy.Rules {
			if rule.Selector == nil {
				continue
			}
			for key := range rule.Values.All {
				writers.setters[key] = rule
			}
			if len(rule.Exclusive) > 0 {
				writers.removers = append(writers.removers, rule)
			}
		}
	}
	return writers
}

func (w selectorWriters) checkSelector(rule *Rule) error {
	for _, key := range rule.selectedLabels() {
		if setter, isSet := w.setters[key]; isSet {
			return fmt.Errorf("rule %q selects on %s, which %s sets by a selector, so the rules could flap; "+
				"select on another label, or set this one by nodes alone", rule.Name, key, setter.nameRelativeTo(rule))
		}
		if remover := w.removerOf(key); remover != nil {
			return fmt.Errorf("rule %q selects on %s, which %s can remove through exclusive, so the rules could flap; "+
				"select on another label, or narrow exclusive", rule.Name, key, remover.nameRelativeTo(rule))
		}
	}
	return nil
}

func (w selectorWriters) removerOf(key nodekey.Key) *Rule {
	for _, rule := range w.removers {
		if rule.ExcludesByName(key) || rule.Exclusive.Match(key.Name) && !w.sparedByGlobs(key) {
			return rule
		}
	}
	return nil
}

// sparedByGlobs reports whether a glob in exclusive leaves the key alone on every node.
func (w selectorWriters) sparedByGlobs(key nodekey.Key) bool {
	if _, refused := key.Refused(); refused || key.Reserved() {
		return true
	}
	const onCloud = false // where the fewest keys are system keys
	return (key.System(onCloud) || w.remember.Ignore.Match(key.Name)) && !w.remember.Include.Match(key.Name)
}

// nameRelativeTo names the rule's policy too, if the other rule is in another one.
func (r *Rule) nameRelativeTo(other *Rule) string {
	if r.Policy == other.Policy {
		return fmt.Sprintf("rule %q", r.Name)
	}
	return fmt.Sprintf("rule %q of policy %q", r.Name, r.Policy)
}
