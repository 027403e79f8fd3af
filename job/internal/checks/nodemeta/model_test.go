package nodemeta

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/glob"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// planned plans over nodes that a test supplies, with a real ledger in memory.
func planned(t *testing.T, l *ledger.Ledger, policies *policy.Set, nodes cluster.NodeList, now time.Time) check.Plan {
	t.Helper()
	var options Options
	if err := options.Brake.Set("off"); err != nil {
		t.Fatal(err)
	}
	l.UseNodes(func(name string) bool { return nodes.Find(name) != nil })
	return plannedAt(t, ledger.Clock{Now: now, Previous: now}, check.Handle{Policy: policies, Ledger: l}, options, memory.Request{}, nodes)
}

// plannedAt records and plans, and makes sure that planning again gives the same findings and fixes.
func plannedAt(t *testing.T, clock ledger.Clock, handle check.Handle, options Options, request memory.Request, nodes cluster.NodeList) check.Plan {
	t.Helper()
	handle.Scope = check.NewScope(nil, check.NodeFilter{})
	handle.Stamps = ledger.Stamps{}
	handle.RecentFixes = check.OpenRecentFixes(handle.Ledger, clock.Now)
	handle.Clock = clock
	c := newCheck(handle, options, request)
	c.now, c.nodes = clock.Now, nodes
	if err := c.memory.Observe(nodes, c.now, nil); err != nil {
		t.Fatal(err)
	}
	c.brake.Observe(t.Context(), nodes, c.now)
	c.Record()
	first := c.Plan()
	if second := c.Plan(); !reflect.DeepEqual(first, second) {
		t.Fatalf("the plan was\n%+v\nand then\n%+v", first, second)
	}
	return first
}

// reference is the model: what people set, with the policy's keys laid over it.
type reference struct {
	// byHand is what would be on the node if there had never been a policy.
	byHand nodekey.Values
	// written are the policy's values that lie over byHand.
	written nodekey.Values
	// unrestored is what earlier Nodes had by hand when a run last saw them.
	unrestored nodekey.Values
}

func (r *reference) expected() nodekey.Values {
	all := maps.Clone(r.byHand)
	maps.Copy(all, r.written)
	return all
}

// run is what a run should make of the node.
func (r *reference) run(live, declared nodekey.Values) {
	for key, value := range r.unrestored {
		if _, present := live[key]; !present {
			r.byHand[key] = value
		}
	}
	for key, value := range r.written {
		if _, stillDeclared := declared[key]; stillDeclared {
			continue // an edit by hand is drift, and what lay underneath stays
		}
		if current, present := live[key]; !present {
			delete(r.byHand, key)
		} else if current != value {
			r.byHand[key] = current
		}
		delete(r.written, key)
	}
	for key, value := range declared {
		_, owned := r.written[key]
		if byHand, present := r.byHand[key]; owned || !present || byHand != value {
			r.written[key] = value
		}
	}
	r.unrestored = nil
}

func TestRandomHistoriesMatchTheModel(t *testing.T) {
	t.Parallel()
	keys := []nodekey.Key{nodekey.Label("a"), nodekey.Label("b"), nodekey.Taint("a", "NoSchedule")}
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 1))
		l := ledger.Empty("test")
		now := time.Unix(0, 0)
		live := nodekey.Values{}
		declared := nodekey.Values{}
		uid := 0
		model := reference{byHand: nodekey.Values{}, written: nodekey.Values{}}
		var recorded nodekey.Values // byHand as of the last run
		var steps []string

		// run reports whether it patched. A patch can land and lose its answer.
		run := func(result check.Result) bool {
			node := nodeWith(live)
			node.UID = types.UID(fmt.Sprint(uid))
			node.SystemUUID = "machine"
			rule := &policy.Rule{Policy: "p", Nodes: glob.List{"*"}, Values: policy.NewValues(maps.Clone(declared))}
			fixes := planned(t, l, policyOf([]*policy.Rule{rule}), cluster.NodeList{node}, now).Fixes
			for _, fix := range fixes {
				if err := fix.Step.Prepare(); err != nil {
					t.Fatal(err)
				}
				live = applyEdits(live, fix.Step.(*patchStep).edits)
				fix.Step.Finish(result)
			}
			return len(fixes) > 0
		}

		for step := range 40 {
			// People and the policy use different values, so that each value has one author.
			switch key, value := pick(random, keys...), fmt.Sprint(random.IntN(2)); random.IntN(8) {
			case 0, 1:
				steps = append(steps, fmt.Sprintf("set %s=hand%s", key, value))
				live[key] = "hand" + value
				if _, owned := model.written[key]; !owned {
					model.byHand[key] = live[key]
				}
			case 2:
				steps = append(steps, fmt.Sprintf("remove %s", key))
				delete(live, key)
				if _, owned := model.written[key]; !owned {
					delete(model.byHand, key)
				}
			case 3:
				steps = append(steps, fmt.Sprintf("declare %s=rule%s", key, value))
				declared[key] = "rule" + value
			case 4:
				steps = append(steps, fmt.Sprintf("undeclare %s", key))
				delete(declared, key)
			case 5:
				steps = append(steps, "register again")
				uid++
				live = nodekey.Values{}
				model = reference{byHand: nodekey.Values{}, written: nodekey.Values{}, unrestored: recorded}
			default:
				result := pick(random, check.WriteResult(nil), check.Result{MayHaveApplied: true})
				steps = append(steps, fmt.Sprintf("run, unsure=%v", result.MayHaveApplied))
				model.run(live, declared)
				recorded = maps.Clone(model.byHand)
				run(result)
				again := run(check.WriteResult(nil))
				if again || !maps.Equal(live, model.expected()) {
					t.Fatalf("seed %d, step %d: got %v, want %v; patched twice: %v\n%s", seed, step, live, model.expected(), again, strings.Join(steps, "\n"))
				}
			}
		}
	}
}

