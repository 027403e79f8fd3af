package file

import (
	"bytes"
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	jsoniter "github.com/json-iterator/go"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ownerKey names a workload of the group apps as a request does.
type ownerKey struct{ resource, namespace, name string }

func keyOfOwner(kind, namespace, name string) ownerKey {
	return ownerKey{resource: strings.ToLower(kind) + "s", namespace: namespace, name: name}
}

// owner is what the file says of a workload. Most files hold only its pods.
type owner struct {
	// listed is the workload itself as JSON, if the file holds it.
	listed []byte

	pods []*object
	// kind and uid are what its newest pod says.
	kind    string
	uid     types.UID
	newest  *object
	created metav1.Time
}

func (s *Dump) ownerAt(key ownerKey) *owner {
	if s.owners[key] == nil {
		s.owners[key] = &owner{}
	}
	return s.owners[key]
}

func (s *Dump) addOwner(kind string, text []byte) {
	metadata := jsoniter.Get(text, "metadata")
	key := keyOfOwner(kind, metadata.Get("namespace").ToString(), metadata.Get("name").ToString())
	s.ownerAt(key).listed = bytes.Clone(text)
}

func (s *Dump) noteOwnerOf(pod *corev1.Pod, stored *object) {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || ref.APIVersion != appsv1.SchemeGroupVersion.String() {
		return
	}
	o := s.ownerAt(keyOfOwner(ref.Kind, pod.Namespace, ref.Name))
	o.pods = append(o.pods, stored)
	if o.newest == nil || pod.CreationTimestamp.After(o.created.Time) {
		o.kind, o.uid, o.newest, o.created = ref.Kind, ref.UID, stored, pod.CreationTimestamp
	}
}

// asJSON returns the workload, or else a stand-in with its newest pod for a template.
// A stand-in does not say how many pods it wants: it has no replicas, and its status is out of date.
func (o *owner) asJSON() ([]byte, error) {
	if o.listed != nil {
		return o.listed, nil
	}
	var pod corev1.Pod
	if err := pod.Unmarshal(o.newest.protobuf); err != nil {
		return nil, err
	}
	// The scheduler and the DaemonSet controller have tied the pod to its node, which the template is not.
	pod.Spec.NodeName = ""
	if o.kind == "DaemonSet" {
		pod.Spec.Affinity = nil
	}
	// A StatefulSet has every field that is read of the other kinds.
	return json.Marshal(appsv1.StatefulSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: appsv1.SchemeGroupVersion.String(), Kind: o.kind},
		ObjectMeta: metav1.ObjectMeta{UID: o.uid, Generation: 1},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: o.sharedLabels()},
			Template: corev1.PodTemplateSpec{Spec: pod.Spec},
			Ordinals: &appsv1.StatefulSetOrdinals{Start: o.lowestOrdinal()},
		},
	})
}

func (o *owner) sharedLabels() map[string]string {
	shared := maps.Clone(o.newest.labels)
	for _, pod := range o.pods {
		maps.DeleteFunc(shared, func(name, value string) bool { return !pod.labels.Has(name) || pod.labels[name] != value })
	}
	return shared
}

func (o *owner) lowestOrdinal() (lowest int32) {
	found := false
	for _, pod := range o.pods {
		ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndex(pod.Name, "-")+1:], 10, 32)
		if err == nil && (!found || int32(ordinal) < lowest) {
			lowest, found = int32(ordinal), true
		}
	}
	return lowest
}
