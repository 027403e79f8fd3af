package policy

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// policyYAML is the part of a policy file that [Write] can print.
type policyYAML struct {
	APIVersion string `yaml:"apiVersion"`
	Kind       string `yaml:"kind"`
	Metadata   struct {
		Name *yaml.Node `yaml:"name"`
	} `yaml:"metadata"`
	Rules []ruleYAML `yaml:"rules"`
}

type ruleYAML struct {
	Name          *yaml.Node   `yaml:"name"`
	Nodes         []*yaml.Node `yaml:"nodes,flow"`
	Labels        *yaml.Node   `yaml:"labels,omitempty"`
	Annotations   *yaml.Node   `yaml:"annotations,omitempty"`
	Taints        []*yaml.Node `yaml:"taints,omitempty"`
	Unschedulable bool         `yaml:"unschedulable,omitempty"`
	Once          bool         `yaml:"once,omitempty"`
}

func encodeYAML(p Policy) ([]byte, error) {
	file := policyYAML{APIVersion: APIVersion, Kind: Kind}
	file.Metadata.Name = stringNode(p.Name)
	for _, rule := range p.Rules {
		file.Rules = append(file.Rules, newRuleYAML(rule))
	}

	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(file)
	if err != nil {
		return nil, err
	}
	err = encoder.Close()
	return text.Bytes(), err
}

func newRuleYAML(rule *Rule) ruleYAML {
	out := ruleYAML{Name: stringNode(rule.Name), Once: rule.Once}
	for _, pattern := range rule.Nodes {
		out.Nodes = append(out.Nodes, stringNode(string(pattern)))
	}
	for key, value := range rule.Values.All {
		switch key.Field {
		case report.FieldLabel:
			out.Labels = appendEntry(out.Labels, key.Name, value)
		case report.FieldAnnotation:
			out.Annotations = appendEntry(out.Annotations, key.Name, value)
		case report.FieldTaint:
			out.Taints = append(out.Taints, stringNode(taintString(key, value)))
		case report.FieldCordon:
			out.Unschedulable = true
		}
	}
	return out
}

// appendEntry adds to a mapping, which is nil while it is empty.
func appendEntry(mapping *yaml.Node, key, value string) *yaml.Node {
	if mapping == nil {
		mapping = &yaml.Node{Kind: yaml.MappingNode}
	}
	mapping.Content = append(mapping.Content, stringNode(key), stringNode(value))
	return mapping
}

// taintString gives kubectl's form, key[=value]:Effect.
func taintString(key nodekey.Key, value string) string {
	if value != "" {
		key.Name += "=" + value
	}
	return key.ID()
}

// stringNode replaces bytes that are not UTF-8, which [checkReadsBack] then reports.
func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: styleFor(text), Value: strings.ToValidUTF8(text, "\ufffd")}
}

var (
	// plainWord starts with a letter, so no YAML reader takes it for a number or a date.
	plainWord = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._/-]*$`)
	// keywords are not strings to YAML 1.1, which kubectl and many editors read.
	keywords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

// styleFor chooses the quotes. Left to itself, the encoder puts all text with a line
// break in a block, which does not parse if it starts with a tab. Double quotes are safe for any text.
func styleFor(text string) yaml.Style {
	const plainStyle yaml.Style = 0
	body := strings.TrimSuffix(text, "\n")
	switch {
	case plainWord.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)):
		return plainStyle
	case strings.ContainsFunc(text, needsEscape):
		return yaml.DoubleQuotedStyle
	case strings.Contains(body, "\n") && strings.TrimSpace(body) == body:
		return yaml.LiteralStyle
	case strings.Contains(text, `"`) && !strings.Contains(text, "\n"):
		return yaml.SingleQuotedStyle // keeps JSON legible
	default:
		return yaml.DoubleQuotedStyle
	}
}

func needsEscape(r rune) bool { return r != '\n' && !strconv.IsPrint(r) }
