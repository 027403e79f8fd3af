package nodemeta

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

var (
	// Selectors read poolKey, so only rules by name may set it.
	poolKey  = nodekey.Label("pool")
	someKeys = []nodekey.Key{
		nodekey.Label("a"), nodekey.Label("b"), nodekey.Annotation("a"), nodekey.Cordon,
		nodekey.Taint("a", corev1.TaintEffectNoSchedule), nodekey.Taint("a", corev1.TaintEffectNoExecute), poolKey,
	}
)

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

func randomValues(random *rand.Rand) nodekey.Values {
	values := nodekey.Values{}
	for _, key := range someKeys {
		if random.IntN(3) == 0 {
			values[key] = pick(random, "", "x", "y")
			if key == nodekey.Cordon {
				values[key] = nodekey.Cordoned
			}
		}
	}
	return values
}

func randomRules(random *rand.Rand) (all []*policy.Rule) {
	for i := range random.IntN(5) {
		rule := &policy.Rule{Policy: "p", Name: fmt.Sprint(i), Nodes: glob.List{pick[glob.Pattern](random, "n1", "n*", "other")}, Values: policy.NewValues(randomValues(random))}
		if random.IntN(2) == 0 {
			rule.Selector = labels.SelectorFromSet(labels.Set{poolKey.Name: pick(random, "x", "y")})
			values := rule.Values.Map()
			delete(values, poolKey)
			rule.Values = policy.NewValues(values)
		}
		rule.Uncordon = rule.Values.Map()[nodekey.Cordon] == "" && random.IntN(4) == 0
		all = append(all, rule)
	}
	return all
}

func policyOf(all []*policy.Rule) *policy.Set {
	return &policy.Set{Policies: []policy.Policy{{Name: "p", Rules: all}}}
}

// nodeWith builds a node, with its taints in a random order.
func nodeWith(values nodekey.Values) *cluster.Node {
	node := &cluster.Node{Name: "n1", UID: "uid", Labels: map[string]string{}, Annotations: map[string]string{}}
	for key, value := range values {
		switch key.Field {
		case report.FieldLabel:
			node.Labels[key.Name] = value
		case report.FieldAnnotation:
			node.Annotations[key.Name] = value
		case report.FieldTaint:
			node.Taints = append(node.Taints, corev1.Taint{Key: key.Name, Value: value, Effect: key.Effect})
		case report.FieldCordon:
			node.Unschedulable = true
		}
	}
	return node
}

// applyEdits returns a copy of the values with the edits made.
func applyEdits(values nodekey.Values, edits []rules.Edit) nodekey.Values {
	after := maps.Clone(values)
	for _, e := range edits {
		if e.To == nil {
			delete(after, e.Key)
		} else {
			after[e.Key] = *e.To
		}
	}
	return after
}

// firstDecision is a first run's decision.
func firstDecision(node *cluster.Node, policies *policy.Set) decision {
	return decide(inputWith(node, memory.Record{}, policies), rules.Holds{})
}

func forSeeds(t *testing.T, property func(random *rand.Rand, live nodekey.Values, all []*policy.Rule, d decision) error) {
	t.Helper()
	edited := 0
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		live := randomValues(random)
		all := randomRules(random)
		d := firstDecision(nodeWith(live), policyOf(all))
		edited += min(1, len(d.edits))
		if err := property(random, live, all, d); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if edited < 500 {
		t.Fatalf("only %d cases had anything to fix", edited)
	}
}

func TestAnAppliedPlanLeavesNothingToPlan(t *testing.T) {
	t.Parallel()
	forSeeds(t, func(_ *rand.Rand, live nodekey.Values, all []*policy.Rule, d decision) error {
		if left := firstDecision(nodeWith(applyEdits(live, d.edits)), policyOf(all)).edits; len(left) > 0 {
			return fmt.Errorf("%s is still to fix", left[0].Key)
		}
		return nil
	})
}

func TestTheOrderOfTheInputDoesNotMatter(t *testing.T) {
	t.Parallel()
	forSeeds(t, func(random *rand.Rand, live nodekey.Values, all []*policy.Rule, d decision) error {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		other := firstDecision(nodeWith(live), policyOf(all))
		sameKey := func(a, b rules.Conflict) bool { return a.Key == b.Key }
		if !maps.Equal(applyEdits(live, d.edits), applyEdits(live, other.edits)) || !slices.EqualFunc(d.conflicts, other.conflicts, sameKey) {
			return fmt.Errorf("%+v, but shuffled %+v", d, other)
		}
		return nil
	})
}

func TestNoKeyOutsideTheRulesChanges(t *testing.T) {
	t.Parallel()
	forSeeds(t, func(_ *rand.Rand, live nodekey.Values, all []*policy.Rule, d decision) error {
		after := applyEdits(live, d.edits)
		for _, e := range d.edits {
			if !slices.ContainsFunc(all, func(r *policy.Rule) bool {
				value, declared := r.Values.Map()[e.Key]
				return declared && e.To != nil && value == *e.To && r.Nodes.Match("n1") &&
					(r.Selector == nil || r.Selector.Matches(labels.Set(nodeWith(after).Labels)))
			}) {
				return fmt.Errorf("no matching rule asks for the change to %s", e.Key)
			}
		}
		return nil
	})
}

// inputWith is the node beside that record, under the default settings.
func inputWith(node *cluster.Node, stored memory.Record, policies *policy.Set) memory.Input {
	l := ledger.Empty("test")
	now := time.Unix(0, 0)
	m := memory.Open(check.Handle{Scope: check.NewScope(nil, check.NodeFilter{}), Ledger: l, Policy: policies, Clock: ledger.Clock{Now: now}}, memory.Request{})
	if err := errors.Join(memory.Records(l).Put(node.Name, stored), m.Observe(cluster.NodeList{node}, now, nil)); err != nil {
		panic(err)
	}
	return m.InputFor(node)
}
