package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/report"
)

const (
	// reportTime is what a run has on top of its TIMEOUT.
	reportTime      = 10 * time.Second
	maxWorstPeakMiB = 128
)

func (b *bench) worst(ctx context.Context) error {
	shipped, err := shippedVariables()
	if err != nil {
		return err
	}
	timeout, timeoutErr := time.ParseDuration(shipped["NODEMEND_TIMEOUT"])
	summaryBytes, bytesErr := strconv.Atoi(shipped["NODEMEND_SUMMARY_BYTES"])
	if err := errors.Join(timeoutErr, bytesErr); err != nil {
		return fmt.Errorf("the shipped settings: %w", err)
	}
	checks := shipped["NODEMEND_CHECKS"]
	flags := []string{"--checks", checks, "--timeout", timeout.String(), "--summary-bytes", strconv.Itoa(summaryBytes)}
	if err := b.revisePolicy(); err != nil {
		return err
	}
	b.renumbered = true
	if err := b.renumber(ctx, otherNetwork); err != nil {
		return err
	}
	heading("The worst run of %s: all %d nodes renumbered and drifted", checks, b.nodes)
	columns("run", "wall s", "in time", "CPU s", "peak MiB", fmt.Sprintf("at most %d", maxWorstPeakMiB), "summary bytes", "found", "fixed", "deferred", "manual", "omitted")
	// Each node has drifted, and has an annotation with its old address.
	open := 2*b.nodes + b.pods()
	for _, name := range []string{"first", "second"} {
		r, err := b.nodemend(ctx, b.cluster.Kubeconfig, flags...)
		if err != nil {
			return err
		}
		c := r.Counts
		switch {
		case len(r.line) > summaryBytes:
			return r.wrong(fmt.Sprintf("at most %d bytes, not %d", summaryBytes, len(r.line)))
		case c.Found != open, c.Fixed+c.Deferred+c.Manual != open, len(r.Findings)+r.Omitted != open,
			r.Checks[report.CheckPodIP].Found+r.Checks[report.CheckNodeAddress].Found+r.Checks[report.CheckNodeMetadata].Found != open:
			return r.wrong(fmt.Sprintf("%d findings in every count", open))
		}
		row("%s | %.2f | %s | %.2f | %.0f | %s | %d | %d | %d | %d | %d | %d", name, r.wall.Seconds(), yesNo(r.wall <= timeout+reportTime),
			r.cpu.Seconds(), r.peakMiB(), yesNo(r.peakMiB() <= maxWorstPeakMiB), len(r.line), c.Found, c.Fixed, c.Deferred, c.Manual, r.Omitted)
		open -= c.Fixed
	}
	return nil
}

func (b *bench) renumber(ctx context.Context, network int) error {
	return b.eachNode(ctx, func(ctx context.Context, i int) error {
		list, err := json.Marshal(addresses(network, i))
		if err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"status":{"addresses":%s}}`, list)
		_, err = b.cluster.Admin.CoreV1().Nodes().Patch(ctx, nodeName(i), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "kubelet"}, "status")
		return err
	})
}

// undoRenumbering puts back the addresses and the evicted pods, and drops the ledger that remembers the incident.
func (b *bench) undoRenumbering(ctx context.Context) error {
	if err := b.renumber(ctx, homeNetwork); err != nil {
		return err
	}
	for _, agent := range agents {
		if err := b.replaceEvicted(ctx, agent); err != nil {
			return err
		}
	}
	// The Lease goes too, or its counts would tell the next run that moves were lost.
	err := errors.Join(
		b.cluster.Admin.CoreV1().ConfigMaps(lab.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}),
		b.cluster.Admin.CoordinationV1().Leases(lab.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	b.renumbered = err != nil
	return err
}

func (b *bench) replaceEvicted(ctx context.Context, agent string) error {
	owner, err := b.cluster.Admin.AppsV1().DaemonSets(metav1.NamespaceDefault).Get(ctx, agent, metav1.GetOptions{})
	if err != nil {
		return err
	}
	pods, err := b.cluster.Pods(ctx, lab.DaemonSet(agent).Selector())
	if err != nil {
		return err
	}
	evicted := map[string]bool{}
	for i := range pods {
		evicted[pods[i].Name] = pods[i].DeletionTimestamp != nil
	}
	return b.eachNode(ctx, func(ctx context.Context, i int) error {
		name := podName(agent, i)
		if !evicted[name] {
			return nil
		}
		if err := b.cluster.Admin.CoreV1().Pods(owner.Namespace).Delete(ctx, name, *metav1.NewDeleteOptions(0)); err != nil {
			return err
		}
		return b.startPod(ctx, owner, i)
	})
}
