package memory

import (
	"fmt"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// Export returns a policy that declares the restorable metadata of the named
// nodes, or of all. With ownedOnly, it declares only what policies have set.
func (m *Memory) Export(names []string, ownedOnly bool) (policy.Policy, error) {
	exported := policy.Policy{Name: "exported"}

	known := m.records.Names()
	for _, node := range m.nodes {
		known = append(known, node.Name)
	}
	known = slices.Compact(slices.Sorted(slices.Values(known)))
	if len(names) == 0 {
		names = slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !m.scope.IncludesName(name) })
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if _, found := slices.BinarySearch(known, name); !found {
			return exported, check.Unknown("node", name, known)
		}
		exported.Rules = append(exported.Rules, rulesFor(exported.Name, name, m.exportable(name, ownedOnly))...)
	}
	return exported, nil
}

func (m *Memory) exportable(name string, ownedOnly bool) nodekey.Values {
	r, _ := m.records.Get(name)
	present := nodekey.Values{}
	maps.Copy(present, r.Left)
	maps.Copy(present, r.Kept)
	if node := m.nodes.Find(name); node != nil {
		in := m.InputAsFound(node)
		remember := m.remember
		remember.Disabled = false
		in.filter.rememberSettings = &remember
		present = in.live.Values()
		r = in.Record
		r.recordKeys(&in, in.live, nil)
		r.Former = slices.DeleteFunc(r.Former, func(former Snapshot) bool {
			return matchIdentity(former, node, m.remember.ByName, false) == matchNameReused
		})
	}
	values := nodekey.Values{}
	if ownedOnly {
		for key, owned := range r.Claims {
			if owned != nil && !owned.Removed && owned.IsFor(lookup(present, key)) {
				values[key] = present[key]
			}
		}
		return values
	}
	for _, snapshot := range r.snapshots() {
		for key, value := range snapshot.Kept {
			_, refused := key.Refused() // remember.include can put one on record, but no rule may set it
			if !refused && !has(values, key) {
				values[key] = value
			}
		}
	}
	return values
}

// ExportWarnings name the nodes for which an exported policy may not work when it is loaded.
// It tries the largest record that the rule leads to: that of a patch which sets every key anew.
func ExportWarnings(exported policy.Policy) (warnings []string) {
	scratch := Records(ledger.Empty(""))
	for _, rule := range exported.Rules {
		var owned rules.Ownership
		for key, value := range rule.Values.All {
			owned.SetClaim(key, &rules.Claim{Policy: exported.Name, Value: rules.ClaimedForm(value)})
		}
		err := scratch.Put(rule.Name, Record{Snapshot: Snapshot{Kept: rule.Values.Map(), Ownership: owned}, Intent: &owned})
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("the rule for node %s has %s, and a run with this policy may hold it back as %s, since %v; "+
				"take keys out of the rule, or use nodemend backup", rule.Name, text.Count(len(rule.Values), "key"), report.ReasonLedgerFull, err))
		}
		scratch.Delete(rule.Name)
	}
	return warnings
}

// rulesFor gives a cordon a "once" rule of its own, so that it can be lifted by hand.
func rulesFor(policyName, node string, values nodekey.Values) (rules []*policy.Rule) {
	_, cordoned := values[nodekey.Cordon]
	delete(values, nodekey.Cordon)
	nodes := glob.List{glob.Pattern(node)}
	if len(values) > 0 {
		rules = append(rules, &policy.Rule{Policy: policyName, Name: node, Nodes: nodes, Values: policy.NewValues(values)})
	}
	if cordoned {
		rules = append(rules, &policy.Rule{Policy: policyName, Name: policy.CordonRuleName(node), Nodes: nodes, Once: true, Values: policy.NewValues(nodekey.Values{nodekey.Cordon: nodekey.Cordoned})})
	}
	return rules
}
