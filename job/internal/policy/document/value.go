package document

import (
	"fmt"
	"iter"
	"strings"
)

// Value is a scalar, list or mapping, with aliases resolved. It keeps its part
// of the parsed tree alive; the strings that it returns do not.
type Value struct {
	// name is what messages call the value: the key that it was found under.
	name string
	// node is nil for a field that is absent.
	node *node
	line int32
	// itemDepth is how many lists lie between that key and the value.
	itemDepth int32
	// missingFrom is the mapping that lacks an absent field.
	missingFrom *node
}

func newValue(name string, n *node) Value { return Value{name: name, node: n, line: n.line} }

// Line is where the value starts or, if it is absent, where its mapping does.
func (v Value) Line() int { return int(v.line) }

// Errorf returns an [*Error] at the value's line.
func (v Value) Errorf(format string, args ...any) error {
	return &Error{Line: v.Line(), Cause: fmt.Errorf(format, args...), missingFrom: v.missingFrom}
}

// IsAbsent reports whether the value stands for a field that was not written.
func (v Value) IsAbsent() bool { return v.node == nil }

// IsNull reports whether the value is absent, left blank, or an unquoted null or ~.
func (v Value) IsNull() bool { return v.IsAbsent() || v.node.isNull }

// IsMapping reports whether the value holds keys.
func (v Value) IsMapping() bool { return v.is(mappingKind) }

func (v Value) is(wanted kind) bool { return !v.IsNull() && v.node.kind == wanted }

// Text returns a scalar as it was typed, so 010, 1.10 and yes stay what they are.
func (v Value) Text() (string, error) {
	if !v.is(scalarKind) {
		return "", v.mismatch("a string")
	}
	return v.node.text, nil
}

// OptionalText is like [Value.Text], but returns "" for null.
func (v Value) OptionalText() (string, error) {
	if v.IsNull() {
		return "", nil
	}
	return v.Text()
}

// Bool reads true or false, and the yes, no, on and off that kubectl also takes.
func (v Value) Bool() (bool, error) {
	value, isBool := v.asBool()
	if !isBool {
		return false, v.mismatch("true or false")
	}
	return value, nil
}

// IsBool reports whether [Value.Bool] would succeed.
func (v Value) IsBool() bool {
	_, isBool := v.asBool()
	return isBool
}

func (v Value) asBool() (value, isBool bool) {
	if v.is(scalarKind) {
		switch strings.ToLower(v.node.text) {
		case "true", "yes", "on":
			return true, true
		case "false", "no", "off":
			return false, true
		}
	}
	return false, false
}

// BoolOr is like [Value.Bool], but returns the fallback for null.
func (v Value) BoolOr(fallback bool) (bool, error) {
	if v.IsNull() {
		return fallback, nil
	}
	return v.Bool()
}

// Items returns the items of a list. Null has none, and any other value is a
// list of one.
func (v Value) Items() []Value {
	items := make([]Value, 0, v.ItemCount())
	for _, item := range v.All() {
		items = append(items, item)
	}
	return items
}

// ItemCount is the length of [Value.Items].
func (v Value) ItemCount() int {
	switch {
	case v.IsNull():
		return 0
	case v.is(listKind):
		return len(v.node.children())
	default:
		return 1
	}
}

// All yields [Value.Items] with their indexes, and takes no memory for a long list.
func (v Value) All() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		for i := range v.ItemCount() {
			item := v
			if v.is(listKind) {
				item = newValue(v.name, &v.node.children()[i])
				item.itemDepth = v.itemDepth + 1
			}
			if !yield(i, item) {
				return
			}
		}
	}
}

// Release ends the reading of a list or mapping, so that a large file and what is made of
// it are not both in memory. What an alias stands for stays, since it is read again.
func (v Value) Release() {
	if v.node != nil && v.node.content != nil && !v.node.content.isAliased {
		*v.node = node{}
	}
}

func (v Value) mismatch(want string) error {
	name := fmt.Sprintf("%s%.320s", strings.Repeat("an item of ", int(v.itemDepth)), v.name)
	switch {
	case v.IsAbsent():
		return v.Errorf("%s is missing", name)
	case v.IsNull():
		return v.Errorf("%s has no value; it must be %s", name, want)
	case v.IsMapping():
		return v.Errorf("%s must be %s, not a mapping", name, want)
	case v.is(listKind):
		return v.Errorf("%s must be %s, not a list", name, want)
	default:
		return v.Errorf("%s must be %s, not %.80q", name, want, v.node.text)
	}
}
