package netbirdlab

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
)

const (
	resourcesAPI      = "/apis/netbird.io/v1alpha1"
	resourceFinalizer = "finalizers.netbird.io/networkresource"
)

type networkResource struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Service struct{ Name string } `json:"serviceRef"`
	} `json:"spec"`
	Status struct {
		ResourceID string             `json:"resourceID"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// Operate makes one pass of the operator's NetworkResource controller, with all routers in one DNS zone.
//
//   - A resource gets the finalizer, and is registered as res-NAME.
//   - It becomes Ready unless another resource has its Service's DNS record.
//   - A deleted one keeps the finalizer for as long as NetBird refuses to delete it.
func (s *Server) Operate(ctx context.Context, c *lab.Cluster) error {
	client := c.Admin.Discovery().RESTClient()
	text, err := client.Get().AbsPath(resourcesAPI, "networkresources").SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	var list struct{ Items []networkResource }
	if err := json.Unmarshal(text, &list); err != nil {
		return err
	}
	for _, r := range list.Items {
		patch := func(subresource, body string) error {
			return client.Patch(types.MergePatchType).AbsPath(resourcesAPI, "namespaces", r.Namespace, "networkresources", r.Name, subresource).Body([]byte(body)).Do(ctx).Error()
		}
		hasRecord := func(other networkResource) bool {
			return other.Namespace == r.Namespace && other.Spec == r.Spec && len(other.Status.Conditions) > 0
		}
		id := "res-" + r.Name
		switch {
		case r.DeletionTimestamp != nil && s.DeleteResource(r.Status.ResourceID) != nil:
		case r.DeletionTimestamp != nil:
			err = patch("", `{"metadata": {"finalizers": null}}`)
		case r.Status.ResourceID == "" && slices.ContainsFunc(list.Items, hasRecord):
			s.AddResource(id)
			err = patch("status", fmt.Sprintf(`{"status": {"resourceID": %q}}`, id))
		case !slices.ContainsFunc(list.Items, hasRecord):
			s.AddResource(id)
			err = patch("status", fmt.Sprintf(`{"status": {"resourceID": %q, "conditions": [%s]}}`, id, readyCondition))
		}
		if err == nil && r.DeletionTimestamp == nil && len(r.Finalizers) == 0 {
			err = patch("", `{"metadata": {"finalizers": ["`+resourceFinalizer+`"]}}`)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
