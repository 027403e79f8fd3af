package podip

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/parallel"
	"github.com/nodemend/nodemend/job/internal/pods"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/report"
)

// ending is how a run of the model goes.
type ending string

const (
	finishes           ending = "finishes"
	paused             ending = "is paused"
	otherSelector      ending = "lists only the replicas"
	failsToSave        ending = "cannot save, but releases the Lease"
	killedBeforeSave   ending = "is killed before it saves"
	killedBeforeWrites ending = "is killed before its evictions"
	killedAfterWrites  ending = "is killed after its evictions"
)

// timeline drives the check's own diagnosis, ledger and pacing over a world, in place of the requests.
type timeline struct {
	*testing.T
	*world
	limit int
	// onMove, if set, has one entry, which gives every pod restart: on-move.
	onMove *policy.Set
	shards []*corev1.ConfigMap
	backup []*corev1.ConfigMap
	counts ledger.Counts
	stamps ledger.Stamps
	// dateOffset is how wrong the Date of the server's replies is.
	dateOffset time.Duration
	evictions  map[report.Code]int
}

func (h *timeline) fail(format string, args ...any) {
	h.Helper()
	h.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(h.story, "\n  "))
}

func (h *timeline) newCheck(l *ledger.Ledger, how ending) *podCheck {
	handle := check.Handle{
		Client: &cluster.Client{}, Scope: check.NewScope(nil, check.NodeFilter{}),
		Policy: h.onMove, Ledger: l, Stamps: maps.Clone(h.stamps), Addresses: address.NewTracker(l, h.now, ledger.Clock{Now: h.now, Previous: h.now}),
	}
	handle.Client.Clock = parallel.SystemClock{}
	options := Options{MaxUnavailable: config.Share{Amount: h.limit}}
	listed := h.listPods(modelDaemonSet, modelReplicaSet)
	if how == otherSelector {
		options.PodSelector.All = true // any other value will do
		listed = h.listPods(modelReplicaSet)
	}
	c := newCheck(handle, options, newAllowance(handle.Client.Clock))
	c.now = func() time.Time { return h.now.Add(h.dateOffset) }
	c.nodes = h.listNodes()
	choice := pods.Choice{Selected: true}
	if h.onMove != nil {
		choice.Entry = h.onMove.Workloads()[0]
	}
	for _, pod := range listed {
		c.listed.add(pod, choice)
	}
	c.watchAddresses()
	return c
}

func readLedger(shards []*corev1.ConfigMap, counts ledger.Counts) *ledger.Ledger {
	l := ledger.Empty("nodemend")
	for _, shard := range shards {
		l.Load(shard)
	}
	l.UseCounts(counts)
	return l
}

// noteCounts lets the notes follow the saved shards. It leaves out their records, which are slow to load.
func (h *timeline) noteCounts() {
	var counted []*corev1.ConfigMap
	for _, shard := range h.shards {
		if counts, has := shard.Data["counts.json"]; has {
			counted = append(counted, &corev1.ConfigMap{ObjectMeta: shard.ObjectMeta, Data: map[string]string{"format": "1", "counts.json": counts}})
		}
	}
	readLedger(counted, h.counts)
}

func (h *timeline) viewOf(owner cluster.Owner) ownerView {
	view := ownerView{wanted: new(len(h.nodes))}
	for _, pod := range h.listPods(owner) {
		if pod.Terminating {
			view.terminating = append(view.terminating, pod)
		} else {
			view.pods = append(view.pods, pod)
		}
	}
	view.selected = view.pods
	return view
}

func (h *timeline) run(how ending) check.Plan {
	h.tell("a run %s", how)
	counts := maps.Clone(h.counts)
	l := readLedger(h.shards, counts)
	save := func() {
		h.shards = l.ConfigMaps()
		h.counts = maps.Clone(counts)
		h.noteCounts()
		h.noteStored()
	}

	c := h.newCheck(l, how)
	if err := c.addresses.Update(c.nodes); err != nil {
		h.fail("%v", err)
	}
	thaw := l.Freeze()
	c.findStalePods()
	for _, limiter := range c.openLimiters() {
		limiter.resume(h.viewOf(limiter.roll.Owner))
	}
	thaw()
	c.Record()
	p := c.Plan()
	if again := c.Plan(); !reflect.DeepEqual(again.Findings, p.Findings) || !slices.Equal(again.Warnings, p.Warnings) || len(again.Fixes) != len(p.Fixes) {
		h.fail("a second plan differs from the first")
	}
	var admitted []*check.Fix
	if how != paused {
		admitted, _ = check.Admit(check.Order(p.Fixes), 1+h.random.IntN(4))
	}
	for _, fix := range admitted {
		if err := fix.Step.Prepare(); err != nil {
			h.fail("%v", err)
		}
	}
	if how == failsToSave {
		h.counts = counts
		return p
	}
	if how == killedBeforeSave {
		return p
	}
	save()
	if how == killedBeforeWrites {
		return p
	}
	for _, fix := range admitted {
		h.evict(fix)
	}
	if how == killedAfterWrites {
		return p
	}
	for _, fix := range admitted {
		fix.Step.Finish(check.WriteResult(nil))
	}
	if len(admitted) > 0 {
		save()
	}
	h.stamps = c.stamps
	return p
}

func (h *timeline) evict(fix *check.Fix) {
	s := h.seats[slices.IndexFunc(h.seats, func(s *seat) bool { return s.pod != nil && s.pod.uid == fix.Object.UID })]
	h.tell("%s is evicted: %s", s.pod.uid, fix.Findings[0].Message)
	asked := h.onMove != nil && !s.pod.created.After(s.node.askedUntil)
	if !s.isStale() && !asked {
		h.fail("%s was healthy", s.pod.uid)
	}
	out := 0
	for _, other := range h.seats {
		if other.owner == s.owner && other.isOut() {
			out++
		}
	}
	if s.pod.ready && out >= h.limit {
		h.fail("%s was Ready, and %d of its owner's pods were out", s.pod.uid, out)
	}
	h.evictions[fix.Findings[0].Code]++
	s.pod = nil
}