func TestTheLedgerStaysBoundedUnderChurn(t *testing.T) {
	t.Parallel()
	const perRun, runs, maxDeparted = 1000, 20, 5000
	l := ledger.Empty("test")
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	name := func(i int) string { return fmt.Sprintf("ip-%06d.eu-central-1.compute.internal", i) }
	for run := range runs {
		nodes := make(cluster.NodeList, perRun)
		for i := range nodes {
			id := run*perRun + i
			node := &cluster.Node{
				Name: name(id), UID: types.UID(fmt.Sprintf("%036d", id)), SystemUUID: fmt.Sprintf("%036d", id),
				ProviderID: fmt.Sprintf("aws:///eu-central-1a/i-%017d", id), Labels: map[string]string{},
			}
			for label := range 12 * min(1, id%10) { // every tenth has nothing to restore
				node.Labels[fmt.Sprint("platform.example.com/attribute-", label)] = "a-value-of-usual-length"
			}
			nodes[i] = node
		}
		now = now.Add(time.Hour)
		if p := planned(t, l, nil, nodes, now); len(p.Warnings)+len(p.Fixes) > 0 {
			t.Fatalf("run %d: %+v", run, p)
		}
	}
	planned(t, l, nil, nil, now.Add(time.Hour))

	count, largest := l.Size()
	t.Logf("%d records; the largest shard has %d bytes", count, largest)
	if count != maxDeparted || largest >= 512<<10 {
		t.Errorf("want %d records, and shards under half of a ConfigMap's 1 MiB", maxDeparted)
	}
	for id, want := range map[int]bool{1: false, runs*perRun - 1: true, runs*perRun - 10: false} {
		if _, kept := memory.Records(l).Get(name(id)); kept != want {
			t.Errorf("record %d kept: %v", id, kept)
		}
	}
	planned(t, l, nil, nil, now.Add(722*time.Hour))
	if count, _ := l.Size(); count != 0 {
		t.Errorf("%d records outlived keepFor", count)
	}
}

func TestDepartedNodesMakeRoomForLivingOnes(t *testing.T) {
	t.Parallel()
	l := ledger.Empty("test")
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	labels := map[string]string{}
	for i := range 100 {
		labels[fmt.Sprint("platform.example.com/attribute-", i)] = strings.Repeat("v", 40)
	}
	join := func(prefix string, count int) (nodes cluster.NodeList) {
		for i := range count {
			name := fmt.Sprintf("%s-%04d", prefix, i)
			nodes = append(nodes, &cluster.Node{Name: name, UID: types.UID(name), Labels: labels})
		}
		now = now.Add(time.Hour)
		if p := planned(t, l, nil, nodes, now); len(p.Findings)+len(p.Warnings) > 0 {
			t.Fatalf("%s: %+v", prefix, p)
		}
		return nodes
	}
	for wave := range 7 {
		join(fmt.Sprint("wave", wave), 700)
	}
	living := join("living", 300)

	records, departedBytes := memory.Records(l), 0
	for _, name := range records.Names() {
		if living.Find(name) == nil {
			departedBytes += records.Bytes(name)
		}
	}
	if departedBytes > 16<<20 || records.Bytes("wave0-0000") > 0 || records.Bytes("wave6-0699") == 0 {
		t.Errorf("departed nodes take %d bytes, or not the oldest have gone", departedBytes)
	}
	for _, node := range living {
		if r, _ := records.Get(node.Name); len(r.Kept) != len(labels) {
			t.Fatalf("%s has %d keys on record", node.Name, len(r.Kept))
		}
	}
}
