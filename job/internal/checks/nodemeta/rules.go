package nodemeta

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// candidate is the value that one rule asks for one key.
type candidate struct {
	policy.Match
	// value is nil for "unschedulable: false".
	value *string
}

// matchedRules is what the rules that match a node ask for.
type matchedRules struct {
	// byKey holds the candidates of the highest rank.
	byKey     map[nodekey.Key][]candidate
	exclusive []*policy.Rule
	// keptLive are the keys that a rule has and leaves as they are. They are spared by "exclusive".
	keptLive []nodekey.Key
}

// matchRules finds the rules for a node. Selectors see the labels as the restore and the
// rules by name will leave them, so that one patch is enough. That takes the holds too:
// a label that will not be written must not select a rule.
func matchRules(in nodeInput, restore restoreSet, holds holds) matchedRules {
	rules := matchedRules{byKey: map[nodekey.Key][]candidate{}}
	var bySelector []policy.Match
	for _, rule := range in.policies.RulesFor(in.node.Name) {
		if rule.Selector == nil {
			rules.addRule(rule, in.policies)
		} else {
			bySelector = append(bySelector, rule)
		}
	}
	if len(bySelector) == 0 {
		return rules
	}

	edits := previewEdits(in, restore, rules, holds)
	futureLabels := keysAfter(in.node, edits).labels()
	for _, rule := range bySelector {
		if rule.Selector.Matches(futureLabels) {
			rules.addRule(rule, in.policies)
		}
	}
	return rules
}

func (m *matchedRules) addRule(rule policy.Match, policies *policy.Set) {
	for key, value := range rule.Values.All {
		if policies.KeepsLive(rule.Policy, key) {
			m.keptLive = append(m.keptLive, key)
		} else {
			m.addCandidate(key, candidate{Match: rule, value: &value})
		}
	}
	if rule.Uncordon {
		m.addCandidate(nodekey.Cordon, candidate{Match: rule})
	}
	if len(rule.Exclusive) > 0 {
		m.exclusive = append(m.exclusive, rule.Rule)
	}
}

// addCandidate lets a rule that names the node exactly beat one that matches it otherwise.
func (m *matchedRules) addCandidate(key nodekey.Key, next candidate) {
	others := m.byKey[key]
	switch {
	case len(others) == 0 || next.Exact && !others[0].Exact:
		m.byKey[key] = []candidate{next}
	case next.Exact == others[0].Exact:
		m.byKey[key] = append(others, next)
	}
}

// excluding returns a rule whose "exclusive" covers the key, or nil.
func (m *matchedRules) excluding(key nodekey.Key) *policy.Rule {
	if key == nodekey.Cordon || slices.Contains(m.keptLive, key) {
		return nil
	}
	for _, rule := range m.exclusive {
		if rule.Exclusive.Match(key.Name) {
			return rule
		}
	}
	return nil
}

// agree reports whether no two candidates ask for different values.
func agree(candidates []candidate) bool {
	for _, other := range candidates {
		if !ptr.Equal(other.value, candidates[0].value) {
			return false
		}
	}
	return true
}
