package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/ledger"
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

// Record notes this version of the policy in the ledger. It returns the verdict on all of its edits if the
// version would disrupt too much or evict too many pods without approval, and otherwise accepts it.
// Both are counted in the whole cluster, whatever this run's scope.
func (b *Brake) Record() *check.Verdict {
	b.updateAcceptances()
	if b.isAccepted() {
		return nil
	}
	digest := b.policies.Digest()
	disrupted := b.disruption()
	objections := slices.Concat(b.nodeObjections(disrupted), b.podObjections())
	// A trial on a few nodes, perhaps with the brakes off, must not release the CronJob's for the rest.
	isTrial := slices.ContainsFunc(b.nodes, func(node *cluster.Node) bool { return disrupted[node] > harmless && !b.scope.Includes(node) })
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
func (b *Brake) nodeObjections(disrupted disruption) []string {
	if limit, braking := b.options.Brake.Limit(len(b.nodes)); braking && len(disrupted) > limit {
		return []string{fmt.Sprintf("this version of the policy would disrupt %d of %d nodes, and BRAKE allows %d", len(disrupted), len(b.nodes), limit)}
	}
	if !b.options.Brake.IsAuto() {
		return nil
	}
	if outage := disrupted.outage(b.nodes); outage != "" {
		return []string{"this version of the policy would " + outage}
	}
	return nil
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

// disruption plans each node without holds, as a run would once the policy is accepted.
func (b *Brake) disruption() disruption {
	found := disruption{}
	for _, node := range b.nodes {
		if node.Skipped() {
			continue
		}
		edits, _ := b.preview(node, Holds{})
		for _, e := range edits {
			if harm := e.harm(); harm > found[node] {
				found[node] = harm
			}
		}
	}
	return found
}
