package address

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Field is a place in an object. It never quotes a value, which may hold a credential.
type Field struct {
	// Path is as jq takes it.
	Path string `json:"path"`
	// InKey is set if the address is in the path's last key, and not in the value.
	InKey bool `json:"inKey,omitempty"`
	// Line counts from 1, and is 0 if the value has only one line.
	Line      int `json:"line,omitempty"`
	Addresses Set `json:"addresses"`
}

// Place reads as in `.data["kubeconfig.conf"], line 5`.
func (f Field) Place() string {
	switch {
	case f.InKey:
		return f.Path + ", in the key"
	case f.Line > 0:
		return f.Path + ", line " + strconv.Itoa(f.Line)
	}
	return f.Path
}

// FindFields returns the places in a JSON object that hold a wanted address, in the order of its keys.
func FindFields(text []byte, wanted Wanted) ([]Field, error) {
	if !mayHold(text, wanted) {
		return nil, nil
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return nil, fmt.Errorf("an object cannot be decoded: %w", err)
	}
	metadata, _ := object["metadata"].(map[string]any)
	delete(metadata, "managedFields") // they repeat the object's keys
	return findInValue("", object, wanted), nil
}

// mayHold saves decoding nearly every object. FindWanted reads through JSON's escapes,
// but for \b and \f, which could as well be a backslash before an IPv6 address.
func mayHold(text []byte, wanted Wanted) bool {
	return len(FindWanted(string(text), wanted)) > 0 || bytes.Contains(text, []byte(`\b`)) || bytes.Contains(text, []byte(`\f`))
}

// findInValue walks decoded JSON, in the order of its keys.
func findInValue(path string, value any, wanted Wanted) (fields []Field) {
	switch value := value.(type) {
	case string:
		return findInText(path, value, wanted)
	case []any:
		for i, item := range value {
			fields = append(fields, findInValue(fmt.Sprintf("%s[%d]", path, i), item, wanted)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			keyPath := withKey(path, key)
			if found := FindWanted(key, wanted); len(found) > 0 {
				fields = append(fields, Field{Path: keyPath, InKey: true, Addresses: found})
			}
			fields = append(fields, findInValue(keyPath, value[key], wanted)...)
		}
	}
	return fields
}

func findInText(path, text string, wanted Wanted) (fields []Field) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		field := Field{Path: path, Addresses: FindWanted(line, wanted)}
		if len(lines) > 1 {
			field.Line = i + 1
		}
		if len(field.Addresses) > 0 {
			fields = append(fields, field)
		}
	}
	return fields
}

// withKey extends a path as jq writes it, as in .data["kubeconfig.conf"].
func withKey(path, key string) string {
	switch {
	case plainKey.MatchString(key):
		return path + "." + key
	case path == "":
		path = "."
	}
	return path + "[" + strconv.Quote(key) + "]"
}
