package ledger

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func FuzzShard(f *testing.F) {
	for _, text := range []string{`{"a":{"keys":["x", 1]}}`, "{\n\"\\u0061\": 1,\"a\":null\n}\n", `{"a":1,"b":2}`, `{}`, `null`, `{"a":`} {
		f.Add("1", "nodes.json", text)
	}
	f.Add("2", "nodes.json", `{"a":1}`)
	f.Add("", "nodes", `[]`)
	f.Fuzz(func(t *testing.T, version, key, text string) {
		l, s := loadShardOfA(map[string]string{formatKey: version, key: text})
		table := Open[json.RawMessage](l, Section(strings.TrimSuffix(key, sectionSuffix)))
		if err := l.Damage(); err != nil {
			if _, ok := errors.AsType[*DamageError](err); !ok {
				t.Errorf("got %#v, want a *DamageError", err)
			}
			if l.Readable("a") || len(table.Names()) > 0 || table.Put("a", json.RawMessage("0")) == nil {
				t.Error("a damaged shard can be read or written")
			}
			return
		}
		again, reloaded := loadShardOfA(s.data())
		if err := again.Damage(); err != nil {
			t.Fatalf("a sound shard was written as a damaged one: %v", err)
		}
		// An empty section is not written.
		maps.DeleteFunc(s.sections, func(_ Section, section records) bool { return len(section) == 0 })
		if !reflect.DeepEqual(s.sections, reloaded.sections) || s.bytes != reloaded.bytes {
			t.Errorf("%q in %d bytes came back as %q in %d", s.sections, s.bytes, reloaded.sections, reloaded.bytes)
		}
	})
}

// loadShardOfA loads data as the shard in which the record "a" belongs.
func loadShardOfA(data map[string]string) (*Ledger, *shard) {
	l := Empty("nodemend")
	s := l.shardOf("a")
	l.Load(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Data: data})
	return l, s
}
