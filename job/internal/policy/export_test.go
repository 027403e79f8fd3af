package policy

import "slices"

// FieldsByDefinition lists the loader's fields under the schema's name for each
// object. The policy itself has the empty name.
var FieldsByDefinition = map[string][]string{
	"": policyFields, "metadata": metadataFields, "rule": ruleFields, "remember": rememberFields,
	"selector": selectorFields, "expression": expressionFields, "taint": taintFields, "workload": workloadFields,
}

// Equal lets cmp compare rules.
func (v Values) Equal(other Values) bool {
	return slices.Equal(v, other)
}

// SplitErrors returns the single errors in err.
func SplitErrors(err error) []error { return splitErrors(err) }
