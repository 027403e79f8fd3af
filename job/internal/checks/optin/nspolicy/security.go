package nspolicy

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const recordAnnotation = "nodemend.io/namespace-policy"

// securityLevel is a Pod Security level, or empty for none.
type securityLevel string

const (
	privileged securityLevel = "privileged"
	baseline   securityLevel = "baseline"
	restricted securityLevel = "restricted"
)

const (
	enforceLabel        = "pod-security.kubernetes.io/enforce"
	enforceVersionLabel = enforceLabel + "-version"
	warnLabel           = "pod-security.kubernetes.io/warn"
	warnVersionLabel    = warnLabel + "-version"
)

// securityLabels are the only labels that a record can change, whatever is written into it.
var securityLabels = []string{enforceLabel, enforceVersionLabel, warnLabel, warnVersionLabel}

func (l securityLevel) labels() map[string]string {
	switch l {
	case "":
		return nil
	case privileged:
		return map[string]string{enforceLabel: string(l), enforceVersionLabel: "latest"}
	}
	return map[string]string{enforceLabel: string(l), enforceVersionLabel: "latest", warnLabel: string(l), warnVersionLabel: "latest"}
}

// record is the content of recordAnnotation.
type record struct {
	Policy string                 `json:"policy"`
	Labels map[string]labelRecord `json:"labels,omitempty"`
}

type labelRecord struct {
	Written string `json:"written"`
	// Original is nil if the label was absent.
	Original *string `json:"original,omitempty"`
}

// recordOf reads a damaged record as an empty one, which releases no label.
func recordOf(namespace *metav1.ObjectMeta) (r record) {
	err := json.Unmarshal([]byte(namespace.Annotations[recordAnnotation]), &r)
	if err != nil {
		r = record{}
	}
	if r.Labels == nil {
		r.Labels = map[string]labelRecord{}
	}
	return r
}

// securityLabelEdits returns the label edits that bring the Namespace to the level, nil for a removal, and what to record of them.
func securityLabelEdits(level securityLevel, namespace *metav1.ObjectMeta, stored record) (edits map[string]*string, records map[string]labelRecord) {
	edits = map[string]*string{}
	records = map[string]labelRecord{}
	wantedLabels := level.labels()
	for _, key := range securityLabels {
		live := valueOf(namespace.Labels, key)
		entry, recorded := stored.Labels[key]
		wanted, isWanted := wantedLabels[key]
		if !isWanted {
			if recorded && ptr.Equal(live, &entry.Written) && !ptr.Equal(entry.Original, &entry.Written) {
				edits[key] = entry.Original
			}
			continue
		}
		if !ptr.Equal(live, &wanted) {
			edits[key] = &wanted
		}
		if recorded {
			records[key] = labelRecord{Written: wanted, Original: entry.Original}
		} else if !ptr.Equal(live, &wanted) {
			records[key] = labelRecord{Written: wanted, Original: live}
		}
	}
	return edits, records
}

func valueOf(values map[string]string, key string) *string {
	if value, found := values[key]; found {
		return &value
	}
	return nil
}
