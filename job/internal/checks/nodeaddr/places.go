package nodeaddr

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
)

var (
	configMaps     = cluster.Resource{Version: "v1", Plural: "configmaps", Kind: "ConfigMap"}
	services       = cluster.Resource{Version: "v1", Plural: "services", Kind: "Service"}
	volumes        = cluster.Resource{Version: "v1", Plural: "persistentvolumes", Kind: "PersistentVolume"}
	endpointSlices = cluster.Resource{Group: discoveryv1.GroupName, Version: "v1", Plural: "endpointslices", Kind: "EndpointSlice"}

	// collections are what a search lists besides the pods.
	collections = []cluster.Ref{
		services.In(""), endpointSlices.In(""), volumes.In(""),
		configMaps.In(metav1.NamespaceSystem), configMaps.In(metav1.NamespacePublic),
	}
)

// place is one list that shows a holder again.
type place struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Label is a selector for a workload's pods.
	Label string `json:"label,omitempty"`
}

// maxPlaces bounds a node's record, and the requests of a run.
const maxPlaces = 64

// fewPlaces returns the places once each, in order. Too many give way to their namespaces, and those to their kinds.
func fewPlaces(all []place) []place {
	for _, widen := range []func(place) place{
		func(p place) place { return p },
		func(p place) place { return place{Kind: p.Kind, Namespace: p.Namespace} },
		func(p place) place {
			if p.Kind == configMaps.Kind {
				return p // no role allows more
			}
			return place{Kind: p.Kind}
		},
	} {
		distinct := map[place]bool{}
		for _, p := range all {
			distinct[widen(p)] = true
		}
		all = slices.SortedFunc(maps.Keys(distinct), func(a, b place) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Label, b.Label))
		})
		if len(all) <= maxPlaces {
			break
		}
	}
	return all
}

// placeOfPod outlasts the pod, if that is one of a workload's.
func placeOfPod(pod *corev1.Pod, workload cluster.Ref) place {
	p := place{Kind: cluster.Pods.Kind, Namespace: pod.Namespace}
	if workload.Resource == cluster.Pods {
		p.Name = pod.Name
		return p
	}
	for _, key := range []string{"app.kubernetes.io/name", "k8s-app", "app", "name"} {
		if value := pod.Labels[key]; value != "" {
			p.Label = key + "=" + value
			break
		}
	}
	return p
}

func placeOf(object cluster.Ref) place {
	return place{Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
}

// lookAt lists one place.
func (s *search) lookAt(ctx context.Context, p place) error {
	filter := cluster.Filter{Labels: p.Label}
	if p.Name != "" {
		filter.Fields = fields.OneTermEqualSelector("metadata.name", p.Name).String()
	}
	if p.Kind == cluster.Pods.Kind {
		return s.Client.ListPodsWithSettings(ctx, p.Namespace, filter, func(pod *corev1.Pod) { s.seePod(pod, nil) })
	}
	i := slices.IndexFunc(collections, func(c cluster.Ref) bool { return c.Kind == p.Kind })
	if i < 0 {
		return nil
	}

	resource := collections[i].Resource
	var decodeErr error
	err := cluster.List(ctx, s.Client, resource.In(p.Namespace), filter, func(text *json.RawMessage) {
		decodeErr = cmp.Or(decodeErr, s.seeObject(resource, *text))
	})
	if cluster.MayLackPermission(err) {
		if resource != configMaps {
			p.Namespace = ""
		}
		s.forbidden[resource.In(p.Namespace)] = true
		return nil
	}
	return cmp.Or(err, decodeErr)
}

func (s *search) seeObject(resource cluster.Resource, text []byte) error {
	found, err := address.FindFields(text, s.isWanted)
	if len(found) == 0 {
		return err
	}
	var object metav1.PartialObjectMetadata
	if err := json.Unmarshal(text, &object); err != nil {
		return err
	}
	meta := object.ObjectMeta
	ref := resource.Named(meta.Namespace, meta.Name)
	if ledger.IsOwnObject(ref) || cluster.AsksToSkip(meta.Labels, meta.Annotations) {
		return nil
	}
	// That controller copies the addresses of pods, and follows when they are healed.
	if meta.Labels[discoveryv1.LabelManagedBy] == "endpointslice-controller.k8s.io" {
		return nil
	}
	for _, field := range found {
		if strings.Contains(field.Path, corev1.LastAppliedConfigAnnotation) {
			continue
		}
		h := s.holderOf(ref, func() *holder { return &holder{place: placeOf(ref), advice: adviceForObject(ref)} })
		for _, held := range field.Addresses {
			h.note(field.Place(), held, "")
		}
	}
	return nil
}
