package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

var plainKey = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// findInObject returns a holder without fields if the object has none of the addresses.
func findInObject(resource cluster.Resource, text []byte, wanted address.Set) (Holder, error) {
	if !mayHold(text, wanted) {
		return Holder{}, nil
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return Holder{}, fmt.Errorf("an object cannot be decoded: %w", err)
	}
	metadata, _ := object["metadata"].(map[string]any)
	delete(metadata, "managedFields") // they repeat the object's keys

	holder := Holder{APIVersion: resource.APIVersion(), Kind: resource.Kind, Resource: resource.GroupResource().String()}
	holder.Namespace, _ = metadata["namespace"].(string)
	holder.Name, _ = metadata["name"].(string)
	holder.Fields = findInValue("", object, wanted)
	return holder, nil
}

// mayHold saves decoding nearly every object. FindIn reads through JSON's escapes,
// but for \b and \f, which could as well be a backslash before an IPv6 address.
func mayHold(text []byte, wanted address.Set) bool {
	return len(address.FindIn(string(text), wanted)) > 0 || bytes.Contains(text, []byte(`\b`)) || bytes.Contains(text, []byte(`\f`))
}

// findInValue walks decoded JSON, in the order of its keys.
func findInValue(path string, value any, wanted address.Set) (fields []Field) {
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
			if found := address.FindIn(key, wanted); len(found) > 0 {
				fields = append(fields, Field{Path: keyPath, InKey: true, Addresses: found})
			}
			fields = append(fields, findInValue(keyPath, value[key], wanted)...)
		}
	}
	return fields
}

func findInText(path, text string, wanted address.Set) (fields []Field) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		field := Field{Path: path, Addresses: address.FindIn(line, wanted)}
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
