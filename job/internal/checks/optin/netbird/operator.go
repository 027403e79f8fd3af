package netbird

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

const (
	operatorLease = "operator.netbird.io"
	operatorFlag  = "gateway-api-enabled"
)

// detectOperator returns a verdict if NetBird's operator writes the same objects, or might.
func detectOperator(ctx context.Context, client *cluster.Client) *check.Verdict {
	var leases []*coordinationv1.Lease
	err := cluster.List(ctx, client, cluster.Leases.In(""), cluster.Filter{Fields: "metadata.name=" + operatorLease},
		func(lease *coordinationv1.Lease) { leases = append(leases, lease) })
	for _, lease := range leases {
		if err == nil {
			err = inspectOperator(ctx, client, lease)
		}
	}
	if err == nil {
		return nil
	}
	verdict := check.Manual(report.ReasonOtherController, "run NetBird's operator without --"+operatorFlag+" where nodemend can see its Lease and pods, or turn netbird-routes off")
	verdict.Detail = err.Error()
	return &verdict
}

// inspectOperator looks at the pods, since the Lease is held with or without the flag, and a stale one may be a restart.
func inspectOperator(ctx context.Context, client *cluster.Client, lease *coordinationv1.Lease) error {
	holder, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	holderFound := false
	podWithFlag := ""
	err := cluster.List(ctx, client, cluster.Pods.In(lease.Namespace), cluster.Filter{}, func(pod *corev1.Pod) {
		if cluster.ProjectPod(pod).Finished {
			return
		}
		holderFound = holderFound || pod.Name == holder
		for _, container := range pod.Spec.Containers {
			// A shell's command holds several words in one argument.
			if slices.ContainsFunc(strings.Fields(strings.Join(slices.Concat(container.Command, container.Args), " ")), turnsFlagOn) {
				podWithFlag = pod.Name
			}
		}
	})
	duration := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 15)) * time.Second
	fresh := holder != "" && lease.Spec.RenewTime != nil && client.Now().Sub(lease.Spec.RenewTime.Time) < duration
	switch {
	case err != nil:
		return err
	case podWithFlag != "":
		return fmt.Errorf("the operator's pod %s/%s has --%s", lease.Namespace, podWithFlag, operatorFlag)
	case fresh && !holderFound:
		return fmt.Errorf("the operator's Lease is held by %s, which is no pod in %s", holder, lease.Namespace)
	}
	return nil
}

// turnsFlagOn takes a value that it cannot read, such as $(VARIABLE), for true.
func turnsFlagOn(argument string) bool {
	flag, value, _ := strings.Cut(argument, "=")
	on, err := strconv.ParseBool(value)
	return (flag == "--"+operatorFlag || flag == "-"+operatorFlag) && (on || err != nil)
}
