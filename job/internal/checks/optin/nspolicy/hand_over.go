package nspolicy

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// k3k keeps no record of the Pod Security labels that it sets. They are the policy's all the same,
// so they enter nodemend's record with nothing to go back to. A label counts as k3k's if:
//
//   - k3k is its field manager; or
//   - nodemend has no record yet, another program made the children, and the labels are exactly
//     those of one level. That level must be the policy's, or the children's program must have written it.
//     This covers a Namespace that was restored from a backup, under another manager.

// k3kManager is the name of k3k's binary, which the server takes for its field manager.
const k3kManager nodekey.Writer = "k3k"

// recordFor returns the Namespace's record, with the labels that k3k set. level is that of its policy, if it has one.
func (c *policyCheck) recordFor(namespace *metav1.ObjectMeta, level securityLevel) record {
	stored := recordOf(namespace)
	var childWriters []nodekey.Writer
	for _, kind := range c.childKinds {
		childWriters = append(childWriters, kind.otherWriters(namespace.Name)...)
	}
	_, hasRecord := namespace.Annotations[recordAnnotation]
	shown := securityLevel(namespace.Labels[enforceLabel])
	handedOver := !hasRecord && len(childWriters) > 0 && maps.Equal(securityLabelsOn(namespace), shown.labels())

	isK3ks := func(name nodekey.Writer) bool {
		madeChildren := name.Kind() == nodekey.Program && slices.Contains(childWriters, name)
		return name == k3kManager || handedOver && madeChildren
	}
	for key, value := range securityLabelsOn(namespace) {
		writers := labelWriters(namespace, key)
		onlyK3k := len(writers) > 0 && len(slices.DeleteFunc(writers, isK3ks)) == 0
		if onlyK3k || handedOver && shown == level {
			stored.Labels[key] = labelRecord{Written: value, Original: stored.Labels[key].Original}
		}
	}
	return stored
}

func securityLabelsOn(namespace *metav1.ObjectMeta) map[string]string {
	found := map[string]string{}
	for _, key := range securityLabels {
		if value, present := namespace.Labels[key]; present {
			found[key] = value
		}
	}
	return found
}

func labelWriters(object *metav1.ObjectMeta, key string) (writers []nodekey.Writer) {
	for _, entry := range object.ManagedFields {
		var owned struct {
			Metadata struct {
				Labels map[string]struct{} `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		if _, owns := owned.Metadata.Labels["f:"+key]; owns {
			writers = append(writers, nodekey.WriterNamed(entry.Manager))
		}
	}
	return writers
}
