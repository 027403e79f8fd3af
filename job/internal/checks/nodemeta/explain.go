package nodemeta

import (
	"context"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// Explainer says what a rebuild would do to a node. It has no rules of its own: it
// records the node as a run does, lets it register again bare, and asks [decide].
type Explainer struct {
	check *metadataCheck
	// isOn is false if no run has this check.
	isOn bool
}

// ExplainerOf reads the node-metadata check of a dry run's snapshot: that of [Define], or of [Off].
// found is false for nil, which is what the snapshot has if the nodes could not be listed.
func ExplainerOf(observed check.Check) (e Explainer, found bool) {
	switch c := observed.(type) {
	case *metadataCheck:
		return Explainer{check: c, isOn: true}, true
	case offCheck:
		return Explainer{check: c.metadataCheck}, true
	}
	return Explainer{}, false
}

// Off stands in for the check where CHECKS leaves it out. It reads the nodes and
// their records for [ExplainerOf], and records and plans nothing.
func Off() check.Definition {
	definition := Define(Options{})
	definition.New = func(handle check.Handle) check.Check { return offCheck{newCheck(handle, Options{}, memory.Request{})} }
	return definition
}

type offCheck struct{ *metadataCheck }

func (c offCheck) Observe(ctx context.Context) error { return c.observeRecords(ctx) }

func (offCheck) Record() {}

func (offCheck) Plan() check.Plan { return check.Plan{} }

// Keys returns each key that the node has or a rule wants, in order.
func (e Explainer) Keys(node *cluster.Node) []Key {
	c := e.check
	in := c.memory.InputAsFound(node)
	holds := c.holdsFor(node)
	matched := rules.Match(in.ForRules(), memory.ClassifyFormerNodes(&in).Restorable.Restore, holds)
	recorded := decide(in, holds).Unpatched
	bare := c.memory.Rebuilt(&in, recorded)
	rebuild := decide(bare, c.holdsFor(bare.Node))

	live := rules.KeysOf(node)
	values := live.Values()
	for key, candidates := range matched.ByKey {
		if wanted := candidates[0].Value; wanted != nil && !live.Has(key) {
			values[key] = *wanted
		}
	}
	keys := make([]Key, 0, len(values))
	for _, key := range slices.SortedFunc(maps.Keys(values), nodekey.Compare) {
		value := values[key]
		var facts memory.KeyFacts
		if live.Has(key) {
			facts = in.FactsOf(key, value, &recorded)
		}
		k := Key{Key: key, Missing: !live.Has(key), Writer: facts.Writer, OnRecord: facts.OnRecord}
		if key.Field != report.FieldAnnotation || facts.Kept {
			k.Value = &value
		}
		for _, rule := range matched.ByKey[key] {
			k.Rules = append(k.Rules, rule.Policy+"/"+rule.Name)
		}
		k.Fate, k.Why = e.fateAfter(&rebuild, node, key, facts)
		keys = append(keys, k)
	}
	return keys
}

func (e Explainer) fateAfter(rebuild *decision, node *cluster.Node, key nodekey.Key, facts memory.KeyFacts) (found Fate, why string) {
	isKey := func(e rules.Edit) bool { return e.Key == key }
	edited := slices.IndexFunc(rebuild.edits, isKey)
	held := slices.IndexFunc(rebuild.held, func(h rules.HeldEdit) bool { return h.Key == key })
	switch {
	case facts.Rewritten:
		return FateRewritten, ""
	case !e.isOn:
		return FateLost, "CHECKS leaves out " + string(report.CheckNodeMetadata)
	case !e.check.scope.Includes(node):
		return FateLost, "NODES or NODE_SELECTOR leaves the node out"
	case edited >= 0 && rebuild.edits[edited].Cause == rules.CauseDeclared:
		return FateDeclared, ""
	case edited >= 0:
		return FateRestored, ""
	case held >= 0:
		return FateWaits, "a run would hold it back (" + string(rebuild.held[held].Verdict.Reason) + ")"
	case slices.ContainsFunc(rebuild.waiting.IdentityChanged, isKey):
		return FateWaits, "nothing would show it to be the same machine (" + string(report.ReasonIdentityChanged) + ")"
	case slices.ContainsFunc(rebuild.conflicts, func(c rules.Conflict) bool { return c.Key == key }):
		return FateWaits, "rules disagree on it (" + string(report.ReasonRuleConflict) + ")"
	case facts.WhyLeftOff != "":
		return FateLost, facts.WhyLeftOff
	}
	return FateLost, "the policy removes it, or has stopped setting it"
}

// Identity says how the node would be known again, and which earlier Nodes wait.
func (e Explainer) Identity(node *cluster.Node) Identity {
	in := e.check.memory.InputAsFound(node)
	facts := e.check.memory.IdentityOf(&in)
	identity := Identity{
		ProviderID:  node.ProviderID,
		SystemUUID:  node.SystemUUID,
		Placeholder: facts.Placeholder,
		SharedWith:  facts.SharedWith,
		Recognised:  facts.Recognised,
		EarlierName: in.EarlierName(),
	}
	for _, former := range in.Record.Former {
		identity.Earlier = append(identity.Earlier, EarlierNode{
			ProviderID: former.ProviderID, SystemUUID: former.SystemUUID, GoneAt: former.GoneAt,
			Keys: len(former.Kept), Match: in.DescribeMatch(former),
		})
	}
	return identity
}
