package nodemeta

import (
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// wish is what one rule says of one key.
type wish struct {
	policy.Match
	// value is nil for "unschedulable: false".
	value *string
}

// wishes is what the rules that match a node ask for.
type wishes struct {
	// byKey holds the wishes of the highest rank.
	byKey     map[nodekey.Key][]wish
	exclusive []*policy.Rule
}

func (w *wishes) addRule(rule policy.Match) {
	for key, value := range rule.Values {
		w.add(key, wish{rule, &value})
	}
	if rule.Uncordon {
		w.add(nodekey.Cordon, wish{rule, nil})
	}
	if len(rule.Exclusive) > 0 {
		w.exclusive = append(w.exclusive, rule.Rule)
	}
}

// add lets a rule that names the node exactly beat one that matches it otherwise.
func (w *wishes) add(key nodekey.Key, next wish) {
	switch others := w.byKey[key]; {
	case len(others) == 0 || next.Exact && !others[0].Exact:
		w.byKey[key] = []wish{next}
	case next.Exact == others[0].Exact:
		w.byKey[key] = append(others, next)
	}
}

// excluding returns a rule whose "exclusive" covers the key, or nil.
func (w *wishes) excluding(key nodekey.Key) *policy.Rule {
	for _, rule := range w.exclusive {
		if key != nodekey.Cordon && rule.Exclusive.Match(key.Name) {
			return rule
		}
	}
	return nil
}

func agree(rivals []wish) bool {
	for _, other := range rivals[1:] {
		if !ptr.Equal(other.value, rivals[0].value) {
			return false
		}
	}
	return true
}
