package nodemeta

import (
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// Two policies take turns to set and to exclude keys, and some patches lose their answer.
func TestRetiringEveryPolicyGivesTheNodeBackAsItWas(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		l := ledger.Empty("test")
		now := time.Unix(0, 0)
		original := randomValues(random)
		live := original
		run := func(policies ...policy.Policy) {
			now = now.Add(2 * time.Hour)
			for _, fix := range planned(t, l, &policy.Set{Policies: policies}, cluster.NodeList{nodeWith(live)}, now).Fixes {
				if err := fix.Step.Prepare(); err != nil {
					t.Fatal(err)
				}
				live = applyEdits(live, fix.Step.(*patchStep).edits)
				fix.Step.Finish(pick(random, check.WriteResult(nil), check.Result{MayHaveApplied: true}))
			}
		}
		for range 8 {
			values := randomValues(random)
			delete(values, nodekey.Cordon)
			rule := &policy.Rule{
				Policy: pick(random, "p", "q"), Nodes: glob.List{"*"}, Values: policy.NewValues(values),
				Exclusive: pick(random, nil, glob.List{"a"}, glob.List{"*"}),
			}
			run(policy.Policy{Name: rule.Policy, Rules: []*policy.Rule{rule}})
		}
		run(policy.Policy{Name: "p"}, policy.Policy{Name: "q"})
		if !maps.Equal(live, original) {
			t.Fatalf("seed %d: got %v, want %v", seed, live, original)
		}
	}
}
