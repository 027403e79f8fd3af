package trace

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/pods"
)

// findInObject returns a holder without fields if the object has none of the addresses.
func (s *search) findInObject(resource cluster.Resource, text []byte) (Holder, error) {
	fields, err := address.FindFields(text, s.wanted)
	if len(fields) == 0 {
		return Holder{}, err
	}
	holder := Holder{APIVersion: resource.APIVersion(), Kind: resource.Kind, Resource: resource.GroupResource().String(), Fields: fields}
	if holder.Resource == "pods" {
		err = holder.readPod(text, s.selection)
	} else {
		err = holder.readObject(text)
	}
	if err != nil {
		return Holder{}, fmt.Errorf("an object cannot be decoded: %w", err)
	}
	return holder, nil
}

func (h *Holder) readPod(text []byte, selection *pods.Selection) error {
	var pod corev1.Pod
	if err := json.Unmarshal(text, &pod); err != nil {
		return err
	}
	h.pod = cluster.ProjectPod(&pod)
	h.choice = selection.Of(&pod)
	h.Namespace, h.Name = pod.Namespace, pod.Name
	h.Node = h.pod.Node
	h.Workload = h.pod.Workload()
	return nil
}

func (h *Holder) readObject(text []byte) error {
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	h.Namespace, h.Name = object.Namespace, object.Name
	h.labels = object.Labels
	h.hasController = metav1.GetControllerOfNoCopy(&object) != nil
	return nil
}
