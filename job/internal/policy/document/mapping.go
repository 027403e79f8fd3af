package document

import (
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/nearest"
)

// Entry is one key of a mapping, with its value.
type Entry struct {
	Key   string
	Value Value
	line  int
}

// Errorf returns an [*Error] at the key's line.
func (e Entry) Errorf(format string, args ...any) error { return errorAt(e.line, format, args...) }

// Mapping holds distinct keys: its own in their order, then those that a merge
// key (<<) adds.
type Mapping struct {
	Entries []Entry
	line    int
}

// Mapping returns the value's keys. A key that is written twice is an error.
func (v Value) Mapping() (Mapping, error) {
	if !v.IsMapping() {
		return Mapping{}, v.mismatch("a mapping of keys to values")
	}
	count := len(v.node.Content) / 2
	mapping := Mapping{Entries: make([]Entry, 0, count), line: v.line}
	lines := make(map[string]int, count)
	var merged []Value
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := newValue("a key", pair[0])
		if key.IsMapping() || len(key.node.Content) > 0 {
			return Mapping{}, key.Errorf("a key must be a string; is this a template that was not rendered?")
		}
		name := key.node.Value
		if first, seen := lines[name]; seen {
			return Mapping{}, key.Errorf("duplicate key %.80q, first on line %d", name, first)
		}
		lines[name] = key.line
		if value := newValue(name, pair[1]); key.node.Tag == mergeTag {
			merged = value.Items()
		} else {
			mapping.Entries = append(mapping.Entries, Entry{Key: name, Value: value, line: key.line})
		}
	}
	return mapping.merge(merged, lines)
}

// merge adds the sources' keys that are not yet taken, so an earlier source wins.
func (m Mapping) merge(sources []Value, taken map[string]int) (Mapping, error) {
	for _, source := range sources {
		inherited, err := source.Mapping()
		if err != nil {
			return Mapping{}, err
		}
		for _, entry := range inherited.Entries {
			if _, overridden := taken[entry.Key]; !overridden {
				taken[entry.Key] = entry.line
				m.Entries = append(m.Entries, entry)
			}
		}
	}
	return m, nil
}

// OptionalMapping is like [Value.Mapping], but takes null for an empty mapping.
func (v Value) OptionalMapping() (Mapping, error) {
	if v.IsNull() {
		return Mapping{line: v.line}, nil
	}
	return v.Mapping()
}

// Fields is [Value.Mapping] followed by [Mapping.Allow].
func (v Value) Fields(known ...string) (Mapping, error) {
	mapping, err := v.Mapping()
	if err != nil {
		return Mapping{}, err
	}
	return mapping, mapping.Allow(known...)
}

// Allow refuses any key but the known ones, and names the one probably meant.
func (m Mapping) Allow(known ...string) error {
	for _, entry := range m.Entries {
		if slices.Contains(known, entry.Key) {
			continue
		}
		if meant, ok := nearest.Name(entry.Key, known); ok {
			return entry.Errorf("unknown field %.80q; did you mean %q?", entry.Key, meant)
		}
		return entry.Errorf("unknown field %.80q; the fields here are %s", entry.Key, strings.Join(known, ", "))
	}
	return nil
}

// Get returns the value of a key, which is absent if the mapping lacks the key.
func (m Mapping) Get(key string) Value {
	for _, entry := range m.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return Value{name: key, line: m.line}
}
