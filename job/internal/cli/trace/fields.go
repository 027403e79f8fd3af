package trace

import (
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
)

// findInObject returns a holder without fields if the object has none of the addresses.
func findInObject(resource cluster.Resource, text []byte, wanted address.Wanted) (Holder, error) {
	fields, err := address.FindFields(text, wanted)
	if len(fields) == 0 {
		return Holder{}, err
	}
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(text, &object); err != nil {
		return Holder{}, fmt.Errorf("an object cannot be decoded: %w", err)
	}
	return Holder{
		APIVersion: resource.APIVersion(), Kind: resource.Kind, Resource: resource.GroupResource().String(),
		Namespace: object.Namespace, Name: object.Name, Fields: fields,
	}, nil
}
