//go:build e2e

package install_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// order is a list of components.
type order []string

func (o order) String() string { return strings.Join(o, ",") }

func (o order) has(name string) bool { return slices.Contains(o, name) }

// checks are those that the components ask for, in whatever order.
func (o order) checks() map[string]bool {
	return map[string]bool{
		"pod-ip":           !o.has("only-node-metadata"),
		"node-metadata":    !o.has("only-pod-ip"),
		"node-address":     o.has("node-address") || !o.has("only-node-metadata") && !o.has("no-node-address"),
		"namespace-policy": o.has("namespace-policy"),
		"tenant-network":   o.has("tenant-network"),
		"netbird-routes":   o.has("netbird-routes"),
	}
}

// build returns the objects with their variables and CHECKS sorted, since neither order means anything.
// It fails unless they have the checks and the rights that the components ask for.
func (o order) build(t *testing.T, shippedFolder string, components order) map[string]runtime.Object {
	t.Helper()
	install := manifests(output(t, "kustomize", "build", kustomizationOn(t, shippedFolder, components)))
	objects := install.objects(t)
	for _, name := range cronJobs {
		env := objects["CronJob/"+name].(*batchv1.CronJob).Spec.JobTemplate.Spec.Template.Spec.Containers[0].Env
		slices.SortFunc(env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		checks := &env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == "NODEMEND_CHECKS" })]
		checks.Value = sortedChecks(checks.Value)
		for check, want := range o.checks() {
			if slices.Contains(strings.Split(checks.Value, ","), check) != want {
				t.Errorf("%s: %s runs %s; want %s: %t", components, name, checks.Value, check, want)
			}
		}
	}
	o.expectRights(t, objects, install.permissions(t))
	return objects
}

func (o order) expectRights(t *testing.T, objects map[string]runtime.Object, granted map[permission]bool) {
	t.Helper()
	roles := o.checks()
	roles["node-address"] = o.has("node-address")
	roles["pod-gate"] = o.has("calico")
	roles["events"] = !o.has("read-only")
	for name, want := range roles {
		for _, kind := range []string{"ClusterRole", "ClusterRoleBinding"} {
			if installed := objects[kind+"/nodemend-"+name] != nil; installed != want {
				t.Errorf("%s nodemend-%s is installed: %t", kind, name, installed)
			}
		}
	}
	for each := range granted {
		if o.has("read-only") && each.verb != "get" && each.verb != "list" {
			t.Errorf("a read-only install may %s", each)
		}
	}
	removesPods := roles["pod-ip"] && !o.has("read-only")
	for each, want := range map[permission]bool{
		{verb: "create", resource: "pods/eviction"}: removesPods && !o.has("delete-pods"),
		{verb: "delete", resource: "pods"}:          removesPods && o.has("delete-pods"),
	} {
		if granted[each] != want {
			t.Errorf("may %s: %t", each, granted[each])
		}
	}
}

func (o order) expectSameInReverse(t *testing.T) {
	t.Run(o.String(), func(t *testing.T) {
		t.Parallel()
		reversed := slices.Clone(o)
		slices.Reverse(reversed)
		if diff := cmp.Diff(o.build(t, "base", o), o.build(t, "base", reversed)); diff != "" {
			t.Errorf("-this order +reversed:\n%s", diff)
		}
	})
}

func TestComponentsWorkInAnyOrder(t *testing.T) {
	folders, err := os.ReadDir(deploy + "/kustomize/components")
	must(t, err)
	var all order
	for _, folder := range folders {
		all = append(all, folder.Name())
	}
	for i, one := range all {
		for _, other := range all[:i] {
			order{one, other}.expectSameInReverse(t)
		}
	}

	// A third component may change what a pair does.
	random := rand.New(rand.NewPCG(1, 2))
	for length := 3; length <= len(all); length++ {
		random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		slices.Clone(all[:length]).expectSameInReverse(t)
	}
}

func TestComponentsWorkOnAnOverlay(t *testing.T) {
	o := order{"tenant-network", "delete-pods", "read-only"}
	if diff := cmp.Diff(o.build(t, "base", o), o.build(t, "overlays/read-only", o[:2])); diff != "" {
		t.Errorf("-on the base +on the overlay:\n%s", diff)
	}
}
