package nodemeta

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// edit changes one key. A nil value is an absent key.
type edit struct {
	key      nodekey.Key
	from, to *string
	// rule is nil for the removal of the pending taint.
	rule *policy.Rule
}

// conflict is a key on which rules of one rank disagree.
type conflict struct {
	key    nodekey.Key
	rivals []wish
}

// decision is what should happen to one node. Its lists are sorted by key.
type decision struct {
	edits     []edit
	conflicts []conflict
}

// decide compares a node with the rules. Selectors see the labels as the rules
// by name will leave them, so that one patch is enough.
func decide(node *cluster.Node, policies *policy.Set) decision {
	live, rules, wanted := valuesOf(node), policies.RulesFor(node.Name), wishes{}
	for _, rule := range rules {
		if rule.Selector == nil {
			wanted.addRule(rule)
		}
	}
	foreseen := labelsAfter(node, compare(live, wanted).edits)
	for _, rule := range rules {
		if rule.Selector != nil && rule.Selector.Matches(foreseen) {
			wanted.addRule(rule)
		}
	}

	d := compare(live, wanted)
	for _, taint := range node.Taints {
		if taint.Key == nodekey.PendingName {
			d.edits = append(d.edits, edit{key: nodekey.Taint(taint.Key, taint.Effect), from: &taint.Value})
		}
	}
	slices.SortFunc(d.edits, func(a, b edit) int { return nodekey.Compare(a.key, b.key) })
	slices.SortFunc(d.conflicts, func(a, b conflict) int { return nodekey.Compare(a.key, b.key) })
	return d
}

func compare(live nodekey.Values, wanted wishes) (d decision) {
	for key, rivals := range wanted {
		switch from, to := lookup(live, key), rivals[0].value; {
		case !agree(rivals):
			d.conflicts = append(d.conflicts, conflict{key, rivals})
		case to == nil: // a cordon may be someone's drain
		case !ptr.Equal(from, to):
			d.edits = append(d.edits, edit{key: key, from: from, to: to, rule: rivals[0].Rule})
		}
	}
	return d
}

func labelsAfter(node *cluster.Node, edits []edit) labels.Set {
	after := labels.Set{}
	maps.Copy(after, node.Labels)
	for _, e := range edits {
		switch {
		case e.key.Field != report.FieldLabel:
		case e.to == nil:
			delete(after, e.key.Name)
		default:
			after[e.key.Name] = *e.to
		}
	}
	return after
}
