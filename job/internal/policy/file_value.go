package policy

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fileValue is a scalar, list or mapping, with aliases resolved. It keeps its part
// of the parsed tree alive; the strings that it returns do not.
type fileValue struct {
	// name is what messages call the value: the key that it was found under.
	name string
	// node is nil for a field that is absent.
	node *yaml.Node
	line int
	// itemDepth is how many lists lie between that key and the value.
	itemDepth int
	// missingFrom is the mapping that lacks an absent field.
	missingFrom *yaml.Node
}

func newValue(name string, n *yaml.Node) fileValue {
	return fileValue{name: name, node: n, line: n.Line}
}

// Line is where the value starts or, if it is absent, where its mapping does.
func (v fileValue) Line() int { return v.line }

// Errorf returns an error at the value's line.
func (v fileValue) Errorf(format string, args ...any) error {
	return &Error{Line: v.line, Cause: fmt.Errorf(format, args...), missingFrom: v.missingFrom}
}

// IsAbsent reports whether the value stands for a field that was not written.
func (v fileValue) IsAbsent() bool { return v.node == nil }

// IsNull reports whether the value is absent, left blank, or an unquoted null or ~.
func (v fileValue) IsNull() bool { return v.IsAbsent() || v.node.Tag == nullTag }

// IsMapping reports whether the value holds keys.
func (v fileValue) IsMapping() bool { return v.is(yaml.MappingNode) }

// IsBlock reports whether the value is text after a "|", whose lines are lines of the file.
func (v fileValue) IsBlock() bool {
	return v.is(yaml.ScalarNode) && v.node.Style&yaml.LiteralStyle != 0
}

func (v fileValue) is(wanted yaml.Kind) bool { return !v.IsNull() && v.node.Kind == wanted }

// Text returns a scalar as it was typed, so 010, 1.10 and yes stay what they are.
func (v fileValue) Text() (string, error) {
	if !v.is(yaml.ScalarNode) {
		return "", v.mismatch("a string")
	}
	return v.node.Value, nil
}

// OptionalText is like [fileValue.Text], but returns "" for null.
func (v fileValue) OptionalText() (string, error) {
	if v.IsNull() {
		return "", nil
	}
	return v.Text()
}

// Bool reads true or false, and the yes, no, on and off that kubectl also takes.
func (v fileValue) Bool() (bool, error) {
	switch strings.ToLower(textOf(v)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, v.mismatch("true or false")
}

// BoolOr is like [fileValue.Bool], but returns the fallback for null.
func (v fileValue) BoolOr(fallback bool) (bool, error) {
	if v.IsNull() {
		return fallback, nil
	}
	return v.Bool()
}

// Items returns the items of a list. Null has none, and any other value is a list of one.
func (v fileValue) Items() []fileValue {
	if v.IsNull() {
		return nil
	}
	if !v.is(yaml.SequenceNode) {
		return []fileValue{v}
	}
	items := make([]fileValue, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = newValue(v.name, node)
		items[i].itemDepth = v.itemDepth + 1
	}
	return items
}

func (v fileValue) mismatch(want string) error {
	name := fmt.Sprintf("%s%.320s", strings.Repeat("an item of ", v.itemDepth), v.name)
	switch {
	case v.IsAbsent():
		return v.Errorf("%s is missing", name)
	case v.IsNull():
		return v.Errorf("%s has no value; it must be %s", name, want)
	case v.IsMapping():
		return v.Errorf("%s must be %s, not a mapping", name, want)
	case v.is(yaml.SequenceNode):
		return v.Errorf("%s must be %s, not a list", name, want)
	default:
		return v.Errorf("%s must be %s, not %.80q", name, want, v.node.Value)
	}
}
