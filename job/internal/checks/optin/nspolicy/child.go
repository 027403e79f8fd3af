package nspolicy

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	bindingLabel = "policy.k3k.io/policy-name"
	managerLabel = "app.kubernetes.io/managed-by"
	managerName  = "k3k-policy-controller"
	childPrefix  = "k3k-"
)

// child is a NetworkPolicy, a ResourceQuota or a LimitRange, by the type of its spec.
type child[S any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`
	Spec              S `json:"spec"`
}

// childName shortens a long name exactly as k3k does, or the two would not find each other's objects.
func childName(policyName string) string {
	name := childPrefix + policyName
	if len(name) <= validation.DNS1123LabelMaxLength {
		return name
	}
	kept := 57
	if last := name[kept-1]; (last < 'a' || last > 'z') && (last < '0' || last > '9') {
		kept--
	}
	return fmt.Sprintf("%s-%x", name[:kept], sha256.Sum256([]byte(name)))[:validation.DNS1123LabelMaxLength]
}

func isPolicyReference(owner metav1.OwnerReference) bool {
	return owner.Kind == policies.Kind && strings.HasPrefix(owner.APIVersion, k3kGroup+"/")
}

// owningPolicy names the policy that made an object, or nothing if the object is not ours to write.
func owningPolicy(object *metav1.ObjectMeta) string {
	switch controller := metav1.GetControllerOfNoCopy(object); {
	case controller != nil && isPolicyReference(*controller):
		return controller.Name
	case controller == nil && object.Labels[managerLabel] == managerName:
		return object.Labels[bindingLabel]
	}
	return ""
}

// withOwner returns the metadata with the policy's labels and owner reference, and all else as it was.
func withOwner(object metav1.ObjectMeta, owner *policy) metav1.ObjectMeta {
	labels := map[string]string{}
	maps.Copy(labels, object.Labels)
	labels[managerLabel] = managerName
	labels[bindingLabel] = owner.Name
	object.Labels = labels

	position := max(0, slices.IndexFunc(object.OwnerReferences, isPolicyReference))
	others := slices.DeleteFunc(slices.Clone(object.OwnerReferences), isPolicyReference)
	object.OwnerReferences = slices.Insert(others, position, metav1.OwnerReference{
		APIVersion: policies.APIVersion(), Kind: policies.Kind, Name: owner.Name, UID: owner.UID,
		Controller: new(true), BlockOwnerDeletion: new(true),
	})
	return object
}
