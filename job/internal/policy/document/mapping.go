package document

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"
)

// Entry is one key of a mapping, with its value.
type Entry struct {
	Key   string
	Value Value
	line  int32
}

// Errorf returns an [*Error] at the key's line.
func (e Entry) Errorf(format string, args ...any) error { return errorAt(int(e.line), format, args...) }

// Mapping holds distinct keys: its own in their order, then those that a merge
// key (<<) adds.
type Mapping struct {
	Entries []Entry
	line    int32
	node    *node
}

// Mapping returns the value's keys. A key that is written twice is an error, which comes with the other keys.
func (v Value) Mapping() (Mapping, error) {
	if !v.IsMapping() {
		return Mapping{}, v.mismatch("a mapping of keys to values")
	}
	children := v.node.children()
	mapping := Mapping{Entries: make([]Entry, 0, len(children)/2), line: v.line, node: v.node}
	lines := map[string]int32{}
	var merged Value
	var errs Errors
	for pair := range slices.Chunk(children, 2) {
		key := newValue("a key", &pair[0])
		if key.IsMapping() || len(key.node.children()) > 0 {
			return Mapping{}, key.Errorf("a key must be a string; is this a template that was not rendered?")
		}
		name := key.node.text
		if first, seen := lines[name]; seen {
			errs.Add(key.Errorf("duplicate key %.80q, first on line %d", name, first))
			continue
		}
		lines[name] = key.line
		if value := newValue(name, &pair[1]); key.node.isMerge {
			merged = value
		} else {
			mapping.Entries = append(mapping.Entries, Entry{Key: name, Value: value, line: key.line})
		}
	}
	mapping, err := mapping.merge(merged, lines)
	errs.Add(err)
	return mapping, errs.Err()
}

// merge adds the sources' keys that are not yet taken, so an earlier source wins.
func (m Mapping) merge(sources Value, taken map[string]int32) (Mapping, error) {
	for _, source := range sources.All() {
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
		return Mapping{line: v.line, node: cmp.Or(v.node, v.missingFrom)}, nil
	}
	return v.Mapping()
}

// ReadFields checks that the value is a mapping of known fields, calls each reader, and returns all their
// errors. Beside an unknown field a missing one is not reported, since it is probably the same one, mistyped.
func (v Value) ReadFields(known []string, readers ...func(Mapping) error) error {
	fields, err := v.Mapping()
	return fields.read(err, known, readers)
}

// ReadOptionalFields is like [Value.ReadFields], but takes null for an empty mapping.
func (v Value) ReadOptionalFields(known []string, readers ...func(Mapping) error) error {
	fields, err := v.OptionalMapping()
	return fields.read(err, known, readers)
}

func (m Mapping) read(mappingErr error, known []string, readers []func(Mapping) error) error {
	if mappingErr != nil && len(m.Entries) == 0 {
		return mappingErr
	}
	unknown := m.Allow(known...)
	var errs Errors
	errs.Add(mappingErr, unknown)
	for _, read := range readers {
		for _, err := range Split(read(m)) {
			if unknown == nil || !m.isMissingField(err) {
				errs.Add(err)
			}
		}
	}
	return errs.Err()
}

func (m Mapping) isMissingField(err error) bool {
	located, ok := errors.AsType[*Error](err)
	return ok && located.missingFrom == m.node
}

// Allow refuses any key but the known ones, and names the one probably meant.
func (m Mapping) Allow(known ...string) error {
	var errs Errors
	for _, entry := range m.Entries {
		if slices.Contains(known, entry.Key) || errs.IsFull() {
			continue
		}
		if meant, ok := text.Nearest(entry.Key, known); ok {
			errs.Add(entry.Errorf("unknown field %.80q; did you mean %q?", entry.Key, meant))
		} else {
			errs.Add(entry.Errorf("unknown field %.80q; the fields here are %s", entry.Key, strings.Join(known, ", ")))
		}
	}
	return errs.Err()
}

// Get returns the value of a key, which is absent if the mapping lacks the key.
func (m Mapping) Get(key string) Value {
	for _, entry := range m.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return Value{name: key, line: m.line, missingFrom: m.node}
}