// replaceShard puts back the backup of one shard, or deletes it if the backup lacks it.
func (h *timeline) replaceShard() {
	name := pick(h.random, h.shards...).Name
	named := func(shard *corev1.ConfigMap) bool { return shard.Name == name }
	h.tell("%s is replaced by its backup", name)
	h.shards = slices.DeleteFunc(slices.Clone(h.shards), named)
	if i := slices.IndexFunc(h.backup, named); i >= 0 {
		h.shards = append(h.shards, h.backup[i])
	}
}

// deleteShard makes the next run a first run for some nodes, and that cannot see a move.
func (h *timeline) deleteShard() {
	if len(h.shards) == 0 || slices.ContainsFunc(h.nodes, func(n *modelNode) bool { return n.unseenMove }) {
		return
	}
	i := h.random.IntN(len(h.shards))
	h.tell("%s is deleted", h.shards[i].Name)
	h.shards = slices.Delete(slices.Clone(h.shards), i, i+1)
	h.run(finishes)
}

func (h *timeline) somethingHappens() {
	h.now = h.now.Add(pick(h.random, 0, time.Second, time.Minute))
	node, s := pick(h.random, h.nodes...), pick(h.random, h.seats...)
	pick(h.random,
		func() { h.move(node) },
		func() { h.move(node); h.restartKubelet(node) },
		func() { h.restartKubelet(node) },
		func() { h.reboot(node) },
		func() { h.crash(s) },
		func() { pick(h.random, func() { h.register(node) }, func() { h.terminate(s) })() },
		func() { h.createPods(); h.step(s) },
		func() { h.createPods(); h.step(s); h.step(s) },
		h.catchUp,
		func() { h.run(finishes) },
		func() { h.run(finishes) },
		func() {
			h.run(pick(h.random, paused, otherSelector, failsToSave, killedBeforeSave, killedBeforeWrites, killedAfterWrites))
		},
		func() {
			pick(h.random,
				func() { h.backup = h.shards },
				h.replaceShard,
				h.replaceShard,
				h.deleteShard,
				func() { h.dateOffset = pick(h.random, 0, -3*time.Hour, 3*time.Hour) },
			)()
		},
	)()
}

// wantEveryStalePodNamed lets the cluster calm down, and returns how many pods are left in doubt.
func (h *timeline) wantEveryStalePodNamed() (doubted int) {
	var last check.Plan
	for range 1 + len(h.seats) {
		h.catchUp()
		last = h.run(finishes)
		if len(last.Fixes) == 0 {
			break
		}
	}
	// A replacement that is stale for the addresses of its eviction stops its owner's roll, and needs a person.
	needsPerson := map[string]bool{}
	for _, f := range last.Findings {
		owner, _, _ := strings.Cut(f.Name, "-")
		if f.Code != report.CodeMaybeStaleEnv {
			needsPerson[owner] = f.Reason == report.ReasonStillStale
		}
	}
	for _, s := range h.seats {
		if s.pod == nil {
			h.fail("evictions do not end")
		}
		name := string(s.pod.uid)
		inDoubt := slices.ContainsFunc(last.Findings, func(f report.Finding) bool { return f.Code == report.CodeMaybeStaleEnv && f.Name == name })
		hasFinding := slices.ContainsFunc(last.Findings, func(f report.Finding) bool { return f.Name == name }) ||
			slices.ContainsFunc(last.Fixes, func(f *check.Fix) bool { return f.Object.Name == name })
		if s.isStale() && !inDoubt && (!hasFinding || !needsPerson[s.owner.Name]) {
			h.fail("%s is still stale; it has a finding: %v", name, hasFinding)
		}
		if inDoubt {
			doubted++
		}
	}
	return doubted
}

func onMovePolicy(t *testing.T) *policy.Set {
	t.Helper()
	const text = `{apiVersion: nodemend.io/v1, kind: Policy, metadata: {name: pods}, workloads: [{name: all, namespace: default, selector: "*", restart: on-move}]}`
	path := filepath.Join(t.TempDir(), "policy.yaml")
	if err := os.WriteFile(path, []byte("---\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	policies, err := policy.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return policies
}

func TestRandomHistoriesEvictOnlyStalePodsWithinTheLimitAndMissNone(t *testing.T) {
	t.Parallel()
	const histories, events = 2000, 30
	evictions := map[report.Code]int{}
	doubted := 0
	onMove := onMovePolicy(t)
	for seed := range uint64(histories) {
		h := &timeline{T: t, world: newWorld(seed), limit: 1 + int(seed%2), counts: ledger.Counts{}, stamps: ledger.Stamps{}, evictions: evictions}
		if seed%5 == 0 {
			h.onMove = onMove
		}
		h.tell("seed %d", seed)
		h.run(finishes)
		h.backup = h.shards
		for range events {
			h.somethingHappens()
		}
		doubted += h.wantEveryStalePodNamed()
	}
	t.Logf("evictions: %v; pods left in doubt: %d", evictions, doubted)
	// Doubting everything and evicting nothing would pass all of the above.
	if evictions[report.CodeStalePodEnv] < histories/2 || evictions[report.CodeRestartOnMove] == 0 || doubted == 0 || doubted > 2*histories {
		t.Errorf("evictions: %v; pods left in doubt: %d", evictions, doubted)
	}
}
