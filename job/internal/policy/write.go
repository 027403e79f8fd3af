package policy

import (
	"errors"
	"fmt"
	"io"
	"slices"
)

// Write prints the policy as YAML that [Load] reads back to the same digest. Its
// rules may use Name, Nodes, Values and Once. If the file would not load as the
// same policy, as with a key that no rule may set, Write prints nothing and
// returns an error.
func Write(w io.Writer, p Policy) error {
	p.Rules = withDefaultNames(p.Rules)
	text, err := encodeYAML(p)
	if err != nil {
		return err
	}
	if err := checkReadsBack(text, p); err != nil {
		return fmt.Errorf("policy %q cannot be written as a file that loads: %w", p.Name, err)
	}
	_, err = w.Write(text)
	return err
}

func withDefaultNames(rules []*Rule) []*Rule {
	rules = slices.Clone(rules)
	for i, rule := range rules {
		if rule.Name == "" {
			named := *rule
			named.Name = defaultRuleName(i + 1)
			rules[i] = &named
		}
	}
	return rules
}

// checkReadsBack asks the loader itself, because an export is a backup: the day
// on which it is needed is too late to find that it does not load.
func checkReadsBack(text []byte, want Policy) error {
	got, err := LoadFile("the file", text)
	if err != nil {
		return errors.New(err.Error()) // not an [*Error], since no file of the user's is wrong
	}
	if got.Digest() != (&Set{Policies: []Policy{want}}).Digest() {
		return errors.New("only a rule's name, nodes, keys and once can be written, and only as UTF-8 text")
	}
	return nil
}
