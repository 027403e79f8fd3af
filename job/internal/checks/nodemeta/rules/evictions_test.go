package rules

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
)

func TestWhichTolerationsKeepAPod(t *testing.T) {
	t.Parallel()
	type tolerations = []corev1.Toleration
	taints := []corev1.Taint{{Key: "tier", Value: "5", Effect: corev1.TaintEffectNoExecute}}
	always := corev1.Toleration{Operator: corev1.TolerationOpExists}
	briefly := corev1.Toleration{Key: "tier", Value: "5", Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(60))}
	for name, c := range map[string]struct {
		tolerations      tolerations
		evicted, delayed bool
	}{
		"none":                 {evicted: true},
		"everything":           {tolerations: tolerations{always}},
		"the value":            {tolerations: tolerations{{Key: "tier", Value: "5"}}},
		"another value":        {tolerations: tolerations{{Key: "tier", Value: "4"}}, evicted: true},
		"another effect":       {tolerations: tolerations{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}, evicted: true},
		"a comparison":         {tolerations: tolerations{{Key: "tier", Operator: corev1.TolerationOpGt, Value: "4"}}},
		"a comparison of text": {tolerations: tolerations{{Key: "tier", Operator: corev1.TolerationOpGt, Value: "x"}}, evicted: true},
		"for a while":          {tolerations: tolerations{briefly}, evicted: true, delayed: true},
		"for a while, first":   {tolerations: tolerations{briefly, always}, evicted: true, delayed: true},
		"for a while, second":  {tolerations: tolerations{always, briefly}},
	} {
		evicting, delayed := evictingTaints(taints, c.tolerations)
		if (len(evicting) > 0) != c.evicted || delayed != c.delayed {
			t.Errorf("%s: evicted by %v, delayed %t", name, evicting, delayed)
		}
	}
}

func TestTheLargestWorkloadsAreNamedAndTheRestCounted(t *testing.T) {
	t.Parallel()
	var evicted evictedPods
	for i, name := range []string{"a", "b", "c", "d", "d"} {
		pod := &cluster.Pod{Namespace: "net", Owner: cluster.Owner{Kind: "DaemonSet", Name: name, UID: "uid"}}
		evicted.add(pod, []corev1.Taint{{Key: fmt.Sprint("t", i), Effect: corev1.TaintEffectNoExecute}}, false)
	}
	got := evicted.nameTaints() + ": " + evicted.nameWorkloads(2)
	const want = "the taints t0:NoExecute, t1:NoExecute, t2:NoExecute and 2 more: DaemonSet net/d (2 pods), DaemonSet net/a (1 pod) and 2 more"
	if got != want {
		t.Errorf("got %q", got)
	}
}
