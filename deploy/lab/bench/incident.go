package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/report"
)

const (
	podsPerNode    = 10
	maxIncidentMiB = 128
	holderName     = "holder"
)

// incident fills the nodes with pods, moves one node, and leaves one pod with its old address.
func (b *bench) incident(ctx context.Context) (err error) {
	pods := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault)
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}
	b.atBaseline = false
	b.renumbered = true
	defer func() {
		err = errors.Join(err, b.eachNode(ctx, b.emptyNode), b.annotateAddress(ctx, 0, homeNetwork))
	}()
	if err := b.eachNode(ctx, b.fillNode); err != nil {
		return err
	}
	if _, err := pods.Create(ctx, smallPod(holderName, b.nodes-1, address(homeNetwork, 0)), metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := b.moveAndMendNode(ctx, 0); err != nil {
		return err
	}

	heading("One incident: %d nodes, %d pods", b.nodes, b.nodes*podsPerNode)
	columns("run", "wall s", "peak MiB", fmt.Sprintf("under %d MiB", maxIncidentMiB), "requests")
	for _, name := range []string{"opening", "later"} {
		if err := b.incidentRun(ctx, name, report.StatusAttention); err != nil {
			return err
		}
	}
	if err := pods.Delete(ctx, holderName, now); err != nil {
		return err
	}
	if err := b.incidentRun(ctx, "closing", report.StatusClean); err != nil {
		return err
	}
	return b.incidentRun(ctx, "quiet", report.StatusClean)
}

// fillNode takes one request for each pod, since they stay Pending.
func (b *bench) fillNode(ctx context.Context, node int) error {
	for i := len(agents); i < podsPerNode; i++ {
		pod := smallPod(fillerName(i, node), node, "api.acme.example")
		if _, err := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// emptyNode deletes one by one, since a request for all of them would time out.
func (b *bench) emptyNode(ctx context.Context, node int) error {
	for i := len(agents); i < podsPerNode; i++ {
		err := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Delete(ctx, fillerName(i, node), *metav1.NewDeleteOptions(0))
		if err != nil {
			return err
		}
	}
	return nil
}

func fillerName(i, node int) string { return podName(fmt.Sprint("filler-", i), node) }

func smallPod(name string, node int, server string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PodSpec{NodeName: nodeName(node), Containers: []corev1.Container{
			{Name: "app", Image: "images.acme.example/app:v1", Env: []corev1.EnvVar{{Name: "SERVER", Value: server}}},
		}},
	}
}

// moveAndMendNode leaves nothing of the old address on the node: its annotation follows, and its agents go.
func (b *bench) moveAndMendNode(ctx context.Context, node int) error {
	for _, agent := range agents {
		err := b.cluster.Admin.CoreV1().Pods(metav1.NamespaceDefault).Delete(ctx, podName(agent, node), metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))})
		if err != nil {
			return err
		}
	}
	if err := b.annotateAddress(ctx, node, otherNetwork); err != nil {
		return err
	}
	return b.cluster.EditNodeStatus(ctx, nodeName(node), func(status *corev1.NodeStatus) { status.Addresses = addresses(otherNetwork, node) })
}

func (b *bench) annotateAddress(ctx context.Context, node, network int) error {
	return b.cluster.EditNode(ctx, nodeName(node), func(n *corev1.Node) {
		n.Annotations["projectcalico.org/IPv4Address"] = address(network, node) + "/16"
	})
}

// incidentRun times the run through the proxy that counts its requests, since none of them can be repeated.
func (b *bench) incidentRun(ctx context.Context, name string, want report.Status) error {
	var r result
	requests, err := b.record(ctx, func(ctx context.Context, kubeconfig string) (_ cost, err error) {
		r.cost, r.line, err = b.measure(ctx, b.binary, "--kubeconfig", kubeconfig, "--policy", b.path(policyFile))
		return r.cost, err
	})
	if err != nil {
		return err
	}
	if err := json.Unmarshal(r.line, &r.Summary); err != nil {
		return fmt.Errorf("the summary: %w", err)
	}
	if r.Status != want {
		return r.wrong(string(want))
	}
	row("%s | %.2f | %.0f | %s | %d", name, r.wall.Seconds(), r.peakMiB(), yesNo(r.peakMiB() < maxIncidentMiB), len(requests))
	return nil
}
