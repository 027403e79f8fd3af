// Package file reads the output of kubectl get nodes,pods, and answers requests
// from it as an API server would, so that the checks run unchanged without a cluster.
//
// A large cluster's file has hundreds of megabytes. So JSON is read one item at a time,
// what no check reads is dropped before it is decoded, and the rest is kept as protobuf.
//
// A file may hold secrets, in a pod's environment for example. No error quotes its
// content, and so none passes on the message of a parser.
package file

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsoniter "github.com/json-iterator/go"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Dump is the nodes and pods of a file. It does not change once it has been read.
type Dump struct {
	nodes, pods collection
	// labelSets lets the pods of a workload share one map.
	labelSets map[string]labels.Set
	owners    map[ownerKey]*owner
}

// collection is the objects of one kind.
type collection struct {
	kind   string
	byName map[types.NamespacedName]*object
	// sorted is in the order in which the API server lists.
	sorted []*object
}

// object is a Node or a Pod, with what a selector can ask of a Pod. Nodes are only ever listed whole.
type object struct {
	types.NamespacedName
	labels      labels.Set
	node        string
	phase       corev1.PodPhase
	hostNetwork bool
	protobuf    []byte
}

func newDump() *Dump {
	return &Dump{
		nodes:     collection{kind: "Node", byName: map[types.NamespacedName]*object{}},
		pods:      collection{kind: "Pod", byName: map[types.NamespacedName]*object{}},
		labelSets: map[string]labels.Set{},
		owners:    map[ownerKey]*owner{},
	}
}

// Nodes is how many nodes the file holds.
func (s *Dump) Nodes() int { return len(s.nodes.sorted) }

// Pods is how many pods the file holds.
func (s *Dump) Pods() int { return len(s.pods.sorted) }

// PodsOnUnknownNodes counts the pods whose node is not in the file.
func (s *Dump) PodsOnUnknownNodes() (count int) {
	for _, pod := range s.pods.sorted {
		if pod.node != "" && s.nodes.byName[types.NamespacedName{Name: pod.node}] == nil {
			count++
		}
	}
	return count
}

// add takes one object as JSON, and passes over the kinds that no check asks for.
func (s *Dump) add(kind string, text []byte) error {
	// Calico and Longhorn have a kind called Node too.
	switch apiVersion := jsoniter.Get(text, "apiVersion").ToString(); {
	case apiVersion == "apps/v1":
		s.addOwner(kind, text)
	case apiVersion != "v1" && apiVersion != "":
	case kind == s.nodes.kind:
		return s.addNode(text)
	case kind == s.pods.kind:
		return s.addPod(text)
	}
	return nil
}

func (s *Dump) addNode(text []byte) error {
	var node corev1.Node
	if err := kjson.Unmarshal(text, &node); err != nil {
		return malformed(s.nodes.kind, err)
	}
	node.Namespace = ""
	return s.nodes.add(&object{}, &node.ObjectMeta, node.Marshal)
}

func (s *Dump) addPod(text []byte) error {
	var pod corev1.Pod
	if err := kjson.Unmarshal(text, &pod); err != nil {
		return malformed(s.pods.kind, err)
	}
	pod.Namespace = cmp.Or(pod.Namespace, metav1.NamespaceDefault)
	pod.ManagedFields = nil
	stored := &object{labels: s.share(pod.Labels), node: pod.Spec.NodeName, phase: pod.Status.Phase, hostNetwork: pod.Spec.HostNetwork}
	if err := s.pods.add(stored, &pod.ObjectMeta, pod.Marshal); err != nil {
		return err
	}
	s.noteOwnerOf(&pod, stored)
	return nil
}

func (s *Dump) share(set labels.Set) labels.Set {
	text := set.String()
	if !maps.Equal(s.labelSets[text], set) {
		s.labelSets[text] = set
	}
	return s.labelSets[text]
}

func malformed(kind string, err error) error {
	if wrongType, known := errors.AsType[*json.UnmarshalTypeError](err); known && wrongType.Field != "" {
		return fmt.Errorf("a %s has the wrong type of value in %s", kind, wrongType.Field)
	}
	return fmt.Errorf("a %s has a value that Kubernetes would not accept", kind)
}

// add completes stored from the object that meta and marshal belong to.
func (c *collection) add(stored *object, meta *metav1.ObjectMeta, marshal func() ([]byte, error)) (err error) {
	if meta.Name == "" {
		return fmt.Errorf("a %s has no name", c.kind)
	}
	stored.NamespacedName = types.NamespacedName{Namespace: meta.Namespace, Name: meta.Name}
	// The checks tell objects apart by UID, which a file that was tidied for git may lack.
	meta.UID = cmp.Or(meta.UID, types.UID(stored.String()))
	if stored.protobuf, err = marshal(); err != nil {
		return malformed(c.kind, err)
	}
	if earlier := c.byName[stored.NamespacedName]; earlier != nil && !bytes.Equal(earlier.protobuf, stored.protobuf) {
		return fmt.Errorf("the %s %q is there twice, in different states", c.kind, meta.Name)
	}
	c.byName[stored.NamespacedName] = stored
	return nil
}

func (c *collection) sort() {
	c.sorted = slices.SortedFunc(maps.Values(c.byName), func(a, b *object) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}
