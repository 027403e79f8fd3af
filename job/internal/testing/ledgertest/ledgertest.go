// Package ledgertest holds stored ledgers with every kind of record, which every later version must open.
//
// A file that is named for a release is what that release's binary wrote. The others hold the fields
// that its runs did not reach.
package ledgertest

import (
	"embed"
	"encoding/json"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodemend/nodemend/job/internal/ledger"
)

// ledgers are never edited once they are released. A new field or format gets a file of its own.
//
//go:embed *.yaml
var ledgers embed.FS

// OpensWhole fails unless the section has stored records, and they come through T unchanged.
func OpensWhole[T any](t *testing.T, section ledger.Section) {
	t.Helper()
	files, err := ledgers.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, file := range files {
		l := load(t, file.Name())
		records := ledger.Open[T](l, section).All()
		if err := l.Damage(); err != nil {
			t.Fatalf("%s: %v", file.Name(), err)
		}
		count += len(records)
		for name, stored := range ledger.Open[json.RawMessage](l, section).All() {
			if again, err := json.Marshal(records[name]); err != nil || string(again) != string(stored) {
				t.Errorf("%s %s was\n%s\nand comes back as\n%s (%v)", section, name, stored, again, err)
			}
		}
	}
	if count == 0 {
		t.Errorf("no ledger has a record in %s", section)
	}
}

func load(t *testing.T, name string) *ledger.Ledger {
	t.Helper()
	text, err := ledgers.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	var shards []corev1.ConfigMap
	if err := yaml.Unmarshal(text, &shards); err != nil {
		t.Fatal(err)
	}
	l := ledger.Empty("nodemend")
	for i := range shards {
		l.Load(&shards[i])
	}
	return l
}
