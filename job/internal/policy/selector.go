package policy

import (
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

var (
	selectorFields   = []string{"matchLabels", "matchExpressions"}
	expressionFields = []string{"key", "operator", "values"}
)

var operators = []metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist,
}

// selectorCache parses each string of several terms once, since aliases can repeat a long one in every rule.
type selectorCache map[string]labels.Selector

func (c selectorCache) parse(value fileValue) (labels.Selector, error) {
	text := textOf(value)
	if !strings.Contains(text, ",") {
		return parseSelector(value)
	}
	if known := c[text]; known != nil {
		return known, nil
	}
	selector, err := parseSelector(value)
	c[text] = selector
	return selector, err
}

func parseSelector(value fileValue) (labels.Selector, error) {
	parse := parseSelectorString
	if value.IsMapping() {
		parse = parseSelectorFields
	}
	requirements, err := parse(value)
	if err != nil {
		return nil, err
	}
	// To Kubernetes an empty selector is everything; here it is more likely a
	// template variable that was not set.
	if len(requirements) == 0 {
		return nil, value.Errorf("the selector is empty; %s", everyNodeHint)
	}
	return labels.NewSelector().Add(requirements...), nil
}

func parseSelectorString(value fileValue) (labels.Requirements, error) {
	text, err := value.OptionalText()
	if err != nil {
		return nil, err
	}
	if text == "*" {
		return nil, value.Errorf(`invalid selector "*"; %s`, everyNodeHint)
	}
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return nil, value.Errorf("%w", invalid("selector", text, []string{err.Error()}))
	}
	return requirements, nil
}

func parseSelectorFields(value fileValue) (requirements labels.Requirements, err error) {
	err = value.ReadFields(selectorFields, func(fields fileMapping) error {
		var labelsErr error
		requirements, labelsErr = parseMatchLabels(fields.Get("matchLabels"))
		return errors.Join(labelsErr, each(fields.Get("matchExpressions").Items(), func(item fileValue) error {
			more, err := parseExpression(item)
			requirements = append(requirements, more...)
			return err
		}))
	})
	return requirements, err
}

func parseMatchLabels(value fileValue) (requirements labels.Requirements, err error) {
	err = eachEntry(value, func(entry fileEntry) error {
		text, err := entryText(entry)
		if err != nil {
			return err
		}
		requirement, err := labels.NewRequirement(entry.Key, selection.Equals, []string{text})
		if err != nil {
			return entry.Errorf("%w", invalid("matchLabels entry", entry.Key, []string{err.Error()}))
		}
		requirements = append(requirements, *requirement)
		return nil
	})
	return requirements, err
}

func parseExpression(item fileValue) (labels.Requirements, error) {
	var expression metav1.LabelSelectorRequirement
	err := item.ReadFields(expressionFields, func(fields fileMapping) error {
		var keyErr, operatorErr error
		expression.Key, keyErr = fields.Get("key").Text()
		expression.Operator, operatorErr = parseChoice(fields, "operator", operators)
		return errors.Join(keyErr, operatorErr, each(fields.Get("values").Items(), func(value fileValue) error {
			text, err := value.Text()
			expression.Values = append(expression.Values, text)
			return err
		}))
	})
	if err != nil {
		return nil, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{expression}})
	if err != nil {
		return nil, item.Errorf("%w", invalid("expression on", expression.Key, []string{err.Error()}))
	}
	return requirementsOf(selector), nil
}

func requirementsOf(selector labels.Selector) labels.Requirements {
	if selector == nil {
		return nil
	}
	requirements, _ := selector.Requirements()
	return requirements
}

// selectedLabels returns the labels that the rule's selector looks at.
func (r *Rule) selectedLabels() []nodekey.Key {
	var keys []nodekey.Key
	for _, requirement := range requirementsOf(r.Selector) {
		keys = append(keys, nodekey.Label(requirement.Key()))
	}
	return keys
}
