package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy/document"
	"github.com/nodemend/nodemend/report"
)

// Write prints the policy as YAML that [Load] reads back to the same digest. Its
// rules may use Name, Nodes, Values and Once. If the file would not load as the
// same policy, as with a [nodekey.Key.Refused] key, Write prints nothing and
// returns an error.
func Write(w io.Writer, p Policy) error {
	p.Rules = withDefaultNames(p.Rules)
	text := fmt.Appendf(nil, "apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\nrules:", APIVersion, Kind, document.Scalar(p.Name))
	if len(p.Rules) == 0 {
		text = append(text, " []"...)
	}
	text = append(text, '\n')
	for _, rule := range p.Rules {
		text = rule.appendYAML(text)
	}
	if err := checkReadsBack(text, p); err != nil {
		return fmt.Errorf("policy %q cannot be written as a file that loads: %w", p.Name, err)
	}
	_, err := w.Write(text)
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

func (r *Rule) appendYAML(text []byte) []byte {
	nodes := make([]string, len(r.Nodes))
	for i, pattern := range r.Nodes {
		nodes[i] = document.Scalar(string(pattern))
	}
	text = fmt.Appendf(text, "  - name: %s\n    nodes: [%s]\n", document.Scalar(r.Name), strings.Join(nodes, ", "))

	keys := map[report.Field][]nodekey.Key{}
	for _, key := range slices.SortedFunc(maps.Keys(r.Values), nodekey.Compare) {
		keys[key.Field] = append(keys[key.Field], key)
	}
	text = r.appendSection(text, "labels", keys[report.FieldLabel], entryYAML)
	text = r.appendSection(text, "annotations", keys[report.FieldAnnotation], entryYAML)
	text = r.appendSection(text, "taints", keys[report.FieldTaint], taintYAML)
	if len(keys[report.FieldCordon]) > 0 {
		text = append(text, "    unschedulable: true\n"...)
	}
	if r.Once {
		text = append(text, "    once: true\n"...)
	}
	return text
}

const entryIndent = "      "

func (r *Rule) appendSection(text []byte, title string, keys []nodekey.Key, spell func(key nodekey.Key, value string) string) []byte {
	if len(keys) > 0 {
		text = fmt.Appendf(text, "    %s:\n", title)
	}
	for _, key := range keys {
		text = fmt.Appendf(text, "%s%s\n", entryIndent, spell(key, r.Values[key]))
	}
	return text
}

func entryYAML(key nodekey.Key, value string) string {
	return document.Scalar(key.Name) + ": " + document.Block(value, entryIndent+"  ")
}

func taintYAML(key nodekey.Key, value string) string {
	if value != "" {
		key.Name += "=" + value
	}
	return "- " + document.Scalar(key.ID())
}

// checkReadsBack asks the loader itself, because an export is a backup: the day
// on which it is needed is too late to find that it does not load.
func checkReadsBack(text []byte, want Policy) error {
	documents, err := document.Read(bytes.NewReader(text))
	if err != nil {
		return err
	}
	got, err := parseDocument(documents[0])
	if err != nil {
		return err
	}
	if digestOf(got.Policy) != digestOf(want) {
		return errors.New("only a rule's name, nodes, keys and once can be written, and only as UTF-8 text")
	}
	return nil
}

func digestOf(policy Policy) string { return (&Set{Policies: []Policy{policy}}).Digest() }
