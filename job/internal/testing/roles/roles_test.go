package roles

import (
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
)

func TestRulesAllowExactlyThePermissions(t *testing.T) {
	t.Parallel()
	type grant struct {
		Verb                  cluster.Verb
		Group, Resource, Name string
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		var permissions cluster.Permissions
		want := map[grant]bool{}
		for range random.IntN(30) {
			resource := cluster.Resource{Group: pick("", "apps"), Plural: pick("pods", "nodes")}
			on := resource.Named("", pick("", "a", "b")).Sub(pick("", "status"))
			verb := cluster.Verb(pick("get", "list", "patch"))
			permissions = permissions.And(on.Allow(verb))
			want[grant{verb, on.Group, path.Join(on.Plural, on.Subresource), on.Name}] = true
		}

		got := map[grant]bool{}
		for _, r := range rulesFor(permissions) {
			names := r.ResourceNames
			if len(names) == 0 {
				names = []string{""}
			}
			for _, verb := range r.Verbs {
				for _, resource := range r.Resources {
					for _, name := range names {
						got[grant{verb, strings.Join(r.APIGroups, ","), resource, name}] = true
					}
				}
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("-declared +allowed:\n%s", diff)
		}
	}
}

func TestANeedInOneNamespaceIsNotGrantedInAll(t *testing.T) {
	t.Parallel()
	generate := func(needs cluster.Permissions) (map[string][]byte, error) {
		return Files(func(config.Settings) []check.Definition { return []check.Definition{{Name: "example", Needs: needs}} }, config.Settings{})
	}
	need := cluster.Leases.In("kube-system").Allow(cluster.VerbList)
	files, err := generate(need)
	if err != nil {
		t.Fatal(err)
	}
	var granting []string
	for document := range strings.SplitSeq(string(files[base+"optional/example.yaml"]), "---\n") {
		if strings.Contains(document, "leases") {
			granting = append(granting, document)
		}
	}
	if len(granting) != 1 || !strings.Contains(granting[0], "kind: Role\n") || !strings.Contains(granting[0], "namespace: kube-system\n") {
		t.Errorf("got %q, want one Role in kube-system", granting)
	}

	_, err = generate(cluster.Permissions{}.ToFix(need))
	const want = "example needs to list leases.coordination.k8s.io in namespace kube-system"
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error that says %q", err, want)
	}
}
