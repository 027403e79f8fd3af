package cli

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta"
	"github.com/nodemend/nodemend/job/internal/checks/podip"
	"github.com/nodemend/nodemend/job/internal/cli/explain"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/report"
)

// explainPass reads the snapshot from which explain answers.
type explainPass struct {
	inv     *invocation
	session *engine.Session
	header  explain.Header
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

// observe takes the snapshot of a run that has only those of its checks which the answer needs.
func (p *explainPass) observe(ctx context.Context, needed ...report.CheckName) (*engine.Snapshot, *explain.Explainer) {
	options := p.inv.runOptions()
	options.Checks = slices.DeleteFunc(options.Checks, func(d check.Definition) bool { return !slices.Contains(needed, d.Name) })
	settings := p.inv.settings()
	if !slices.Contains(settings.Checks, report.CheckNodeMetadata) {
		options.Checks = append(options.Checks, nodemeta.Off()) // a node's keys are shown all the same
	}
	snapshot := engine.Observe(ctx, p.session, options)

	e := &explain.Explainer{
		Handle: snapshot.Handle, Header: p.header,
		PodSelector: settings.PodSelector, PodAction: settings.PodAction, MaxUnavailable: settings.MaxUnavailable,
		HealsPods: slices.Contains(settings.Checks, report.CheckPodIP), PodIP: podip.ObservedBy(snapshot.Checks[report.CheckPodIP]),
	}
	_, nodesErr := snapshot.Scope.Nodes(ctx)
	e.Header.CouldNotRead("the nodes", nodesErr)
	for _, err := range snapshot.Errors {
		if nodesErr == nil || !errors.Is(err, nodesErr) {
			e.Header.CouldNotRead("all that a run reads", err)
		}
	}
	e.Header.CouldNotRead("all of the ledger", snapshot.Ledger.Damage())
	e.Header.Notes = append(e.Header.Notes, notesOn(e)...)
	return snapshot, e
}

// notesOn name what keeps a run from doing what the rest of the answer says.
func notesOn(e *explain.Explainer) (notes []string) {
	if !e.HealsPods {
		notes = append(notes, "CHECKS leaves out pod-ip, so no pod is healed.")
	}
	if e.Handle.Scope.IsPartial() {
		notes = append(notes, "Only the nodes that NODES and NODE_SELECTOR match are covered.")
	}
	if e.PodIP != nil && e.PodIP.WaitingFor() != "" {
		notes = append(notes, "pod-ip is waiting: "+e.PodIP.WaitingFor())
	}
	for _, warning := range e.Handle.Scope.Warnings() {
		notes = append(notes, warning.Message)
	}
	return notes
}
