package nodemeta

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/plan"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// situation is all that decides what happens to one node.
type situation struct {
	node *cluster.Node
	live nodekey.Values
	// stored is the ledger's record, and record that one brought up to the node.
	stored, record record
	policies       *policy.Set
	filter         keyFilter
	// vouched means that a person has asked for the restore, whatever the node's identity.
	vouched bool
	// withhold returns the verdict on a policy's edit that must not be made now, or nil.
	withhold func(edit) *plan.Verdict
}

func newSituation(node *cluster.Node, stored record, policies *policy.Set, remember *remembering, now time.Time) *situation {
	live := valuesOf(node)
	return &situation{
		node: node, live: live, record: catchUp(stored, node, live, now), stored: stored,
		policies: policies, filter: remember.filterFor(node), withhold: func(edit) *plan.Verdict { return nil },
	}
}

// edit changes one key. A nil value is an absent key.
type edit struct {
	key      nodekey.Key
	from, to *string
	cause    cause
	rule     *policy.Rule
	once     bool
	// held is the verdict on an edit that is withheld.
	held *plan.Verdict
}

// conflict is a key on which rules of one rank disagree.
type conflict struct {
	key    nodekey.Key
	rivals []wish
}

// decision is what should happen to one node. Its lists are sorted by key.
type decision struct {
	edits, withheld []edit
	conflicts       []conflict
	// undecided and doubtful would be restored if the node were known to be the same machine.
	undecided, doubtful []edit
	// unpatched is the record if the edits are not made, and patched if they are.
	unpatched, patched record
}

// decide lays the record, then the rules, over a node.
func (s *situation) decide(now time.Time) decision {
	past := s.legacies(now)
	wanted := s.wishes(&past.restorable)
	d := s.resolve(&past.restorable, wanted)
	d.undecided, d.doubtful = s.wouldRestore(&past.undecided, wanted, d.edits), s.wouldRestore(&past.doubtful, wanted, d.edits)

	d.patched.Former = past.dormant
	if len(d.undecided) > 0 {
		d.patched.Former = append(d.patched.Former, past.undecided.from...)
	}
	if len(d.doubtful) > 0 {
		d.patched.Former = append(d.patched.Former, past.doubtful.from...)
	}
	// The record is not overwritten until the restore has succeeded.
	if d.unpatched.Former = d.patched.Former; len(d.edits) > 0 {
		d.unpatched.Former = slices.Concat(past.restorable.from, d.patched.Former)
	}

	d.unpatched.Kept = s.capture(s.live, nil)
	if len(d.edits) > 0 {
		d.patched.Kept = s.capture(applied(s.live, d.edits), d.patched.Claims)
	}
	return d
}

// capture returns the restorable part of the values. A rebuild usually starts with
// a drain, so a taint that appears under a cordon is left out, unless a rule set it.
func (s *situation) capture(values nodekey.Values, claims map[nodekey.Key]*claim) nodekey.Values {
	if s.filter.Disabled {
		return nil
	}
	draining := s.node.Unschedulable && !s.filter.Cordon && s.stored.UID == s.node.UID
	kept := nodekey.Values{}
	for key, value := range values {
		ofTheDrain := draining && key.Field == report.FieldTaint && claims[key] == nil && !s.record.knows(key)
		if !ofTheDrain && s.filter.restorable(key) {
			kept[key] = value
		}
	}
	return kept
}

// wishes matches the rules. Selectors see the labels as the restore and the
// rules by name will leave them, so that one patch is enough.
func (s *situation) wishes(past *legacy) *wishes {
	wanted := &wishes{byKey: map[nodekey.Key][]wish{}}
	var bySelector []policy.Match
	for _, rule := range s.policies.RulesFor(s.node.Name) {
		if rule.Selector == nil {
			wanted.addRule(rule)
		} else {
			bySelector = append(bySelector, rule)
		}
	}
	if len(bySelector) == 0 {
		return wanted
	}
	foreseen := labels.Set{}
	for key, value := range applied(s.live, s.resolve(past, wanted).edits) {
		if key.Field == report.FieldLabel {
			foreseen[key.Name] = value
		}
	}
	for _, rule := range bySelector {
		if rule.Selector.Matches(foreseen) {
			wanted.addRule(rule)
		}
	}
	return wanted
}

// wouldRestore lists what a legacy would add to the edits.
func (s *situation) wouldRestore(past *legacy, wanted *wishes, edits []edit) (more []edit) {
	if len(past.keys) == 0 {
		return nil
	}
	after := applied(s.live, edits)
	return slices.DeleteFunc(s.resolve(past, wanted).edits, func(e edit) bool {
		return e.cause != restored || lookup(after, e.key) != nil
	})
}

func applied(values nodekey.Values, edits []edit) nodekey.Values {
	after := maps.Clone(values)
	for _, e := range edits {
		if delete(after, e.key); e.to != nil {
			after[e.key] = *e.to
		}
	}
	return after
}
