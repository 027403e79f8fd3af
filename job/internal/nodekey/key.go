// Package nodekey treats a node's labels, annotations, taints and cordon as one
// set of keys, and knows which of them belong to other systems.
package nodekey

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/report"
)

// Key names one label, annotation or taint, or the cordon.
type Key struct {
	Field report.Field
	Name  string
	// Effect is part of a taint's identity, and empty for other fields.
	Effect corev1.TaintEffect
}

// Values holds keys with their values. An empty value is a value.
type Values map[Key]string

// Cordon is spec.unschedulable. It has the value [Cordoned] or is absent.
var Cordon = Key{Field: report.FieldCordon, Name: "unschedulable"}

// Cordoned is the only value of [Cordon].
const Cordoned = "true"

// Keys that steer nodemend itself.
const (
	SkipName    = "nodemend.io/skip"
	PendingName = "nodemend.io/pending"
)

// Label returns the key of a label.
func Label(name string) Key { return Key{Field: report.FieldLabel, Name: name} }

// Annotation returns the key of an annotation.
func Annotation(name string) Key { return Key{Field: report.FieldAnnotation, Name: name} }

// Taint returns the key of a taint.
func Taint(name string, effect corev1.TaintEffect) Key {
	return Key{Field: report.FieldTaint, Name: name, Effect: effect}
}

// ID is the key as the summary spells it: its name, with ":Effect" for a taint.
func (k Key) ID() string {
	if k.Effect == "" {
		return k.Name
	}
	return k.Name + ":" + string(k.Effect)
}

// String is the key as a sentence names it.
func (k Key) String() string {
	if k == Cordon {
		return "the cordon"
	}
	return string(k.Field) + " " + k.ID()
}

// Compare orders keys by field, name and effect.
func Compare(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Field, b.Field), strings.Compare(a.Name, b.Name), cmp.Compare(a.Effect, b.Effect))
}
