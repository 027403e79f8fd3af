package netbird

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

const gatewayGroup = "gateway.networking.k8s.io"

var (
	gatewayClasses   = cluster.Resource{Group: gatewayGroup, Version: "v1", Plural: "gatewayclasses", Kind: "GatewayClass"}
	gateways         = cluster.Resource{Group: gatewayGroup, Version: "v1", Plural: "gateways", Kind: "Gateway"}
	httpRoutes       = cluster.Resource{Group: gatewayGroup, Version: "v1", Plural: "httproutes", Kind: "HTTPRoute"}
	routers          = cluster.Resource{Group: "netbird.io", Version: "v1alpha1", Plural: "networkrouters", Kind: "NetworkRouter"}
	networkResources = cluster.Resource{Group: "netbird.io", Version: "v1alpha1", Plural: "networkresources", Kind: "NetworkResource"}
	services         = cluster.Resource{Version: "v1", Plural: "services", Kind: "Service"}
	namespaces       = cluster.Resource{Version: "v1", Plural: "namespaces", Kind: "Namespace"}
)

// name locates an object of a known kind.
type name struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

func (n name) String() string { return path.Join(n.Namespace, n.Name) }

func sortedNames[T any](objects map[name]T) []name {
	return slices.SortedFunc(maps.Keys(objects), func(a, b name) int { return strings.Compare(a.String(), b.String()) })
}

// metadata leaves out annotations and managed fields, which are most of an object.
type metadata struct {
	name
	UID               types.UID               `json:"uid,omitempty"`
	ResourceVersion   string                  `json:"resourceVersion,omitempty"`
	CreationTimestamp metav1.Time             `json:"creationTimestamp,omitzero"`
	DeletionTimestamp *metav1.Time            `json:"deletionTimestamp,omitempty"`
	Labels            map[string]string       `json:"labels,omitempty"`
	Finalizers        []string                `json:"finalizers,omitempty"`
	OwnerReferences   []metav1.OwnerReference `json:"ownerReferences,omitempty"`
}

// Object is what every kind here has. It is exported only so that JSON can fill it.
type Object struct {
	Metadata metadata `json:"metadata"`
}

func (o *Object) id() name          { return o.Metadata.name }
func (o *Object) terminating() bool { return o.Metadata.DeletionTimestamp != nil }

func (o *Object) as(resource cluster.Resource) cluster.Ref {
	return resource.Named(o.Metadata.Namespace, o.Metadata.Name).WithUID(o.Metadata.UID)
}

type conditions []struct {
	Type   string                 `json:"type"`
	Status metav1.ConditionStatus `json:"status"`
}

func (c conditions) of(kind string) metav1.ConditionStatus {
	for _, condition := range c {
		if condition.Type == kind {
			return condition.Status
		}
	}
	return metav1.ConditionUnknown
}

type status struct {
	Conditions conditions `json:"conditions"`
	ResourceID string     `json:"resourceID"`
}

func (s status) ready() bool { return s.Conditions.of("Ready") == metav1.ConditionTrue }

type namespace struct{ Object }

type service struct {
	Object
	Spec struct {
		Type      corev1.ServiceType `json:"type"`
		ClusterIP string             `json:"clusterIP"`
	} `json:"spec"`
}

type gatewayClass struct {
	Object
	Spec struct {
		ControllerName string           `json:"controllerName"`
		ParametersRef  *json.RawMessage `json:"parametersRef"`
	} `json:"spec"`
}

type gateway struct {
	Object
	Spec struct {
		GatewayClassName string     `json:"gatewayClassName"`
		Listeners        []listener `json:"listeners"`
	} `json:"spec"`
	Status status `json:"status"`
}

type listener struct {
	Name          string `json:"name"`
	Protocol      string `json:"protocol"`
	Hostname      string `json:"hostname"`
	AllowedRoutes struct {
		Namespaces struct {
			From     string                `json:"from"`
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"namespaces"`
		Kinds []reference `json:"kinds"`
	} `json:"allowedRoutes"`
}

// reference is a parentRef, a backendRef or an allowed kind.
type reference struct {
	Group       *string           `json:"group"`
	Kind        string            `json:"kind"`
	Namespace   string            `json:"namespace"`
	Name        string            `json:"name"`
	SectionName string            `json:"sectionName"`
	Port        int               `json:"port"`
	Weight      *int              `json:"weight"`
	Filters     []json.RawMessage `json:"filters"`
}

// is takes an absent group or kind for the resource's own, as the defaults of each use do.
func (r reference) is(resource cluster.Resource) bool {
	return (r.Group == nil || *r.Group == resource.Group) && (r.Kind == "" || r.Kind == resource.Kind)
}

type route struct {
	Object
	Spec struct {
		ParentRefs []reference `json:"parentRefs"`
		Hostnames  []string    `json:"hostnames"`
		Rules      []rule      `json:"rules"`
	} `json:"spec"`
}

type rule struct {
	Matches     []match           `json:"matches"`
	Filters     []json.RawMessage `json:"filters"`
	BackendRefs []reference       `json:"backendRefs"`
}

type match struct {
	Path struct {
		Type  string `json:"type"`
		Value string `json:"value"`
	} `json:"path"`
	Headers     []json.RawMessage `json:"headers"`
	QueryParams []json.RawMessage `json:"queryParams"`
	Method      string            `json:"method"`
}

type router struct {
	Object
	Status status `json:"status"`
}

type networkResource struct {
	metav1.TypeMeta
	Object
	Spec   resourceSpec `json:"spec"`
	Status status       `json:"status,omitzero"`
}

type resourceSpec struct {
	Router  name `json:"networkRouterRef"`
	Service name `json:"serviceRef"`
}

// labelled reports whether nodemend made the resource, or has taken it over.
func (r *networkResource) labelled() bool { return r.Metadata.Labels[managedBy] == cluster.Manager }

func (r *networkResource) ownedBy(uid types.UID) bool {
	return slices.ContainsFunc(r.Metadata.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == uid })
}
