//go:build e2e

package install_test

import (
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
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

func (o order) inOrder(first, second string) bool {
	return o.has(first) && slices.Index(o, first) < slices.Index(o, second)
}

func (o order) without(name string) order {
	return slices.DeleteFunc(slices.Clone(o), func(each string) bool { return each == name })
}

// withBefore moves first, or adds it, to just before second.
func (o order) withBefore(first, second string) order {
	rest := o.without(first)
	return slices.Insert(rest, slices.Index(rest, second), first)
}

var (
	writingChecks = order{"namespace-policy", "tenant-network", "netbird-routes"}
	// released are the components of 0d38d1d.
	released = append(order{"calico", "cluster-dns", "delete-pods", "no-host-network", "only-node-metadata", "only-pod-ip", "read-only"}, writingChecks...)
)

// wasRight tells whether 0d38d1d built a right install from the order.
func (o order) wasRight() bool {
	for _, name := range o {
		if !released.has(name) {
			return false
		}
	}
	for _, check := range writingChecks {
		if o.inOrder("read-only", check) || o.inOrder(check, "only-pod-ip") || o.inOrder(check, "only-node-metadata") {
			return false
		}
	}
	failed := o.inOrder("read-only", "delete-pods") && !o.inOrder("only-node-metadata", "delete-pods")
	empty := o.has("only-pod-ip") && o.has("only-node-metadata")
	return !failed && !empty
}

// checks are those that the components ask for, in whatever order.
func (o order) checks() string {
	on := map[string]bool{
		"pod-ip":        !o.has("only-node-metadata"),
		"node-metadata": !o.has("only-pod-ip"),
		"node-address":  o.has("node-address") || !o.has("only-node-metadata") && !o.has("no-node-address"),
	}
	for _, check := range writingChecks {
		on[check] = o.has(check)
	}
	maps.DeleteFunc(on, func(_ string, isOn bool) bool { return !isOn })
	return order(slices.Sorted(maps.Keys(on))).String()
}

// kustomizeOn builds components on a shipped folder. It returns the install, or else the error.
func kustomizeOn(t *testing.T, shippedFolder string, components order) (install manifests, refusal string) {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, "kustomize", "build", kustomizationOn(t, shippedFolder, components))
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", err.Error() + ": " + stderr.String()
	}
	return manifests(stdout), ""
}

var (
	adviceToMove = regexp.MustCompile(`nodemend components: list (\S+) before ([a-z-]+)`)
	adviceToDrop = regexp.MustCompile(`nodemend components: list only one of \S+ and ([a-z-]+)`)
)

// buildAsAdvised does what each refusal says, until the order builds.
func buildAsAdvised(t *testing.T, o order) (order, manifests) {
	t.Helper()
	// Each piece of advice settles one pair.
	for range 1 + len(o)*len(o) {
		install, refusal := kustomizeOn(t, "base", o)
		move, drop := adviceToMove.FindStringSubmatch(refusal), adviceToDrop.FindStringSubmatch(refusal)
		switch {
		case refusal == "":
			return o, install
		case o.wasRight():
			t.Fatalf("%s gave a right install with the last release, and fails: %s", o, refusal)
		case move != nil:
			o = o.withBefore(move[1], move[2])
		case drop != nil:
			o = o.without(drop[1])
		default:
			t.Fatalf("%s fails without advice: %s", o, refusal)
		}
	}
	t.Fatalf("the advice goes in circles, through %s", o)
	return nil, ""
}

// meaning returns the objects with their variables and CHECKS sorted, since neither order means anything.
// It fails unless they have the checks and the rights that the components ask for.
func meaning(t *testing.T, o order, install manifests) map[string]runtime.Object {
	t.Helper()
	objects := install.objects(t)
	for _, name := range cronJobs {
		env := objects["CronJob/"+name].(*batchv1.CronJob).Spec.JobTemplate.Spec.Template.Spec.Containers[0].Env
		slices.SortFunc(env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		checks := &env[slices.IndexFunc(env, func(v corev1.EnvVar) bool { return v.Name == "NODEMEND_CHECKS" })]
		checks.Value = sortedChecks(checks.Value)
		if checks.Value != o.checks() {
			t.Errorf("%s: %s runs %s, want %s", o, name, checks.Value, o.checks())
		}
	}
	for each := range install.permissions(t) {
		if o.has("read-only") && each.verb != "get" && each.verb != "list" {
			t.Errorf("%s may %s", o, each)
		}
	}
	return objects
}

// expectOneInstall takes orders of the same components.
func expectOneInstall(t *testing.T, orders ...order) {
	t.Run(orders[0].String(), func(t *testing.T) {
		t.Parallel()
		// Advice may add or drop a component, so the installs are kept by the components that they have.
		installs := map[string]map[string]runtime.Object{}
		for _, asked := range orders {
			built, install := buildAsAdvised(t, asked)
			got := meaning(t, built, install)
			set := order(slices.Sorted(slices.Values(built))).String()
			if earlier := installs[set]; earlier != nil && !cmp.Equal(earlier, got) {
				t.Errorf("%s differs from another order (-other +this):\n%s", built, cmp.Diff(earlier, got))
			}
			installs[set] = got
		}
	})
}

func TestAnyOrderOfComponentsGivesOneInstallOrAdvice(t *testing.T) {
	folders, err := os.ReadDir(deploy + "/kustomize/components")
	must(t, err)
	var all order
	for _, folder := range folders {
		all = append(all, folder.Name())
	}
	for i, one := range all {
		for _, other := range all[:i] {
			expectOneInstall(t, order{one, other}, order{other, one})
		}
	}

	// In these, a third component changes what a pair does.
	for _, pair := range []order{{"read-only", "delete-pods"}, {"tenant-network", "no-node-address"}, {"read-only", "brake-pods"}} {
		const first = "only-node-metadata"
		expectOneInstall(t, order{first, pair[0], pair[1]}, order{first, pair[1], pair[0]})
	}

	random := rand.New(rand.NewPCG(1, 2))
	shuffled := func(o order) order {
		o = slices.Clone(o)
		random.Shuffle(len(o), func(i, j int) { o[i], o[j] = o[j], o[i] })
		return o
	}
	for length := 3; length <= 8; length++ {
		some := shuffled(all)[:length]
		expectOneInstall(t, some, shuffled(some), shuffled(some))
	}
}

func TestAComponentOnAnOverlayFollowsThatOverlaysComponent(t *testing.T) {
	const want = "list tenant-network before read-only"
	if _, refusal := kustomizeOn(t, "overlays/read-only", order{"tenant-network"}); !strings.Contains(refusal, want) {
		t.Errorf("got %q, want a refusal that says %q", refusal, want)
	}
}
