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
	APIVersion string            `yaml:"apiVersion"`
	Kind       string            `yaml:"kind"`
	Metadata   map[string]scalar `yaml:"metadata"`
	Rules      []ruleYAML        `yaml:"rules"`
}

type ruleYAML struct {
	Name          scalar            `yaml:"name"`
	Nodes         []scalar          `yaml:"nodes,flow"`
	Labels        map[scalar]scalar `yaml:"labels,omitempty"`
	Annotations   map[scalar]scalar `yaml:"annotations,omitempty"`
	Taints        []scalar          `yaml:"taints,omitempty"`
	Unschedulable bool              `yaml:"unschedulable,omitempty"`
	Once          bool              `yaml:"once,omitempty"`
}

func encodeYAML(p Policy) ([]byte, error) {
	file := policyYAML{APIVersion: APIVersion, Kind: Kind, Metadata: map[string]scalar{"name": scalar(p.Name)}}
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
	out := ruleYAML{Name: scalar(rule.Name), Labels: map[scalar]scalar{}, Annotations: map[scalar]scalar{}, Once: rule.Once}
	for _, pattern := range rule.Nodes {
		out.Nodes = append(out.Nodes, scalar(pattern))
	}
	for key, value := range rule.Values.All {
		switch key.Field {
		case report.FieldLabel:
			out.Labels[scalar(key.Name)] = scalar(value)
		case report.FieldAnnotation:
			out.Annotations[scalar(key.Name)] = scalar(value)
		case report.FieldTaint:
			out.Taints = append(out.Taints, scalar(taintString(key, value)))
		case report.FieldCordon:
			out.Unschedulable = true
		}
	}
	return out
}

// taintString gives kubectl's form, key[=value]:Effect.
func taintString(key nodekey.Key, value string) string {
	if value != "" {
		key.Name += "=" + value
	}
	return key.ID()
}

// scalar is a string that is quoted as [styleFor] says.
type scalar string

// MarshalYAML replaces bytes that are not UTF-8, which [checkReadsBack] then reports.
func (s scalar) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: styleFor(string(s)), Value: strings.ToValidUTF8(string(s), "\ufffd")}, nil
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
