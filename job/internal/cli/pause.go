package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cli/installed"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/engine"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/text"
)

var pauseCommand = command{
	name:     "pause",
	operands: operands{usage: "[--for 2h] [--nodes NAMES]"},
	summary:  "Stop fixes for a time, everywhere or on some nodes.",
	details:  "Runs go on reporting. One in progress stops before its next batch. With --nodes or --node-selector, only those nodes and their pods are left alone.",
	example: `nodemend pause --for 2h
nodemend pause --nodes 'storage-*' --for 30m`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"for", "nodes", "node-selector", "dry-run"},
	do:     ignoringVariables(withoutSummary(pause)),
}

var resumeCommand = command{
	name:    "resume",
	summary: "End every pause, or that of some nodes.",
	details: "Give --nodes and --node-selector as they were given to pause.",
	example: `nodemend resume
nodemend resume --nodes 'storage-*'`,
	groups: []config.Group{config.GroupCluster},
	flags:  []string{"nodes", "node-selector", "dry-run"},
	do:     ignoringVariables(withoutSummary(resume)),
}

// ignoringVariables keeps a command working in a shell whose variables would stop a run.
func ignoringVariables(do action) action {
	return func(ctx context.Context, inv *invocation) int {
		ignorable, serious := separateIgnorable(inv.badInput)
		for _, mistake := range ignorable {
			inv.log.Warn(mistake.Error())
		}
		inv.badInput = errors.Join(serious...)
		return do(ctx, inv)
	}
}

// chosenNodes go by the flags alone: a variable, or the installed job's setting, must not narrow a pause unnoticed.
func (inv *invocation) chosenNodes() (chosen []ledger.NodePause) {
	var selector string
	if slices.Contains(inv.input.Flags, "node-selector") {
		selector = inv.settings().NodeSelector.String()
	}
	if slices.Contains(inv.input.Flags, "nodes") {
		for _, pattern := range inv.settings().Nodes {
			chosen = append(chosen, ledger.NodePause{Nodes: string(pattern), Selector: selector})
		}
	} else if selector != "" {
		chosen = []ledger.NodePause{{Selector: selector}}
	}
	return chosen
}

func indexOfPause(all []ledger.NodePause, wanted ledger.NodePause) int {
	return slices.IndexFunc(all, func(p ledger.NodePause) bool { return p.Nodes == wanted.Nodes && p.Selector == wanted.Selector })
}

func pause(ctx context.Context, inv *invocation) error {
	chosen := inv.chosenNodes()
	err := inv.editPause(ctx, func(p *ledger.Pause, now time.Time) error {
		until := now.Add(inv.settings().For + time.Second - 1).Truncate(time.Second)
		if len(chosen) == 0 {
			p.Until = until
		}
		for _, nodes := range chosen {
			nodes.Until = until
			if i := indexOfPause(p.Nodes, nodes); i >= 0 {
				p.Nodes[i] = nodes
			} else {
				p.Nodes = append(p.Nodes, nodes)
			}
		}
		return nil
	})
	if engine.IsError[*apierrors.StatusError](err) || engine.IsError[*cluster.SlowRequestError](err) {
		return errors.Join(err, inv.otherWayToStop(ctx))
	}
	return err
}

// otherWayToStop is for a pause that the server has refused, or not confirmed. Suspending creates no object, so no quota applies.
func (inv *invocation) otherWayToStop(ctx context.Context) error {
	client, err := cluster.Connect(inv.target())
	if err != nil {
		return err
	}
	brief, cancel := context.WithTimeout(ctx, pauseInstallTimeout)
	defer cancel()
	name := "nodemend"
	if cronJob, err := installed.Find(brief, client, false); err == nil {
		name = cronJob.Metadata.Name
	}
	kubectl := "kubectl"
	if path := inv.settings().Kubeconfig; path != "" {
		kubectl += " --kubeconfig=" + text.ShellWord(path)
	}
	if chosen := inv.settings().Context; chosen != "" {
		kubectl += " --context=" + text.ShellWord(chosen)
	}
	for _, flag := range inv.input.KubectlFlags {
		kubectl += " " + flag
	}
	suspend := kubectl + text.Command(` -n %s patch cronjob %s -p '{"spec":{"suspend":true}}'`, client.Namespace, name)
	return fmt.Errorf("do not count on this pause; to stop all later runs another way, suspend the CronJob: %s", suspend)
}

func resume(ctx context.Context, inv *invocation) error {
	chosen := inv.chosenNodes()
	return inv.editPause(ctx, func(p *ledger.Pause, _ time.Time) error {
		if len(chosen) == 0 {
			*p = ledger.Pause{}
		}
		for _, nodes := range chosen {
			i := indexOfPause(p.Nodes, nodes)
			if i < 0 {
				return check.BadInput(fmt.Errorf("%s has no pause of its own, so nothing was changed. %s", nodes, describePause(*p, "")))
			}
			p.Nodes = slices.Delete(p.Nodes, i, i+1)
		}
		return nil
	})
}

// editPause loads no policy: a broken one must not keep anyone from pausing.
func (inv *invocation) editPause(ctx context.Context, edit func(*ledger.Pause, time.Time) error) error {
	s, err := engine.OpenSession(inv.target(), engine.NoPolicy)
	if err != nil {
		return err
	}
	if inv.settings().DryRun {
		return inv.say("Dry run, so the pause is as it was.")
	}
	client := s.Client
	stored, err := ledger.EditPause(ctx, client, func(p *ledger.Pause, damage error) error {
		if damage != nil && len(inv.chosenNodes()) > 0 {
			return damage // to replace it might end a pause of everything
		}
		return edit(p, client.Now())
	})
	inv.warnOfMistypedPause(ctx, client)
	if err != nil {
		return err
	}
	return inv.say("%s", describePause(stored, fmt.Sprintf(" in context %s, namespace %s", client.Context, client.Namespace)))
}

// warnOfMistypedPause follows the write, and does not wait long, since it only serves warnings.
func (inv *invocation) warnOfMistypedPause(ctx context.Context, client *cluster.Client) {
	brief, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	notes, holder, err := ledger.ReadNotes(brief, client)
	if err == nil && notes.LastRun == nil && holder == "" {
		inv.log.Warn(neverRanIn(client.Namespace))
	}
	if len(inv.chosenNodes()) == 0 {
		return
	}
	scope := check.NewScope(client, inv.nodeFilter())
	_, _ = scope.Nodes(brief) // without the list there are no warnings
	for _, warning := range scope.Warnings() {
		inv.log.Warn(warning.Message)
	}
}

func describePause(p ledger.Pause, where string) string {
	const advice = " nodemend resume ends that sooner."
	switch {
	case !p.Until.IsZero() && len(p.Nodes) > 0:
		return fmt.Sprintf("Fixes are paused until %s%s, on all nodes. They are also paused on %s.%s", p.Until.Format(time.RFC3339), where, p.DescribeNodes(), advice)
	case !p.Until.IsZero():
		return fmt.Sprintf("Fixes are paused until %s%s, on all nodes.%s", p.Until.Format(time.RFC3339), where, advice)
	case len(p.Nodes) > 0:
		return fmt.Sprintf("Fixes are paused%s only on %s.%s", where, p.DescribeNodes(), advice)
	}
	return fmt.Sprintf("Fixes are on%s.", where)
}
