// Package ledgertest holds a stored ledger with every kind of record, which every later version must open.
package ledgertest

import (
	_ "embed"
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

// format1 is never edited. A new field or format gets a file of its own.
//
//go:embed format-1.yaml
var format1 []byte

// OpensWhole fails unless the section's stored records are found, and come through T unchanged.
func OpensWhole[T any](t *testing.T, section ledger.Section) {
	t.Helper()
	var shards []corev1.ConfigMap
	if err := yaml.Unmarshal(format1, &shards); err != nil {
		t.Fatal(err)
	}
	l := ledger.Empty("nodemend")
	for i := range shards {
		l.Load(&shards[i])
	}
	records := ledger.Open[T](l, section).All()
	if err := l.Damage(); err != nil || len(records) == 0 {
		t.Fatalf("%d records in %s: %v", len(records), section, err)
	}
	for name, stored := range ledger.Open[json.RawMessage](l, section).All() {
		if again, err := json.Marshal(records[name]); err != nil || string(again) != string(stored) {
			t.Errorf("%s %s was\n%s\nand comes back as\n%s (%v)", section, name, stored, again, err)
		}
	}
}
