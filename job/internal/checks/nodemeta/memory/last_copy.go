package memory

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// lastKeysNamed is how many keys a note names that has no rule for them.
const lastKeysNamed = 5

// noteLastCopies begins an incident if a Node that has just gone had a person's key which no living node has.
func (m *Memory) noteLastCopies(name string, gone *Snapshot) {
	last := gone.peoplesKeys()
	maps.DeleteFunc(last, func(key nodekey.Key, value string) bool {
		return m.isRuledForMany(name, key, value) || slices.ContainsFunc(m.nodes, func(node *cluster.Node) bool { return hasCopy(node, key, value) })
	})
	if len(last) == 0 {
		return
	}

	var settable []nodekey.Key
	var others []string
	for _, key := range slices.SortedFunc(maps.Keys(last), nodekey.Compare) {
		if _, refused := key.Refused(); hasValue(key) && !refused {
			settable = append(settable, key)
		} else {
			others = append(others, key.String())
		}
	}
	notes := ruleNotes(m.successorsOf(name, gone), settable, last)
	if len(others) > 0 {
		notes = append(notes, "no node is left with "+text.Some(others, lastKeysNamed)+"; a successor needs that set by hand")
	}
	m.incidents.Begin(report.Incident{Node: name, Kind: report.IncidentDeparted, Notes: notes})
}

// hasCopy goes by the key alone for an annotation, whose value tends to differ from node to node.
func hasCopy(node *cluster.Node, key nodekey.Key, value string) bool {
	live := rules.KeysOf(node)
	return live.HoldsValue(key, value) || !hasValue(key) && live.Has(key)
}

// isRuledForMany reports whether a glob or a selector gives the key to successors anyway.
func (m *Memory) isRuledForMany(name string, key nodekey.Key, value string) bool {
	for _, rule := range m.policies.RulesFor(name) {
		if !rule.Exact && holdsValue(rule.Values.Map(), key, value) {
			return true
		}
	}
	return false
}

// successorsOf returns the field of a rule that picks nodes like the one that is gone:
// by the label that it shared with the fewest living nodes, or else by the stem of its name.
func (m *Memory) successorsOf(name string, gone *Snapshot) string {
	selector, fewest := "", len(m.nodes)+1
	for _, values := range []nodekey.Values{gone.Left, gone.Kept} {
		for _, key := range slices.SortedFunc(maps.Keys(values), nodekey.Compare) {
			if key.Field != report.FieldLabel || gone.Claims[key] != nil {
				continue
			}
			sharing := 0
			for _, node := range m.nodes {
				if hasCopy(node, key, values[key]) {
					sharing++
				}
			}
			if sharing > 0 && sharing < fewest {
				selector, fewest = key.Name+"="+values[key], sharing
			}
		}
	}
	if selector != "" {
		return "selector: " + strconv.Quote(selector)
	}
	host, _, _ := strings.Cut(name, ".")
	stem := strings.TrimRight(host, "0123456789")
	if dash := strings.LastIndex(host, "-"); dash > 0 {
		stem = host[:dash+1]
	}
	return fmt.Sprintf("nodes: [%q]", stem+"*")
}

// ruleNotes puts the keys into as few notes as the ledger keeps whole, since a rule that is cut cannot be pasted.
func ruleNotes(successors string, keys []nodekey.Key, values nodekey.Values) []string {
	if len(keys) == 0 {
		return nil
	}
	var labels, taints []string
	for _, key := range keys {
		if key.Field == report.FieldLabel {
			labels = append(labels, fmt.Sprintf("%q: %q", key.Name, values[key]))
		} else {
			taints = append(taints, strconv.Quote(taintText(key, values[key])))
		}
	}
	fields := []string{successors}
	if len(labels) > 0 {
		fields = append(fields, "labels: {"+strings.Join(labels, ", ")+"}")
	}
	if len(taints) > 0 {
		fields = append(fields, "taints: ["+strings.Join(taints, ", ")+"]")
	}
	note := "no node is left with these keys; unless the machine comes back, this line under rules in the policy puts them on its successors: - {" + strings.Join(fields, ", ") + "}"
	if len(keys) == 1 || ledger.Shorten(note) == note {
		return []string{note}
	}
	half := len(keys) / 2
	return slices.Concat(ruleNotes(successors, keys[:half], values), ruleNotes(successors, keys[half:], values))
}
