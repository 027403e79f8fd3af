package engine_test

import (
	"context"
	"testing"

	"github.com/nodemend/nodemend/deploy/lab"
	"github.com/nodemend/nodemend/job"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cli"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/testing/checktest"
	"github.com/nodemend/nodemend/report"
)

// probe is a check whose parts a test supplies.
type probe struct {
	observe func(context.Context) error
	send    func(context.Context) check.Result
}

func (p probe) Observe(ctx context.Context) error { return p.observe(ctx) }

func (p probe) Record() {}

func (p probe) Prepare() error { return nil }

func (p probe) Apply(ctx context.Context) check.Result { return p.send(ctx) }

func (p probe) Finish(check.Result) *check.Plan { return nil }

func (p probe) Plan() check.Plan {
	object := cluster.Nodes.Named("", "n1")
	return check.Plan{Fixes: []*check.Fix{{Object: object, Step: p, Findings: []report.Finding{check.About(object, report.CheckPodIP, "probe", "n1", "probe")}}}}
}

func useProbe(s *checktest.Scene, build func(check.Handle) probe) {
	useCheck(s, func(handle check.Handle) check.Check { return build(handle) })
}

// useCheck has later runs make this check in place of pod-ip.
func useCheck(s *checktest.Scene, build func(check.Handle) check.Check) {
	checks := func(settings config.Settings) []check.Definition {
		return []check.Definition{{Name: report.CheckPodIP, New: build}, nodemeta.Define(nodemeta.Options{Brake: settings.Brake})}
	}
	s.Main = cli.Program{Version: "test", DefineChecks: checks}.Main
}

func TestAPanicStillPrintsASummaryAndReleasesTheLease(t *testing.T) {
	t.Parallel()
	for name, p := range map[string]probe{
		"while observing": {observe: func(context.Context) error { panic("boom") }},
		"in a batch":      {observe: func(context.Context) error { return nil }, send: func(context.Context) check.Result { panic("boom") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := checktest.New(t, lab.Node{Name: "n1"})
			useProbe(s, func(check.Handle) probe { return p })
			r := s.Run().WantExit(job.ExitFailed).WantNotice(report.NoticePanic, "boom")
			s.WantText(r.Stderr, "checks_test.go")
			s.Main = job.Main
			s.Run("--lock-wait=0s").Want(report.StatusClean)
		})
	}
}

func TestACheckCannotWriteOutsideAFix(t *testing.T) {
	t.Parallel()
	s := checktest.New(t, lab.Node{Name: "n1"})
	useProbe(s, func(w check.Handle) probe {
		return probe{observe: func(ctx context.Context) error {
			_, err := w.Client.PatchNode(ctx, &cluster.Node{Name: "n1"}, nil)
			return err
		}}
	})
	r := s.Run().Want(report.StatusFailed)
	s.WantText(r.Stdout, "write not permitted")
	checktest.WantEqual(t, "writes to nodes", r.Requests.Writes().On("nodes"), nil)
}

func TestPodsAreListedBeforeNodesInWhateverOrderTheChecksAreDefined(t *testing.T) {
	t.Parallel()
	s := checktest.NewWithStalePod(t)
	podsLast := func(settings config.Settings) []check.Definition {
		return []check.Definition{
			nodemeta.Define(nodemeta.Options{Brake: settings.Brake}),
			podip.Define(podip.Options{PodSelector: settings.PodSelector, MaxUnavailable: settings.MaxUnavailable, BatchSize: 1}),
		}
	}
	s.Main = cli.Program{Version: "test", DefineChecks: podsLast}.Main
	r := s.Run(s.Policy(checktest.GoldRule)).Want(report.StatusRepaired, checktest.DriftFixed, "p stale-pod-ip fixed")
	var listed []string
	for _, request := range r.Requests {
		if request.Verb == lab.List {
			listed = append(listed, request.Resource)
		}
	}
	checktest.WantEqual(t, "the first lists", listed[:4], []string{"configmaps", "pods", "pods", "nodes"})
}
