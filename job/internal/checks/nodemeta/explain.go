package nodemeta

import (
	"context"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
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
	definition.New = func(handle check.Handle) check.Check { return offCheck{newCheck(handle, Options{})} }
	return definition
}

type offCheck struct{ *metadataCheck }

func (c offCheck) Observe(ctx context.Context) error {
	err := c.observeRecords(ctx)
	c.machines = indexMachines(c.ledger, c.nodes)
	return err
}

func (offCheck) Record() {}

func (offCheck) Plan() check.Plan { return check.Plan{} }

// Explain must be used before the pass plans, while the records are as the last run left them.
func Explain(ctx context.Context, handle check.Handle, isOn bool) (Explainer, error) {
	c := newCheck(handle, Options{})
	if err := c.Observe(ctx); err != nil {
		return Explainer{}, err
	}
	c.machines = indexMachines(c.ledger, c.nodes)
	return Explainer{check: c, isOn: isOn}, nil
}

// Keys returns each key that the node has, in order.
func (e Explainer) Keys(node *cluster.Node) []explain.Key {
	in := e.check.inputAsFound(node)
	holds := e.check.holdsFor(node)
	rules := matchRules(in, classifyFormerNodes(&in).restorable, holds)
	recorded := decide(in, holds).unpatched
	rebuild := e.rebuild(&in, recorded)

	live := in.live.values()
	keys := make([]explain.Key, 0, len(live))
	for _, key := range slices.SortedFunc(maps.Keys(live), nodekey.Compare) {
		value := live[key]
		k := explain.Key{Key: key, Writer: in.writerOf(key, value), OnRecord: holdsValue(in.stored.Kept, key, value)}
		if key.Field != report.FieldAnnotation || has(recorded.Kept, key) {
			k.Value = &value
		}
		for _, rule := range rules.byKey[key] {
			k.Rules = append(k.Rules, rule.Policy+"/"+rule.Name)
		}
		k.Fate, k.Why = e.fateAfter(rebuild, &in, &recorded, key)
		keys = append(keys, k)
	}
	return keys
}

// rebuild decides for the node as it would register again: the same machine, with only the labels that others write again.
func (e Explainer) rebuild(in *nodeInput, recorded record) *decision {
	bare := *in.node
	bare.UID += "-rebuilt"
	bare.Created = e.check.now
	bare.Labels = map[string]string{}
	bare.Annotations = nil
	bare.Taints = nil
	bare.Unschedulable = false
	for name, value := range in.node.Labels {
		key := nodekey.Label(name)
		if !has(recorded.Kept, key) && in.fateOfLive(key).rewritten {
			bare.Labels[name] = value
		}
	}
	after := newNodeInput(&bare, recorded, in.policies, in.filter.rememberSettings, in.clock)
	after.kin = kin{uuidShared: in.kin.uuidShared, cloned: in.kin.cloned}
	return new(decide(after, e.check.holdsFor(&bare)))
}

func (in *nodeInput) fateOfLive(key nodekey.Key) fate {
	value, _ := in.live.get(key)
	return in.filter.fateAsRecorded(&in.record.nodeSnapshot, key, in.writerOf(key, value))
}

func (e Explainer) fateAfter(rebuild *decision, in *nodeInput, recorded *record, key nodekey.Key) (found explain.Fate, why string) {
	isKey := func(e edit) bool { return e.key == key }
	edited := slices.IndexFunc(rebuild.edits, isKey)
	held := slices.IndexFunc(rebuild.held, func(h heldEdit) bool { return h.key == key })
	live := in.fateOfLive(key)
	switch {
	case live.rewritten && !has(recorded.Kept, key):
		return explain.FateRewritten, ""
	case !e.isOn:
		return explain.FateLost, "CHECKS leaves out " + string(report.CheckNodeMetadata)
	case !e.check.scope.Includes(in.node):
		return explain.FateLost, "NODES or NODE_SELECTOR leaves the node out"
	case edited >= 0 && rebuild.edits[edited].cause == causeDeclared:
		return explain.FateDeclared, ""
	case edited >= 0:
		return explain.FateRestored, ""
	case held >= 0:
		return explain.FateWaits, "a run would hold it back (" + string(rebuild.held[held].verdict.Reason) + ")"
	case slices.ContainsFunc(rebuild.waiting.identityChanged, isKey):
		return explain.FateWaits, "nothing would show it to be the same machine (" + string(report.ReasonIdentityChanged) + ")"
	case in.filter.Disabled:
		return explain.FateLost, "remember is turned off"
	case !live.restored():
		return explain.FateLost, live.whyLeftOff
	case !has(recorded.Kept, key):
		return explain.FateLost, addedInDrain
	}
	return explain.FateLost, "the policy removes it, or has stopped setting it"
}

var matchTexts = map[identityMatch]string{
	matchSameMachine:        "it is the same machine",
	matchAwaitingProviderID: "the cloud provider has yet to say which machine this is",
	matchNameReused:         "it was another instance",
	matchIdentityChanged:    "nothing shows it to be the same machine",
}

// Identity says how the node would be known again, and which earlier Nodes wait.
func (e Explainer) Identity(node *cluster.Node) explain.Identity {
	in := e.check.inputAsFound(node)
	match := func(former nodeSnapshot, node *cluster.Node) identityMatch {
		return matchIdentity(former, node, in.filter.ByName, in.kin.uuidShared)
	}
	present := nodeSnapshot{ProviderID: node.ProviderID, SystemUUID: node.SystemUUID, Cloned: in.kin.cloned}
	sameUUID := slices.Clone(e.check.machines.byUUID[machineUUID(node.SystemUUID)])
	identity := explain.Identity{
		ProviderID:  node.ProviderID,
		SystemUUID:  node.SystemUUID,
		Placeholder: node.SystemUUID != "" && machineUUID(node.SystemUUID) == "",
		SharedWith:  slices.DeleteFunc(sameUUID, func(name string) bool { return name == node.Name }),
		Recognised:  match(present, &cluster.Node{ProviderID: node.ProviderID, SystemUUID: node.SystemUUID}) == matchSameMachine,
		EarlierName: in.kin.oldName,
	}
	for _, former := range in.record.Former {
		identity.Earlier = append(identity.Earlier, explain.EarlierNode{
			ProviderID: former.ProviderID, SystemUUID: former.SystemUUID, GoneAt: former.GoneAt,
			Keys: len(former.Kept), Match: matchTexts[match(former, node)],
		})
	}
	return identity
}
