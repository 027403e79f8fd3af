package nodekey

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/report"
)

// Effects lists the effects that a taint can have.
var Effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}

// MarshalText spells the key as "label:NAME", "annotation:NAME",
// "taint:NAME:Effect" or "cordon:unschedulable". It refuses a key that
// [Key.UnmarshalText] would, so that nothing unreadable is ever stored.
func (k Key) MarshalText() ([]byte, error) {
	text := string(k.Field) + ":" + k.ID()
	if !k.wellFormed() {
		return nil, malformed(text)
	}
	return []byte(text), nil
}

// UnmarshalText is [Parse].
func (k *Key) UnmarshalText(text []byte) error {
	key, err := Parse(string(text))
	if err == nil {
		*k = key
	}
	return err
}

// Parse reads what [Key.MarshalText] writes, and nothing else.
func Parse(text string) (Key, error) {
	field, id, _ := strings.Cut(text, ":")
	name, effect, hasEffect := strings.Cut(id, ":")
	key := Key{Field: report.Field(field), Name: name, Effect: corev1.TaintEffect(effect)}
	if !key.wellFormed() || hasEffect && effect == "" {
		return Key{}, malformed(text)
	}
	return key, nil
}

func (k Key) wellFormed() bool {
	if k.Name == "" || strings.Contains(k.Name, ":") {
		return false
	}
	switch k.Field {
	case report.FieldLabel, report.FieldAnnotation:
		return k.Effect == ""
	case report.FieldTaint:
		return slices.Contains(Effects, k.Effect)
	default:
		return k == Cordon
	}
}

func malformed(text string) error {
	return fmt.Errorf("invalid key %.400q; it must be label:NAME, annotation:NAME, taint:NAME:Effect or cordon:unschedulable", text)
}
