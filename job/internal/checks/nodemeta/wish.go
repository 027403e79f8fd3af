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

// wishes holds, for each key, the wishes of the highest rank.
type wishes map[nodekey.Key][]wish

func (w wishes) addRule(rule policy.Match) {
	for key, value := range rule.Values {
		w.add(key, wish{rule, &value})
	}
	if rule.Uncordon {
		w.add(nodekey.Cordon, wish{rule, nil})
	}
}

// add lets a rule that names the node exactly beat one that matches it otherwise.
func (w wishes) add(key nodekey.Key, next wish) {
	switch others := w[key]; {
	case len(others) == 0 || next.Exact && !others[0].Exact:
		w[key] = []wish{next}
	case next.Exact == others[0].Exact:
		w[key] = append(others, next)
	}
}

func agree(rivals []wish) bool {
	for _, other := range rivals[1:] {
		if !ptr.Equal(other.value, rivals[0].value) {
			return false
		}
	}
	return true
}
