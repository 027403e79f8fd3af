package policy

import (
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// metisName is the name of the policy that Metis's desired-metadata file becomes.
const metisName = "metis"

var (
	metisFields = []string{"node", "hostname", "captured_at", "labels", "annotations", "taints", "unschedulable"}
	// policyWords at the top of a file show that it is a policy, or a piece of one. A field that
	// policies gain, as "workloads", is not added: a file with a node of that name must keep loading.
	policyWords = slices.Concat([]string{"apiVersion", "kind", "metadata", "rules", "remember", "spec"}, ruleFields)
)

// CordonRuleName names the rule that cordons a node once. No node has such a
// name, so it cannot clash with a rule that is named after one.
func CordonRuleName(node string) string { return node + "/cordon" }

// KeepsLive reports whether a loaded policy leaves a key as it is on the node, whatever its rules say.
// A captured address or member name is wrong after the next move or rebuild. Such a key stays in
// the rule, so that the digest is the one that people have approved.
func (s *Set) KeepsLive(policyName string, key nodekey.Key) bool {
	isCaptured := func(p Policy) bool { return p.Captured && p.Name == policyName }
	return s != nil && slices.ContainsFunc(s.Policies, isCaptured) && key.HoldsNodeIdentity()
}

// isMetis needs a field of Metis and none of a policy. A mistyped policy that was taken for
// Metis's file would release every key that the real one had set.
func isMetis(root fileMapping) bool {
	hasRecord := false
	for _, entry := range root.Entries {
		record, _ := entry.Value.Mapping() // either parser reports the fault
		named, _ := record.Get("node").OptionalText()
		isPolicyWord := slices.ContainsFunc(policyWords, func(word string) bool { return strings.EqualFold(word, entry.Key) })
		if isPolicyWord && named != entry.Key {
			return false
		}
		hasRecord = hasRecord || slices.ContainsFunc(record.Entries, isMetisField)
	}
	return hasRecord
}

func isMetisField(entry fileEntry) bool { return slices.Contains(metisFields, entry.Key) }

func parseMetis(root fileMapping) (draft, error) {
	// Sorted, so that the order of the file's keys stays out of the digest.
	byNode := func(a, b fileEntry) int { return strings.Compare(a.Key, b.Key) }
	policy := draft{Policy: Policy{Name: metisName, Captured: true}}
	slices.SortFunc(root.Entries, byNode)
	err := each(root.Entries, policy.addMetisNode)
	return policy, err
}

func (d *draft) addMetisNode(entry fileEntry) error {
	node := entry.Key
	if !isNodeName(node) {
		return entry.Errorf("this looks like Metis's file, but %.80q is not the name of a node", node)
	}
	rule := &Rule{Policy: metisName, Name: node, Nodes: glob.List{glob.Pattern(node)}}
	defer func() { rule.Values.sort() }()
	d.addRule(rule, entry.Value.Line())
	return entry.Value.ReadOptionalFields(metisFields, func(record fileMapping) error {
		cordoned, cordonErr := record.Get("unschedulable").BoolOr(false)
		if cordoned {
			// The capture may have caught a drain, which a person must be able to end.
			cordon := Values{{nodekey.Cordon, nodekey.Cordoned}}
			d.addRule(&Rule{Policy: metisName, Name: CordonRuleName(node), Nodes: rule.Nodes, Values: cordon, Once: true}, entry.Value.Line())
		}
		return errors.Join(
			checkMetisNode(record.Get("node"), node),
			captureAll(record.Get("labels"), nodekey.Label, rule.capture),
			captureAll(record.Get("annotations"), nodekey.Annotation, rule.capture),
			rule.captureTaints(record.Get("taints"), taintFields),
			cordonErr,
		)
	})
}

// checkMetisNode makes sure that it is clear which node an entry is for.
func checkMetisNode(node fileValue, key string) error {
	named, err := node.OptionalText()
	if named != "" && named != key {
		return node.Errorf("the entry %q is for node %.80q; give both the same name", key, named)
	}
	return err
}

// captureAll takes null for an empty value, as a Go program such as Metis does.
func captureAll(entries fileValue, keyOf func(name string) nodekey.Key, add func(nodekey.Key, string) error) error {
	return eachEntry(entries, func(entry fileEntry) error {
		value, err := entry.Value.OptionalText()
		if err != nil {
			return err
		}
		if err := add(keyOf(entry.Key), value); err != nil {
			return entry.Errorf("%w", err)
		}
		return nil
	})
}

// capture declares a key that was copied from a live node. Nobody chose to write
// it, so one that no rule may declare is dropped and not refused.
func (r *Rule) capture(key nodekey.Key, value string) error {
	if _, refused := key.Refused(); refused {
		return nil
	}
	return r.declare(key, value)
}
