package nodekey_test

import (
	"encoding/json"
	"maps"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

func TestKeysAsJSONMapKeys(t *testing.T) {
	const text = `{"annotation:a.io/b":"1","cordon:unschedulable":"true","label:a.io/b":"","taint:a.io/b:NoExecute":"2"}`
	values := nodekey.Values{
		nodekey.Label("a.io/b"): "", nodekey.Annotation("a.io/b"): "1",
		nodekey.Taint("a.io/b", corev1.TaintEffectNoExecute): "2", nodekey.Cordon: nodekey.Cordoned,
	}
	if got, err := json.Marshal(values); err != nil || string(got) != text {
		t.Errorf("Marshal = %s, %v; want %s", got, err, text)
	}
	var got nodekey.Values
	if err := json.Unmarshal([]byte(text), &got); err != nil || !maps.Equal(got, values) {
		t.Errorf("Unmarshal = %v, %v; want %v", got, err, values)
	}
}

func TestMalformedText(t *testing.T) {
	for _, text := range []string{
		"", "a", "label", "label:", "Label:a", "label:a:", "label:a:NoSchedule", "annotation:a:b", "taint:a", "taint:a:",
		"taint::NoSchedule", "taint:a:noschedule", "taint:a:NoSchedule:b", "cordon:", "cordon:a", "cordon:unschedulable:NoSchedule",
	} {
		key := nodekey.Label("before")
		if err := key.UnmarshalText([]byte(text)); err == nil || key != nodekey.Label("before") {
			t.Errorf("UnmarshalText(%q) gave %v, %v; want an error and no change", text, key, err)
		}
	}
}

func TestUnreadableKeysAreNotWritten(t *testing.T) {
	for _, key := range []nodekey.Key{{}, nodekey.Label(""), nodekey.Label("a:b"), nodekey.Taint("a", "")} {
		if text, err := key.MarshalText(); err == nil {
			t.Errorf("%#v was written as %q", key, text)
		}
	}
}
