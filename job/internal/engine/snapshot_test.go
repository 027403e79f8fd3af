package engine_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodeaddr"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

func TestPlanningTwiceGivesTheSamePlanAndLeavesTheSnapshot(t *testing.T) {
	t.Parallel()
	unselected := checktest.With(checktest.PodAt("other", "10.0.0.1"), func(p *lab.Pod) { p.Unlabelled = true })
	s := checktest.New(t, checktest.NodeAt("n1", "10.0.0.1"), checktest.PodAt("p", "10.0.0.1"), unselected,
		lab.Node{Name: "rebuilt", SystemUUID: "machine", Labels: checktest.Labels{"rack": "7"}})
	s.Run().Want(report.StatusClean)
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2"))
	s.Reregister(lab.Node{Name: "rebuilt", SystemUUID: "machine"})

	snapshot := observe(s, s.WriteFile("policy.yaml", checktest.PolicyText("main", checktest.GoldRule)))
	before := describeDeeply(snapshot)
	first := snapshot.Plan()
	for name, found := range map[report.CheckName]int{report.CheckPodIP: 1, report.CheckNodeAddress: 1, report.CheckNodeMetadata: 2} {
		if plan := first[name]; plan.FindingCount() < found {
			t.Errorf("%s has %d findings, so the test shows too little", name, plan.FindingCount())
		}
	}
	firstText := describeDeeply(first)
	if diff := cmp.Diff(firstText, describeDeeply(snapshot.Plan())); diff != "" {
		t.Errorf("the second plan differs:\n%s", diff)
	}
	if diff := cmp.Diff(before, describeDeeply(snapshot)); diff != "" {
		t.Errorf("planning changed the snapshot:\n%s", diff)
	}
}

func observe(s *checktest.Scene, policyFile string) *engine.Snapshot {
	var selector config.PodSelector
	s.Must(selector.Set(lab.RepairLabel + "=true"))
	session, err := engine.OpenSession(cluster.Target{Kubeconfig: s.Cluster.Kubeconfig}, func() (*policy.Set, error) { return policy.Load(policyFile) })
	s.Must(err)
	s.Must(session.ReadLedger(s.Context()))
	return engine.Observe(s.Context(), session, engine.Options{Checks: []check.Definition{
		podip.Define(podip.Options{PodSelector: selector, BatchSize: 1}),
		nodemeta.Define(nodemeta.Options{}),
		nodeaddr.Define(nodeaddr.Options{PodSelector: selector}),
	}})
}

// describeDeeply has a line for every value that can be reached from root, unexported ones too, but for the client.
func describeDeeply[T any](root T) []string {
	d := describer{seen: map[place]bool{}}
	d.walk("", reflect.ValueOf(root))
	return d.lines
}

type place struct {
	address uintptr
	of      reflect.Type
}

type describer struct {
	lines []string
	seen  map[place]bool
}

func (d *describer) walk(path string, v reflect.Value) {
	switch v.Kind() {
	case reflect.Func, reflect.Invalid:
	case reflect.Pointer:
		isShared := v.Type() == reflect.TypeFor[*cluster.Client]() || v.Type() == reflect.TypeFor[*time.Location]()
		if at := (place{v.Pointer(), v.Type()}); !isShared && !d.seen[at] {
			d.seen[at] = true
			d.walk(path, v.Elem())
		}
	case reflect.Interface:
		d.walk(path, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			d.walk(path+"."+v.Type().Field(i).Name, v.Field(i))
		}
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			d.walk(fmt.Sprintf("%s[%d]", path, i), v.Index(i))
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
		for _, key := range keys {
			d.walk(fmt.Sprintf("%s[%v]", path, key), v.MapIndex(key))
		}
	default:
		d.lines = append(d.lines, fmt.Sprintf("%s = %v", path, v))
	}
}

// panickingPlan is a check that fails after the pass has recorded.
type panickingPlan struct{ probe }

func (panickingPlan) Plan() check.Plan { panic("boom") }

func TestWhatARunHasSeenIsSavedWhateverFailsLater(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithRecordedNode(t, checktest.NodeAt("n1", "10.0.0.1"))
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.2"))
	useCheck(s, func(check.Handle) check.Check {
		return panickingPlan{probe{observe: func(context.Context) error { return nil }}}
	})
	s.Run().WantExit(job.ExitFailed).WantNotice(report.NoticePanic, "boom")

	s.Main = job.Main
	s.Must(s.Cluster.SetAddresses(s.Context(), "n1", "10.0.0.3"))
	s.Command("restore", "nosuch")
	s.WantText(s.Command("history", "n1").Stdout, "10.0.0.1", "10.0.0.2", "10.0.0.3")
}
