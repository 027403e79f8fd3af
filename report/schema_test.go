package report_test

import (
	"bytes"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/nodemend/nodemend/report"
)

var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(report.Schema()))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("summary.schema.json", document); err != nil {
		return nil, err
	}
	return compiler.Compile("summary.schema.json")
})

func validate(t *testing.T, line []byte) error {
	t.Helper()
	schema, err := compiledSchema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(line))
	if err != nil {
		t.Fatalf("not JSON: %v\n%s", err, line)
	}
	return schema.Validate(document)
}

func TestSchema(t *testing.T) {
	repaired := bare(report.StatusRepaired, stalePod("a", "p", report.OutcomeFixed, "", ""))
	repaired.Tally()
	clean, full := bare(report.StatusClean), busy()

	tests := []struct {
		name     string
		summary  report.Summary
		from, to string
		valid    bool
	}{
		{"clean", clean, "", "", true},
		{"repaired", repaired, "", "", true},
		{"some of everything", full, "", "", true},
		{"a new property", full, `"omitted"`, `"extra":1,"omitted"`, true},
		{"a new property of a finding", full, `"hint"`, `"extra":1,"hint"`, true},
		{"a new field of a change", full, `"label"`, `"route"`, true},
		{"a new reason", full, `"static-pod"`, `"tide"`, true},
		{"another kind", clean, `nodemend.summary`, `other`, false},
		{"another schema version", clean, `"schemaVersion":1`, `"schemaVersion":2`, false},
		{"a missing property", clean, `"dryRun":false,`, ``, false},
		{"a missing count", clean, `"planned":0,`, ``, false},
		{"a negative count", clean, `"omitted":0`, `"omitted":-1`, false},
		{"not a time", clean, `2026-05-04T`, `Monday `, false},
		{"null findings", clean, `"findings":[]`, `"findings":null`, false},
		{"null warnings", clean, `"warnings":[]`, `"warnings":null`, false},
		{"null errors", clean, `"errors":[]`, `"errors":null`, false},
		{"null checks", clean, `"checks":{}`, `"checks":null`, false},
		{"an unknown status", clean, `"clean"`, `"fine"`, false},
		{"an unknown outcome", full, `"outcome":"fixed"`, `"outcome":"done"`, false},
		{"an unknown state", full, `"waiting"`, `"asleep"`, false},
		{"deferred without a reason", full, `"outcome":"fixed"`, `"outcome":"deferred"`, false},
		{"manual without a reason", full, `"reason":"static-pod",`, ``, false},
		{"failed without a reason", full, `"reason":"Forbidden",`, ``, false},
		{"a change without from", full, `"from":null,`, ``, false},
		{"a notice without a code", full, `"code":"no-match",`, ``, false},
		{"an error in a clean run", clean, `"errors":[]`, `"errors":[{"code":"panic","message":""}]`, false},
		{"a finding in a clean run", repaired, `"repaired"`, `"clean"`, false},
		{"work left in a repaired run", repaired, `"manual":0`, `"manual":1`, false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			line := string(test.summary.Line(0))
			if !strings.Contains(line, test.from) {
				t.Fatalf("no %s in %s", test.from, line)
			}
			err := validate(t, []byte(strings.Replace(line, test.from, test.to, 1)))
			if (err == nil) != test.valid {
				t.Errorf("want valid %t, got error %v", test.valid, err)
			}
		})
	}
}
