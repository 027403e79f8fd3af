package nodemeta

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/memory"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/incident"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// Each value says who wrote it, so the truth travels with a key wherever it is restored.
const (
	byPerson  = "person"
	byProgram = "program"
	byKubelet = "kubelet"
	// inDoubt is a taint of a program or a kubelet that no run saw before the next change of the taints. Nothing can tell whose it is.
	inDoubt = "doubt"
	// masked is such a taint where that change left no trace but a person's name, as the removal of a taint that no run saw does.
	masked = "masked"
)

var modelKeys = []nodekey.Key{
	nodekey.Label("rack"), nodekey.Label("x.cattle.io/pool"), nodekey.Label("katacontainers.io/kata-runtime"), nodekey.Annotation("note"),
	nodekey.Taint("edge", corev1.TaintEffectNoSchedule), nodekey.Taint("x.cattle.io/gpu", corev1.TaintEffectNoSchedule),
	nodekey.Taint("evicts", corev1.TaintEffectNoExecute),
}

type modelMachine struct {
	uuid, name, providerID string
	// uid is empty while it has no Node.
	uid     types.UID
	created time.Time
	keys    nodekey.Values
	by      map[nodekey.Key]nodekey.Writer
	// taintsBy is the last to have touched the taints, and taintChanges counts that since the last run.
	taintsBy     nodekey.Writer
	taintChanges int
	// personRemoved is set if the last of those changes was a person's removal.
	personRemoved bool
	// seen are its keys in the last run, and owed those of earlier Nodes that a run must restore or name.
	seen, owed nodekey.Values
}

type memoryWorld struct {
	*testing.T
	random        *rand.Rand
	ledger        *ledger.Ledger
	now, lastRead time.Time
	serial        int
	machines      []*modelMachine
	story         []string
	counts        map[string]int
}

func (w *memoryWorld) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

func (w *memoryWorld) fail(format string, args ...any) {
	w.Helper()
	w.Fatalf("%s\nafter:\n  %s", fmt.Sprintf(format, args...), strings.Join(w.story, "\n  "))
}

func (w *memoryWorld) unique(prefix string) string {
	w.serial++
	return fmt.Sprint(prefix, w.serial)
}

func (m *modelMachine) set(key nodekey.Key, value *string, by nodekey.Writer) {
	delete(m.keys, key)
	delete(m.by, key)
	if value != nil {
		m.keys[key] = *value
		m.by[key] = by
	}
	if key.Field == report.FieldTaint {
		m.taintsBy = by
	}
}

func (w *memoryWorld) write(m *modelMachine) {
	if m.uid == "" {
		return
	}
	key := pick(w.random, modelKeys...)
	by, value := nodekey.Writer("kubectl"), new(w.unique(byPerson))
	if w.random.IntN(3) == 0 {
		by, value = "acme-operator", new(w.unique(byProgram))
	}
	if w.random.IntN(5) == 0 {
		value = nil
	}
	w.tell("%s sets %s on %s: %v", by, key, m.name, value != nil)
	m.set(key, value, by)
	if key.Field == report.FieldTaint {
		m.taintChanges++
		m.personRemoved = by == "kubectl" && value == nil
	}
}

func (w *memoryWorld) leave(m *modelMachine) {
	w.tell("%s leaves", m.name)
	if m.seen != nil {
		m.owed, m.seen = m.seen, nil
	}
	m.uid = ""
}

func (w *memoryWorld) register(m *modelMachine) {
	w.leave(m)
	switch w.random.IntN(4) {
	case 0:
		m.name = w.unique("n")
	case 1:
		m.providerID = w.unique("metal3://")
	}
	w.tell("%s registers as %s", m.uuid, m.name)
	m.uid, m.created = types.UID(w.unique("uid")), w.now.Add(time.Second)
	m.keys, m.by, m.taintsBy, m.taintChanges = nodekey.Values{}, map[nodekey.Key]nodekey.Writer{}, "", 0
	m.personRemoved = false
	for range w.random.IntN(3) {
		key := pick(w.random, modelKeys...)
		if key.Field == report.FieldAnnotation {
			continue // a kubelet has no flag for one
		}
		w.tell("with %s", key)
		m.set(key, new(w.unique(byKubelet)), pick[nodekey.Writer](w.random, "kubelet", "k3s", "rke2"))
		if key.Field == report.FieldTaint {
			m.taintChanges = 1
		}
	}
	if w.random.IntN(2) == 0 {
		m.taintsBy = "kube-controller-manager" // it has removed the not-ready taint
	}
}

