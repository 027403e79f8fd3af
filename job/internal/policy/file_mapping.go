package policy

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"

	"go.yaml.in/yaml/v3"
)

// fileEntry is one key of a mapping, with its value.
type fileEntry struct {
	Key   string
	Value fileValue
	line  int
}

// Errorf returns an error at the key's line.
func (e fileEntry) Errorf(format string, args ...any) error { return errorAt(e.line, format, args...) }

// fileMapping holds distinct keys: its own in their order, then those that a merge
// key (<<) adds.
type fileMapping struct {
	Entries []fileEntry
	line    int
	node    *yaml.Node
}

// Mapping returns the value's keys. A key that is written twice is an error, which comes with the other keys.
func (v fileValue) Mapping() (fileMapping, error) {
	if !v.IsMapping() {
		return fileMapping{}, v.mismatch("a mapping of keys to values")
	}
	children := v.node.Content
	mapping := fileMapping{Entries: make([]fileEntry, 0, len(children)/2), line: v.line, node: v.node}
	lines := map[string]int{}
	var merged fileValue
	var errs errorList
	for pair := range slices.Chunk(children, 2) {
		key := newValue("a key", pair[0])
		if key.IsMapping() || len(key.node.Content) > 0 {
			return fileMapping{}, key.Errorf("a key must be a string; is this a template that was not rendered?")
		}
		name := key.node.Value
		if first, seen := lines[name]; seen {
			errs.Add(key.Errorf("duplicate key %.80q, first on line %d", name, first))
			continue
		}
		lines[name] = key.line
		if value := newValue(name, pair[1]); key.node.Tag == mergeTag {
			merged = value
		} else {
			mapping.Entries = append(mapping.Entries, fileEntry{Key: name, Value: value, line: key.line})
		}
	}
	mapping, err := mapping.merge(merged, lines)
	errs.Add(err)
	return mapping, errs.Err()
}

// merge adds the sources' keys that are not yet taken, so an earlier source wins.
func (m fileMapping) merge(sources fileValue, taken map[string]int) (fileMapping, error) {
	for _, source := range sources.Items() {
		inherited, err := source.Mapping()
		if err != nil {
			return fileMapping{}, err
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

// OptionalMapping is like [fileValue.Mapping], but takes null for an empty mapping.
func (v fileValue) OptionalMapping() (fileMapping, error) {
	if v.IsNull() {
		return fileMapping{line: v.line, node: cmp.Or(v.node, v.missingFrom)}, nil
	}
	return v.Mapping()
}

// ReadFields checks that the value is a mapping of known fields, calls each reader, and returns all their
// errors. Beside an unknown field a missing one is not reported, since it is probably the same one, mistyped.
func (v fileValue) ReadFields(known []string, readers ...func(fileMapping) error) error {
	fields, err := v.Mapping()
	return fields.read(err, known, readers)
}

// ReadOptionalFields is like [fileValue.ReadFields], but takes null for an empty mapping.
func (v fileValue) ReadOptionalFields(known []string, readers ...func(fileMapping) error) error {
	fields, err := v.OptionalMapping()
	return fields.read(err, known, readers)
}

func (m fileMapping) read(mappingErr error, known []string, readers []func(fileMapping) error) error {
	if mappingErr != nil && len(m.Entries) == 0 {
		return mappingErr
	}
	unknown := m.Allow(known...)
	var errs errorList
	errs.Add(mappingErr, unknown)
	for _, read := range readers {
		for _, err := range splitErrors(read(m)) {
			if unknown == nil || !m.isMissingField(err) {
				errs.Add(err)
			}
		}
	}
	return errs.Err()
}

func (m fileMapping) isMissingField(err error) bool {
	located, ok := errors.AsType[*Error](err)
	return ok && located.missingFrom == m.node
}

// Allow refuses any key but the known ones, and names the one probably meant.
func (m fileMapping) Allow(known ...string) error {
	var errs errorList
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
func (m fileMapping) Get(key string) fileValue {
	for _, entry := range m.Entries {
		if entry.Key == key {
			return entry.Value
		}
	}
	return fileValue{name: key, line: m.line, missingFrom: m.node}
}

// eachEntry reads every entry of an optional mapping, and returns all the errors.
func eachEntry(entries fileValue, read func(fileEntry) error) error {
	mapping, err := entries.OptionalMapping()
	return errors.Join(err, each(mapping.Entries, read))
}
