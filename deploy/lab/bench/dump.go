package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The text that kubectl prints around the items of a List.
const (
	itemIndent = "        "
	listStart  = "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n" + itemIndent
	listEnd    = "\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
)

// writeDump writes what kubectl get nodes,pods -A -o json --show-managed-fields would print if the last node had moved.
// kubectl needs minutes and gigabytes for a large cluster, so each item is a copy of the first node's, under its own names.
func (b *bench) writeDump(ctx context.Context, path string) (size int, err error) {
	originals, err := b.firstNodeAndPods(ctx)
	if err != nil {
		return 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	out := bufio.NewWriterSize(file, 1<<20)
	write := func(text string) {
		_, _ = out.WriteString(text) // Flush returns the error
		size += len(text)
	}

	before := listStart
	for _, original := range originals {
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(original)
		if err != nil {
			return 0, err
		}
		template, err := json.MarshalIndent(fields, itemIndent, "    ")
		if err != nil {
			return 0, err
		}
		for i := range b.nodes {
			write(before)
			write(b.copyFor(i, original, string(template)))
			before = ",\n" + itemIndent
		}
	}
	write(listEnd)
	return size, out.Flush()
}

func (b *bench) firstNodeAndPods(ctx context.Context) ([]metav1.Object, error) {
	node, err := b.cluster.Node(ctx, nodeName(0))
	if err != nil {
		return nil, err
	}
	node.APIVersion, node.Kind = "v1", "Node"
	objects := []metav1.Object{node}
	for _, agent := range agents {
		pod, err := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Get(ctx, podName(agent, 0), metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		pod.APIVersion, pod.Kind = "v1", "Pod"
		objects = append(objects, pod)
	}
	return objects, nil
}

// copyFor turns the text of an object of the first node into that of node i.
func (b *bench) copyFor(i int, original metav1.Object, text string) string {
	network := homeNetwork
	if _, isNode := original.(*corev1.Node); isNode && i == b.nodes-1 {
		network = otherNetwork
	}
	uid := string(original.GetUID())
	changes := [][2]string{
		{uid, fmt.Sprintf("%s%05d", uid[:len(uid)-5], i)},
		{nodeName(0), nodeName(i)},
		{rack(0), rack(i)},
		{address(homeNetwork, 0), address(network, i)},
		{digest("system", 0)[:36], digest("system", i)[:36]},
		{digest("instance", 0)[:17], digest("instance", i)[:17]},
	}
	for _, agent := range agents {
		changes = append(changes, [2]string{podName(agent, 0), podName(agent, i)})
	}
	for _, change := range changes {
		text = strings.ReplaceAll(text, change[0], change[1])
	}
	return text
}
