package policy

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// The header of a policy document.
const (
	APIVersion = "nodemend.io/v1"
	Kind       = "Policy"
)

var (
	policyFields = []string{"apiVersion", "kind", "metadata", "rules", "remember", "workloads"}
	// Tools such as kustomize stamp the last three on whatever looks like a manifest.
	metadataFields = []string{"name", "namespace", "labels", "annotations"}
)

// parseDocument returns what could be read, even with an error.
func parseDocument(root fileValue) (draft, error) {
	fields, err := root.Mapping()
	switch {
	case err != nil:
		return draft{incomplete: true}, err
	case len(fields.Entries) == 0:
		return draft{incomplete: true}, root.Errorf("the file is empty but for {}; %s", retireHint)
	case isMetis(fields):
		return parseMetis(fields)
	case isNode(fields):
		return parseNode(root)
	default:
		return parsePolicy(root, fields)
	}
}

func parsePolicy(root fileValue, fields fileMapping) (draft, error) {
	// For some other manifest, its kind says more than its unknown fields.
	hasKind := !fields.Get("kind").IsAbsent()
	var errs errorList
	if hasKind {
		errs.Add(expectText(fields, "kind", Kind))
	}
	if len(errs) > 0 && !hasPolicyVersion(fields) {
		return draft{incomplete: true}, errs.Err()
	}
	policy := draft{}
	policy.incomplete = fields.Allow(policyFields...) != nil
	errs.Add(root.ReadFields(policyFields, checkHeader, policy.readName, policy.readRemember, policy.addWorkloads, policy.addRules))
	// One error is enough for a file that has nothing of a policy.
	if !hasKind && !hasPolicyVersion(fields) && fields.Get("rules").IsAbsent() {
		return policy, errs[0]
	}
	return policy, errs.Err()
}

func hasPolicyVersion(fields fileMapping) bool {
	return textOf(fields.Get("apiVersion")) == APIVersion
}

// textOf is for telling documents apart. It returns "" for anything but a string.
func textOf(value fileValue) string {
	if value.IsNull() || value.IsMapping() {
		return "" // without the cost of an error
	}
	text, _ := value.Text()
	return text
}

// fieldOf is for telling documents apart. The field is absent unless the value is a mapping that has it.
func fieldOf(value fileValue, key string) fileValue {
	fields, _ := value.Mapping()
	return fields.Get(key)
}

func checkHeader(fields fileMapping) error {
	return errors.Join(expectText(fields, "apiVersion", APIVersion), expectText(fields, "kind", Kind))
}

func expectText(fields fileMapping, key, want string) error {
	value := fields.Get(key)
	text, err := value.OptionalText()
	switch {
	case err != nil:
		return err
	case text == "":
		return value.Errorf(`%s is missing; write "%s: %s"`, key, key, want)
	case text != want:
		return value.Errorf("%s must be %s, not %.80q", key, want, text)
	default:
		return nil
	}
}

func (d *draft) readName(root fileMapping) error {
	return root.Get("metadata").ReadOptionalFields(metadataFields, func(fields fileMapping) error {
		value := fields.Get("name")
		name, err := value.OptionalText()
		if err != nil {
			return err
		}
		if name == "" {
			return value.Errorf("metadata.name is missing; a policy is known by its name from run to run")
		}
		if err := invalid("policy name", name, content.IsDNS1123Subdomain(name)); err != nil {
			return value.Errorf("%w", err)
		}
		d.Name = name
		return nil
	})
}

func (d *draft) addRules(fields fileMapping) error {
	rules := fields.Get("rules")
	if rules.IsAbsent() && len(d.workloads) > 0 {
		d.RulesOmitted = true
		return nil
	}
	// A file that was cut short must not pass for a retired policy.
	if rules.IsNull() && d.remember != nil {
		return rules.Errorf(`rules is missing or has no value; for a policy with only remember, write "rules: []"`)
	}
	if rules.IsNull() {
		return rules.Errorf(`rules is missing or has no value; to retire the policy, write "rules: []"`)
	}
	var errs errorList
	lineByName := map[string]int{}
	selectors := selectorCache{}
	for i, item := range rules.Items() {
		if errs.IsFull() {
			break
		}
		rule, err := parseRule(item, i+1, selectors)
		errs.Add(err)
		if first, taken := lineByName[rule.Name]; taken {
			errs.Add(item.Errorf("duplicate rule name %q, first on line %d", rule.Name, first))
		} else {
			lineByName[rule.Name] = item.Line()
		}
		if !rule.hasTarget() {
			continue
		}
		rule.Policy = d.Name
		d.addRule(rule, item.Line())
		if rule.Selector != nil {
			d.selectorLines = append(d.selectorLines, fieldOf(item, "selector").Line())
		}
	}
	return errs.Err()
}
