package nodekey

import (
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/report"
)

// listing is an annotation in which a controller names the keys that it owns.
type listing struct {
	annotation string
	field      report.Field
	split      func(text string) []string
	// impliedPrefix belongs before each name that has no prefix.
	impliedPrefix string
}

const featurePrefix = "feature.node.kubernetes.io/"

var listings = []listing{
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

// Listed holds the keys that other controllers claim on one node. The zero
// value holds none.
type Listed struct {
	// A taint without an effect stands for that name with any effect.
	keys map[Key]bool
}

// ListedIn reads the claims of Cluster API, Talos, Node Feature Discovery and
// GKE from a node's annotations. It does not allocate if there are none.
func ListedIn(annotations map[string]string) Listed {
	var listed Listed
	for _, source := range listings {
		text := annotations[source.annotation]
		if text == "" {
			continue
		}
		if listed.keys == nil {
			listed.keys = map[Key]bool{}
		}
		for _, item := range source.split(text) {
			listed.keys[source.keyOf(item)] = true
		}
	}
	return listed
}

// Has reports whether another controller claims the key.
func (l Listed) Has(key Key) bool {
	return l.keys[key] || key.Effect != "" && l.keys[Taint(key.Name, "")]
}

// keyOf reads name[=value][:Effect].
func (l listing) keyOf(item string) Key {
	pair, effect, _ := strings.Cut(strings.TrimSpace(item), ":")
	name, _, _ := strings.Cut(pair, "=")
	if !strings.Contains(name, "/") {
		name = l.impliedPrefix + name
	}
	return Key{Field: l.field, Name: name, Effect: corev1.TaintEffect(effect)}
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
