package policy

import (
	"errors"
	"strconv"
	"strings"
	"unicode"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// maxRuleNameBytes keeps a name short enough to quote in findings and Events,
// with room for the [CordonRuleName] of the longest node name.
const maxRuleNameBytes = 260

var ruleFields = []string{"name", "nodes", "selector", "labels", "annotations", "taints", "unschedulable", "exclusive", "once"}

func defaultRuleName(position int) string { return "#" + strconv.Itoa(position) }

// parseRule returns what could be read, even with an error.
func parseRule(item fileValue, position int, selectors selectorCache) (*Rule, error) {
	rule := &Rule{Name: defaultRuleName(position)}
	readTarget := func(fields fileMapping) error { return rule.readTarget(fields, selectors) }
	// The target comes before the keys, because it decides which are allowed.
	err := item.ReadFields(ruleFields,
		rule.readName, readTarget, rule.readLabels, rule.readAnnotations, rule.readTaints, rule.readCordon, rule.readEnforcement)
	rule.Values.sort()
	return rule, err
}

// hasTarget is false for a rule with a mistake that leaves its nodes in doubt.
func (r *Rule) hasTarget() bool { return len(r.Nodes) > 0 || r.Selector != nil }

func (r *Rule) readName(fields fileMapping) error {
	value := fields.Get("name")
	name, err := value.OptionalText()
	if err != nil || name == "" {
		return err
	}
	if len(name) > maxRuleNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		return value.Errorf("a rule's name must be one line of at most %d bytes", maxRuleNameBytes)
	}
	r.Name = name
	return nil
}

// readTarget refuses an empty nodes or selector: to ignore one would widen the rule.
func (r *Rule) readTarget(fields fileMapping, selectors selectorCache) error {
	nodes := fields.Get("nodes")
	selector := fields.Get("selector")
	if nodes.IsAbsent() && selector.IsAbsent() {
		return nodes.Errorf("rule %q needs nodes, selector or both; %s", r.Name, everyNodeHint)
	}
	var nodesErr, selectorErr error
	if !nodes.IsAbsent() {
		r.Nodes, nodesErr = parseNodePatterns(fields)
		if nodesErr == nil && len(r.Nodes) == 0 {
			nodesErr = nodes.Errorf("nodes is empty; %s", everyNodeHint)
		}
	}
	if !selector.IsAbsent() {
		r.Selector, selectorErr = selectors.parse(selector)
	}
	err := errors.Join(nodesErr, selectorErr)
	// Half a target would lead to errors that are none, and an unknown field may be the other half.
	if err != nil || fields.Allow(ruleFields...) != nil {
		r.Nodes = nil
		r.Selector = nil
	}
	return err
}

const everyNodeHint = `for every node, write nodes: ["*"]`

func (r *Rule) readCordon(fields fileMapping) error {
	value := fields.Get("unschedulable")
	if value.IsNull() {
		return nil
	}
	cordon, err := value.Bool()
	if err != nil {
		return err
	}
	if cordon {
		r.Values.add(nodekey.Cordon, nodekey.Cordoned)
	}
	r.Uncordon = !cordon
	return nil
}

func (r *Rule) readEnforcement(fields fileMapping) error {
	var exclusiveErr, onceErr error
	r.Exclusive, exclusiveErr = parseKeyPatterns(fields, "exclusive")
	for _, pattern := range r.Exclusive {
		if err := checkRemovable(string(pattern)); err != nil && pattern.IsLiteral() {
			exclusiveErr = errors.Join(exclusiveErr, fields.Get("exclusive").Errorf("exclusive: %w", err))
		}
	}
	once := fields.Get("once")
	r.Once, onceErr = once.BoolOr(false)
	if r.Once && len(r.Exclusive) > 0 {
		onceErr = once.Errorf("rule %q has both once and exclusive, but once leaves a node alone and exclusive removes keys on every run; "+
			"split it into two rules", r.Name)
	}
	return errors.Join(exclusiveErr, onceErr)
}
