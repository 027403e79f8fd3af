package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// BrakeOptions are the settings of the brake.
type BrakeOptions struct {
	Brake     config.Brake
	BrakePods config.BrakePods
	// Approve is a policy digest to accept, or empty.
	Approve string
}

// Preview returns the edits that a node would get under those holds, and those that would wait.
type Preview func(*cluster.Node, Holds) (edits []Edit, held []HeldEdit)

// Brake holds a version of the policy that would disrupt too much, until a person approves it.
type Brake struct {
	client *cluster.Client
	scope  *check.Scope
	ledger *ledger.Ledger
	// policies is nil if none is loaded.
	policies *policy.Set
	stamps   ledger.Stamps
	dryRun   bool
	options  BrakeOptions
	preview  Preview

	now       time.Time
	nodes     cluster.NodeList
	evictions evictions
}

// NewBrake makes the brake for one pass.
func NewBrake(handle check.Handle, options BrakeOptions, preview Preview) *Brake {
	return &Brake{
		client: handle.Client, scope: handle.Scope, ledger: handle.Ledger, policies: handle.Policy,
		stamps: handle.Stamps, dryRun: handle.DryRun, options: options, preview: preview,
	}
}

// Observe reads the pods that the policy would evict, if they matter. It changes no record.
func (b *Brake) Observe(ctx context.Context, nodes cluster.NodeList, now time.Time) {
	b.nodes, b.now = nodes, now
	b.evictions = b.observeEvictions(ctx)
}

// disruptive reports whether an edit can move pods, or keep them off a node.
func (e Edit) disruptive() bool {
	switch e.Key.Field {
	case report.FieldLabel:
		return e.From != nil
	case report.FieldTaint:
		return e.To == nil || e.Key.Effect != corev1.TaintEffectPreferNoSchedule
	default:
		return e.Key == nodekey.Cordon && e.To != nil
	}
}

// Record notes this version of the policy in the ledger. It returns the verdict on disruptive edits if the
// version would disrupt too many nodes or evict too many pods without approval, and otherwise accepts it.
// Both are counted in the whole cluster, whatever this run's scope.
func (b *Brake) Record() *check.Verdict {
	b.updateAcceptances()
	if b.isAccepted() {
		return nil
	}
	digest := b.policies.Digest()
	disrupted := slices.DeleteFunc(slices.Clone(b.nodes), func(node *cluster.Node) bool { return node.Skipped() || !b.wouldDisrupt(node) })
	objections := slices.Concat(b.nodeObjections(len(disrupted)), b.podObjections())
	// A trial on a few nodes, perhaps with the brakes off, must not release the CronJob's for the rest.
	isTrial := slices.ContainsFunc(disrupted, func(node *cluster.Node) bool { return !b.scope.Includes(node) })
	// A damaged shard, which the run reports, may hide removals that were not counted.
	_ = recordDigest(b.ledger, digest, len(objections) == 0 && !isTrial && b.ledger.Damage() == nil, b.now)
	if len(objections) == 0 {
		return nil
	}
	if evicted := b.evictions.everywhere; evicted.pods > 0 {
		objections = append(objections, "it would evict pods of "+evicted.nameWorkloads(workloadsInHint))
	}
	return new(check.Manual(report.ReasonBrake, strings.Join(objections, "; ")+text.Command(
		"; review it with nodemend plan, then run nodemend approve %s or set NODEMEND_APPROVE=%[1]s", digest)))
}

// nodeObjections says why BRAKE holds this version, if it does.
func (b *Brake) nodeObjections(disrupted int) []string {
	limit, braking := b.options.Brake.Limit(len(b.nodes))
	if !braking || disrupted <= limit {
		return nil
	}
	return []string{fmt.Sprintf("this version of the policy would disrupt %d of %d nodes, and BRAKE allows %d", disrupted, len(b.nodes), limit)}
}

// podObjections says why BRAKE_PODS holds this version, if it does.
func (b *Brake) podObjections() []string {
	brake := b.options.BrakePods
	switch evicted := b.evictions.everywhere; {
	case !brake.On:
		return nil
	case b.evictions.unknown != nil:
		return []string{"this version of the policy sets a NoExecute taint, and BRAKE_PODS cannot count what that would evict until the pods can be listed"}
	case evicted.pods > brake.Limit:
		return []string{fmt.Sprintf("this version of the policy would evict %s, and BRAKE_PODS allows %d", evicted.count(), brake.Limit)}
	}
	return nil
}

// wouldDisrupt plans the node with the brake as the only hold, and reports whether that stopped an edit.
func (b *Brake) wouldDisrupt(node *cluster.Node) bool {
	verdict := &check.Verdict{}
	_, held := b.preview(node, Holds{Brake: verdict})
	return slices.ContainsFunc(held, func(e HeldEdit) bool { return e.Verdict == verdict })
}
