package cluster_test

import (
	"encoding/json"
	"testing"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

func TestPruneDropsWhatTheSchemaLacks(t *testing.T) {
	t.Parallel()
	var schema cluster.Schema
	err := json.Unmarshal([]byte(`{"properties": {
		"text": {}, "object": {"properties": {"a": {}}}, "list": {"items": {"properties": {"a": {}}}},
		"map": {"additionalProperties": {}}, "open": {"x-kubernetes-preserve-unknown-fields": true}}}`), &schema)
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]string{
		`{"text":"x","other":1}`:      `{"text":"x"}`,
		`{"object":{"a":1,"b":2}}`:    `{"object":{"a":1}}`,
		`{"list":[{"a":1,"b":2},{}]}`: `{"list":[{"a":1},{}]}`,
		`{"map":{"b":"2"}}`:           `{"map":{"b":"2"}}`,
		`{"open":{"b":{"c":3}}}`:      `{"open":{"b":{"c":3}}}`,
	} {
		if got := string(schema.Prune([]byte(value))); got != want {
			t.Errorf("%s became %s, want %s", value, got, want)
		}
	}
}