// failToSave is a run whose first save fails, so that it patches nothing either.
func (w *memoryWorld) failToSave() {
	w.tell("a run that fails to save")
	w.now = w.now.Add(time.Minute)
	unsaved := ledger.Empty("test")
	for name, r := range memory.Records(w.ledger).All() {
		if err := memory.Records(unsaved).Put(name, r); err != nil {
			w.fail("%v", err)
		}
	}
	plannedAt(w.T, ledger.Clock{Now: w.now, Previous: w.lastRead}, check.Handle{Ledger: unsaved}, Options{}, memory.Request{}, w.nodes())
	w.lastRead = w.now
}

func (w *memoryWorld) nodes() (nodes cluster.NodeList) {
	for _, m := range w.machines {
		if m.uid == "" {
			continue
		}
		node := nodeWith(m.keys)
		node.Name, node.UID, node.Created, node.SystemUUID, node.ProviderID = m.name, m.uid, m.created, m.uuid, m.providerID
		for key, by := range m.by {
			if key.Field == report.FieldTaint {
				by = m.taintsBy
			}
			node.SetWriter(by, key)
		}
		nodes = append(nodes, node)
	}
	slices.SortFunc(nodes, func(a, b *cluster.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes
}

// run plans and patches once, with the clock that far off. A patch may lose its answer.
func (w *memoryWorld) run(request memory.Request, clockError time.Duration) check.Plan {
	clock := ledger.Clock{Now: w.now.Add(clockError), Previous: w.lastRead}
	w.lastRead = clock.Now
	p := plannedAt(w.T, clock, check.Handle{Ledger: w.ledger, Incidents: incident.Open(w.ledger, clock, nil)}, Options{}, request, w.nodes())
	for _, fix := range p.Fixes {
		if err := fix.Step.Prepare(); err != nil {
			w.fail("%v", err)
		}
		m := w.machines[slices.IndexFunc(w.machines, func(m *modelMachine) bool { return m.uid == fix.Object.UID })]
		for _, e := range fix.Step.(*patchStep).edits {
			switch {
			case e.From != nil || e.To == nil:
				w.fail("%s of %s is changed or removed", e.Key, m.name)
			case strings.HasPrefix(*e.To, byProgram), strings.HasPrefix(*e.To, byKubelet):
				w.fail("%s of %s is restored as %s", e.Key, m.name, *e.To)
			case strings.HasPrefix(*e.To, inDoubt) && e.Key.Effect == corev1.TaintEffectNoExecute:
				w.fail("%s of %s evicts on a guess", e.Key, m.name)
			}
			m.set(e.Key, e.To, nodekey.Self)
		}
		answerLost := request.Node == "" && w.random.IntN(4) == 0
		if answerLost {
			fix.Step.Finish(check.Result{MayHaveApplied: true})
		} else {
			fix.Step.Finish(check.WriteResult(nil))
		}
	}
	return p
}

// minute is a run, and a person who follows its hints.
func (w *memoryWorld) minute() {
	w.now = w.now.Add(time.Minute)
	w.markUnseenTaints()
	var plans []check.Plan
	if w.random.IntN(5) == 0 {
		clockError := pick(w.random, 40*24*time.Hour, -40*24*time.Hour, -56*365*24*time.Hour)
		w.tell("a run whose clock is %s off", clockError)
		plans = append(plans, w.run(memory.Request{}, clockError))
	}
	w.tell("a run")
	plans = append(plans, w.run(memory.Request{}, 0))
	for len(plans[len(plans)-1].Findings) > 0 {
		f := plans[len(plans)-1].Findings[0]
		if f.Code == report.CodeNotRestored {
			if err := memory.Dismiss(check.Handle{Ledger: w.ledger, Scope: check.NewScope(nil, check.NodeFilter{})}, f.Name, nil); err != nil {
				w.fail("%v", err)
			}
			plans = append(plans, w.run(memory.Request{}, 0))
			continue
		}
		_, rest, isRenamed := strings.Cut(f.Hint, "--from ")
		if !isRenamed {
			w.fail("unexpected finding: %+v", f)
		}
		from, _, _ := strings.Cut(rest, ";")
		w.tell("restore %s --from %s", f.Name, from)
		w.counts["renames"]++
		plans = append(plans, w.run(memory.Request{Node: f.Name, From: from}, 0), w.run(memory.Request{}, 0))
		if len(plans) > 50 {
			w.fail("the renames do not end")
		}
	}
	plans = append(plans, w.run(memory.Request{}, 0))
	for _, m := range w.machines {
		if m.uid != "" {
			w.wantOwedKeys(m, plans)
			m.owed, m.seen, m.taintChanges = nil, maps.Clone(m.keys), 0
		}
	}
}

func (w *memoryWorld) markUnseenTaints() {
	for _, m := range w.machines {
		for key, value := range m.keys {
			isNewTaint := key.Field == report.FieldTaint && m.seen[key] != value
			if isNewTaint && m.taintChanges > 1 {
				mark := inDoubt
				if m.personRemoved {
					mark = masked
				}
				m.keys[key] = strings.NewReplacer(byProgram, mark, byKubelet, mark).Replace(value)
			}
		}
	}
}

func (w *memoryWorld) wantOwedKeys(m *modelMachine, plans []check.Plan) {
	book := incident.Open(w.ledger, ledger.Clock{}, nil)
	defer book.Forget(m.name)
	for key, value := range m.owed {
		named := 0
		namesKey := func(f report.Finding) bool { return f.Name == m.name && strings.Contains(f.Message, key.String()+" (") }
		if slices.ContainsFunc(plans, func(p check.Plan) bool { return slices.ContainsFunc(p.Findings, namesKey) }) {
			named++
		}
		for _, one := range book.StillOpen() {
			if one.Node == m.name && slices.Contains(one.LeftKeys, key.String()) {
				named++
			}
		}
		switch mustReturn := key == modelKeys[0] || key == modelKeys[1] || key.Field == report.FieldAnnotation; {
		case named > 1:
			w.fail("%s of %s is named %d times", key, m.name, named)
		case strings.HasPrefix(value, byKubelet) && m.keys[key] == "":
			if named == 0 {
				w.fail("%s of %s's registration is not named", key, m.name)
			}
			w.counts["registered"]++
		case !strings.HasPrefix(value, byPerson):
		case m.keys[key] != "":
			w.counts["restored"]++
		case named == 0 || mustReturn:
			w.fail("%s of %s is lost; named: %d", key, m.name, named)
		default:
			w.counts["named"]++
		}
	}
}

func TestEachKeyOfAPersonIsRestoredOrNamedAndNoOtherComesBack(t *testing.T) {
	t.Parallel()
	const histories, events = 500, 50
	counts := map[string]int{}
	for seed := range uint64(histories) {
		w := &memoryWorld{T: t, random: rand.New(rand.NewPCG(seed, 2)), ledger: ledger.Empty("test"), now: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), counts: counts}
		w.tell("seed %d", seed)
		join := func() {
			m := &modelMachine{uuid: w.unique("machine"), name: w.unique("n")}
			w.machines = append(w.machines, m)
			w.register(m)
		}
		w.minute()
		join()
		for range events {
			m := pick(w.random, w.machines...)
			write := func() { w.write(m) }
			pick(w.random, write, write, write, write, w.minute, w.minute, w.minute, func() { w.register(m) },
				pick(w.random, join, func() { w.leave(m) }, w.failToSave))()
		}
		w.minute()
	}
	t.Log(counts)
	if counts["restored"] < histories || counts["registered"] < histories/5 || counts["named"] < histories/5 || counts["renames"] < histories/5 {
		t.Errorf("too little happened: %v", counts)
	}
}
