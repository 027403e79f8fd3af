package report

import _ "embed" // for the schema

//go:embed summary.schema.json
var schema string

// Schema returns the JSON Schema (draft 2020-12) of a [Summary].
func Schema() []byte { return []byte(schema) }
