package cluster

import "encoding/json"

// JSON encodes a value that was decoded from JSON, or is built of plain ones, and so cannot fail to.
func JSON[T any](value T) json.RawMessage {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}

// MetadataPatch is the metadata of a merge patch, which fails if the object has changed. Nil removes a key.
type MetadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// Operator is what one step of a JSON Patch does.
type Operator string

// The operators that nodemend uses.
const (
	OpTest    Operator = "test"
	OpAdd     Operator = "add"
	OpReplace Operator = "replace"
	OpRemove  Operator = "remove"
)

// Operation is one step of a JSON Patch.
type Operation struct {
	Op    Operator        `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}
