package nodekey

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/report"
)

// ownerAnnotation is an annotation in which a controller names the keys that it owns.
type ownerAnnotation struct {
	annotation string
	field      report.Field
	split      func(text string) []string
	// impliedPrefix belongs before each name that has no prefix.
	impliedPrefix string
}

const featurePrefix = "feature.node.kubernetes.io/"

var ownerAnnotations = []ownerAnnotation{
	{"cluster.x-k8s.io/labels-from-machine", report.FieldLabel, splitCommas, ""},
	{"cluster.x-k8s.io/annotations-from-machine", report.FieldAnnotation, splitCommas, ""},
	{"cluster.x-k8s.io/taints-from-machine", report.FieldTaint, splitCommas, ""},
	{"talos.dev/owned-labels", report.FieldLabel, splitJSON, ""},
	{"talos.dev/owned-annotations", report.FieldAnnotation, splitJSON, ""},
	{"talos.dev/owned-taints", report.FieldTaint, splitJSON, ""},
	{"nfd.node.kubernetes.io/feature-labels", report.FieldLabel, splitCommas, featurePrefix},
	{"nfd.node.kubernetes.io/feature-annotations", report.FieldAnnotation, splitCommas, featurePrefix},
	{"nfd.node.kubernetes.io/taints", report.FieldTaint, splitCommas, ""},
	{"node.gke.io/last-applied-node-labels", report.FieldLabel, splitCommas, ""},
	{"node.gke.io/last-applied-node-taints", report.FieldTaint, splitCommas, ""},
}

// NamesControllerKeys reports whether [ControllerKeysIn] reads that annotation.
func NamesControllerKeys(annotation string) bool {
	return slices.ContainsFunc(ownerAnnotations, func(a ownerAnnotation) bool { return a.annotation == annotation })
}

// ControllerKeys holds the keys that other controllers claim on one node. The zero
// value holds none.
type ControllerKeys struct {
	// A taint without an effect stands for that name with any effect.
	keys map[Key]bool
}

// ControllerKeysIn reads the claims of Cluster API, Talos, Node Feature Discovery and
// GKE from a node's annotations. It does not allocate if there are none.
func ControllerKeysIn(annotations map[string]string) ControllerKeys {
	var owned ControllerKeys
	for _, source := range ownerAnnotations {
		text := annotations[source.annotation]
		if text == "" {
			continue
		}
		if owned.keys == nil {
			owned.keys = map[Key]bool{}
		}
		for _, item := range source.split(text) {
			owned.keys[source.keyOf(item)] = true
		}
	}
	return owned
}

// Has reports whether another controller claims the key.
func (c ControllerKeys) Has(key Key) bool {
	return c.keys[key] || key.Effect != "" && c.keys[Taint(key.Name, "")]
}

// keyOf reads name[=value][:Effect].
func (a ownerAnnotation) keyOf(item string) Key {
	pair, effect, _ := strings.Cut(strings.TrimSpace(item), ":")
	name, _, _ := strings.Cut(pair, "=")
	if !strings.Contains(name, "/") {
		name = a.impliedPrefix + name
	}
	return Key{Field: a.field, Name: name, Effect: corev1.TaintEffect(effect)}
}

func splitCommas(text string) []string { return strings.Split(text, ",") }

// splitJSON takes a damaged list for an empty one: a kubelet can write these
// annotations, and one node must not be able to fail a run.
func splitJSON(text string) []string {
	var items []string
	if err := json.Unmarshal([]byte(text), &items); err != nil {
		return nil
	}
	return items
}
