package cli

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodeaddr"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// explainPass is the dry pass from which explain answers.
type explainPass struct {
	inv     *invocation
	session *engine.Session
	header  explain.Header
	// onlyNames has pod-ip name its stale pods and plan nothing, which saves most of the memory.
	onlyNames bool
}

// openExplainPass goes on without a ledger that the caller may not read.
func openExplainPass(ctx context.Context, inv *invocation) (*explainPass, error) {
	s, err := engine.OpenSession(inv.target(), inv.loadPolicy)
	if err != nil {
		return nil, err
	}
	header := explain.Header{Context: s.Client.Context, Server: s.Client.Server, Policy: describePolicies(s.Policy)}
	err = s.ReadLedger(ctx)
	if err != nil && !s.LedgerRead && !apierrors.IsForbidden(err) {
		return nil, err
	}
	header.CouldNotRead("the ledger, so past moves, slots and recorded keys may be missing", err)
	pause, err := ledger.ReadPause(ctx, s.Client)
	header.CouldNotRead("whether fixes are paused", err)
	header.PausedUntil = pause.Until
	if len(pause.Nodes) > 0 {
		header.Notes = append(header.Notes, "Fixes are paused on "+pause.DescribeNodes()+".")
	}
	if inv.incomplete {
		header.Unread = append(header.Unread, "all of the installed job's settings and policy, so that job may decide otherwise")
	}
	if s.NeverRan() {
		header.Notes = append(header.Notes, "No run is on record in namespace "+s.Client.Namespace+", so this is what a first run would see.")
	}
	return &explainPass{inv: inv, session: s, header: header}, nil
}

// run makes the pass with those of the checks that are turned on. If the nodes can be read, it calls
// readKeys before any check plans, while the records are as the last run left them.
func (p *explainPass) run(ctx context.Context, needed []report.CheckName, readKeys func(*check.Scope, nodemeta.Explainer)) *explain.Explainer {
	settings := p.inv.settings()
	e := &explain.Explainer{PodSelector: settings.PodSelector, PodAction: settings.PodAction, Header: p.header}
	isOn := func(name report.CheckName) bool { return slices.Contains(settings.Checks, name) }
	observe := func(ctx context.Context) {
		keys, err := nodemeta.Explain(ctx, e.Handle, isOn(report.CheckNodeMetadata))
		e.Header.CouldNotRead("the nodes", err)
		if err == nil {
			readKeys(e.Handle.Scope, keys)
		}
		e.Unselected = nodeaddr.Explain(e.Handle)
	}

	options := p.inv.runOptions()
	options.Checks = slices.DeleteFunc(options.Checks, func(d check.Definition) bool { return !slices.Contains(needed, d.Name) })
	e.StalePods = map[types.NamespacedName]bool{}
	for i, definition := range options.Checks {
		if definition.Name == report.CheckPodIP {
			options.Checks[i] = podip.NamingStalePods(definition, e.StalePods, !p.onlyNames)
		}
	}
	options.Checks = append(options.Checks, check.Definition{Name: "explain", New: func(handle check.Handle) check.Check {
		e.Handle = handle
		return onlyObserve(observe)
	}})
	result := engine.Observe(ctx, p.session, options).Preview(ctx)

	e.Findings = result.Findings
	e.Evictions = podip.Explain(e.Handle, settings.MaxUnavailable)
	e.Checks = result.Checks
	for _, name := range settings.Checks {
		if _, ran := e.Checks[name]; !ran {
			e.Checks[name] = report.CheckResult{}
		}
	}
	_, nodesErr := e.Handle.Scope.Nodes(ctx)
	for _, err := range result.Errors {
		if nodesErr == nil || err.Error() != nodesErr.Error() {
			e.Header.CouldNotRead("all that a run reads", err)
		}
	}
	e.Header.Notes = append(e.Header.Notes, notesOn(result, e.Handle.Scope, isOn(report.CheckPodIP))...)
	return e
}

// notesOn name what keeps a run from doing what the rest of the answer says.
func notesOn(result engine.PassResult, scope *check.Scope, healsPods bool) (notes []string) {
	if !healsPods {
		notes = append(notes, "CHECKS leaves out pod-ip, so no pod is healed.")
	}
	if scope.IsPartial() {
		notes = append(notes, "Only the nodes that NODES and NODE_SELECTOR match are covered.")
	}
	for _, warning := range result.Warnings {
		if warning.Code == report.NoticeCheckWaiting {
			notes = append(notes, warning.Message)
		}
	}
	for _, warning := range scope.Warnings() {
		notes = append(notes, warning.Message)
	}
	return notes
}

// onlyObserve is a check that plans nothing.
type onlyObserve func(context.Context)

func (observe onlyObserve) Observe(ctx context.Context) error {
	observe(ctx)
	return nil
}

func (onlyObserve) Record() {}

func (onlyObserve) Plan() check.Plan { return check.Plan{} }
