package policy

import (
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy/document"
)

// maxRuleNameBytes keeps a name short enough to quote in findings and Events.
const maxRuleNameBytes = 253

var ruleFields = []string{"name", "nodes", "selector", "labels", "annotations", "taints", "unschedulable"}

func parseRule(fields document.Mapping, position int) (*Rule, error) {
	rule := &Rule{Name: "#" + strconv.Itoa(position), Values: nodekey.Values{}}
	// The target comes before the keys, because it decides which are allowed.
	for _, read := range []func(document.Mapping) error{
		rule.readName, rule.readTarget, rule.readLabels, rule.readAnnotations, rule.readTaints, rule.readCordon,
	} {
		if err := read(fields); err != nil {
			return nil, err
		}
	}
	return rule, nil
}

func (r *Rule) readName(fields document.Mapping) error {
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
func (r *Rule) readTarget(fields document.Mapping) error {
	nodes, selector := fields.Get("nodes"), fields.Get("selector")
	if nodes.IsAbsent() && selector.IsAbsent() {
		return nodes.Errorf("rule %q needs nodes, selector or both; %s", r.Name, everyNodeHint)
	}
	var err error
	if !nodes.IsAbsent() {
		if r.Nodes, err = parseNodes(nodes); err != nil {
			return err
		}
	}
	if !selector.IsAbsent() {
		r.Selector, err = parseSelector(selector)
	}
	return err
}

const everyNodeHint = `for every node, write nodes: ["*"]`

var wildcardsAsLetters = strings.NewReplacer("*", "a", "?", "a")

func parseNodes(nodes document.Value) (glob.List, error) {
	var patterns glob.List
	for _, item := range nodes.Items() {
		text, err := item.Text()
		if err != nil {
			return nil, err
		}
		pattern, err := glob.Parse(text)
		if err != nil {
			return nil, item.Errorf("nodes: %w", err)
		}
		if len(content.IsDNS1123Subdomain(wildcardsAsLetters.Replace(text))) > 0 {
			return nil, item.Errorf("nodes: %.80q can match no node: a name is lower-case letters and digits, with - or . between them", text)
		}
		patterns = append(patterns, pattern)
	}
	if len(patterns) == 0 {
		return nil, nodes.Errorf("nodes is empty; %s", everyNodeHint)
	}
	return patterns, nil
}

func (r *Rule) readCordon(fields document.Mapping) error {
	value := fields.Get("unschedulable")
	if value.IsNull() {
		return nil
	}
	cordon, err := value.Bool()
	if err != nil {
		return err
	}
	if cordon {
		r.Values[nodekey.Cordon] = nodekey.Cordoned
	}
	r.Uncordon = !cordon
	return nil
}
