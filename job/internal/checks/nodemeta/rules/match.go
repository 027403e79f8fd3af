package rules

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// Candidate is the value that one rule asks for one key.
type Candidate struct {
	policy.Match
	// Value is nil for "unschedulable: false".
	Value *string
}

// Matched is what the rules that match a node ask for.
type Matched struct {
	// ByKey holds the candidates of the highest rank.
	ByKey     map[nodekey.Key][]Candidate
	exclusive []*policy.Rule
	// keptLive are the keys that a rule has and leaves as they are. They are spared by "exclusive".
	keptLive []nodekey.Key
}

// Match finds the rules for a node. Selectors see the labels as the restore and the
// rules by name will leave them, so that one patch is enough. That takes the holds too:
// a label that will not be written must not select a rule whose keys would be.
func Match(in Input, restore Restore, holds Holds) Matched {
	rules := Matched{ByKey: map[nodekey.Key][]Candidate{}}
	var bySelector []policy.Match
	for _, rule := range in.Policies.RulesFor(in.Node.Name) {
		if rule.Selector == nil {
			rules.addRule(rule, in.Policies)
		} else {
			bySelector = append(bySelector, rule)
		}
	}
	if len(bySelector) == 0 {
		return rules
	}

	holds.Brake = nil // it holds every rule, and a person must see all that an approval would release
	edits := PreviewEdits(in, restore, rules, holds)
	futureLabels := KeysAfter(in.Node, edits).labels()
	for _, rule := range bySelector {
		if rule.Selector.Matches(futureLabels) {
			rules.addRule(rule, in.Policies)
		}
	}
	return rules
}

func (m *Matched) addRule(rule policy.Match, policies *policy.Set) {
	for key, value := range rule.Values.All {
		if policies.KeepsLive(rule.Policy, key) {
			m.keptLive = append(m.keptLive, key)
		} else {
			m.addCandidate(key, Candidate{Match: rule, Value: &value})
		}
	}
	if rule.Uncordon {
		m.addCandidate(nodekey.Cordon, Candidate{Match: rule})
	}
	if len(rule.Exclusive) > 0 {
		m.exclusive = append(m.exclusive, rule.Rule)
	}
}

// addCandidate lets a rule that names the node exactly beat one that matches it otherwise.
func (m *Matched) addCandidate(key nodekey.Key, next Candidate) {
	others := m.ByKey[key]
	switch {
	case len(others) == 0 || next.Exact && !others[0].Exact:
		m.ByKey[key] = []Candidate{next}
	case next.Exact == others[0].Exact:
		m.ByKey[key] = append(others, next)
	}
}

// excluding returns a rule whose "exclusive" covers the key, or nil. Only its whole name covers another system's key.
func (m *Matched) excluding(key nodekey.Key, others OthersKeys) *policy.Rule {
	if key == nodekey.Cordon || slices.Contains(m.keptLive, key) {
		return nil
	}
	for _, rule := range m.exclusive {
		if rule.ExcludesByName(key) || rule.Exclusive.Match(key.Name) && !others.has(key) {
			return rule
		}
	}
	return nil
}

// agree reports whether no two candidates ask for different values.
func agree(candidates []Candidate) bool {
	for _, other := range candidates {
		if !ptr.Equal(other.Value, candidates[0].Value) {
			return false
		}
	}
	return true
}

// PreviewEdits returns what a restore and some rules would change.
func PreviewEdits(in Input, restore Restore, rules Matched, holds Holds) []Edit {
	edits, _ := holds.Split(DesiredState(in, restore, rules))
	return edits
}
