package nodemeta

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const digestSection ledger.Section = "digests"

// maxDigests bounds the versions of the policy that the ledger knows.
const maxDigests = 100

// digestRecord is one version of the policy that a run has seen.
type digestRecord struct {
	Accepted bool `json:"accepted"`
	// At is when it was first seen, or last accepted.
	At time.Time `json:"at"`
}

func digestRecords(l *ledger.Ledger) ledger.Table[digestRecord] {
	return ledger.Open[digestRecord](l, digestSection)
}

// recordDigest never takes an acceptance back, and writes only what is new.
func recordDigest(l *ledger.Ledger, digest string, accepted bool, now time.Time) error {
	known, found := digestRecords(l).Get(digest)
	if found && (known.Accepted || !accepted) {
		return nil
	}
	return putDigest(l, digest, accepted, now)
}

// putDigest drops the oldest digests to make room.
func putDigest(l *ledger.Ledger, digest string, accepted bool, now time.Time) error {
	table := digestRecords(l)
	others := table.All()
	delete(others, digest)
	byAge := slices.SortedFunc(maps.Keys(others), func(a, b string) int { return others[a].At.Compare(others[b].At) })
	for _, old := range byAge[:max(0, len(byAge)-maxDigests+1)] {
		table.Delete(old)
	}
	return table.Put(digest, digestRecord{Accepted: accepted, At: now.Truncate(time.Second)})
}

// Approve releases the brake for a digest that a run has seen, or that of the policy at hand.
func Approve(handle check.Handle, digest string) error {
	known := digestRecords(handle.Ledger).Names()
	if handle.Policy != nil && !slices.Contains(known, handle.Policy.Digest()) {
		known = append(known, handle.Policy.Digest())
	}
	if !slices.Contains(known, digest) && handle.Ledger.Readable(digest) {
		return check.BadInput(fmt.Errorf("%w; for a policy that only nodemend plan has seen, add its --policy", check.Unknown("policy digest", digest, known)))
	}
	return putDigest(handle.Ledger, digest, true, handle.Client.Now())
}

// disruptive reports whether an edit can move pods, or keep them off a node.
func (e edit) disruptive() bool {
	switch e.key.Field {
	case report.FieldLabel:
		return e.from != nil
	case report.FieldTaint:
		return e.to == nil || e.key.Effect != corev1.TaintEffectPreferNoSchedule
	default:
		return e.key == nodekey.Cordon && e.to != nil
	}
}

// updateAcceptances applies APPROVE, and takes back the acceptances that have lapsed.
func (c *metadataCheck) updateAcceptances() {
	if c.options.Approve != "" {
		_ = recordDigest(c.ledger, c.options.Approve, true, c.now) // the run reports a damaged shard
	}
	c.loadDigest(c.policies.Digest())
}

// isAccepted reports whether the brake has no say over the loaded policy.
func (c *metadataCheck) isAccepted() bool {
	digest := c.policies.Digest()
	known, _ := digestRecords(c.ledger).Get(digest)
	_, lapsed := c.lapsedDigests(digest)[digest]
	return digest == "" || known.Accepted && !lapsed || digest == c.options.Approve
}

// evaluateBrake returns the verdict on disruptive edits if this version of the policy would
// disrupt too many nodes or evict too many pods without approval, and otherwise accepts the version.
// Both are counted in the whole cluster, whatever this run's scope.
func (c *metadataCheck) evaluateBrake() *check.Verdict {
	if c.isAccepted() {
		return nil
	}
	digest := c.policies.Digest()
	disrupted := slices.DeleteFunc(slices.Clone(c.nodes), func(node *cluster.Node) bool { return node.Skipped() || !wouldDisrupt(c.inputFor(node)) })
	objections := slices.Concat(c.nodeObjections(len(disrupted)), c.podObjections())
	// A trial on a few nodes, perhaps with the brakes off, must not release the CronJob's for the rest.
	isTrial := slices.ContainsFunc(disrupted, func(node *cluster.Node) bool { return !c.scope.Includes(node) })
	// A damaged shard, which the run reports, may hide removals that were not counted.
	_ = recordDigest(c.ledger, digest, len(objections) == 0 && !isTrial && c.ledger.Damage() == nil, c.now)
	if len(objections) == 0 {
		return nil
	}
	if evicted := c.evictions.everywhere; evicted.pods > 0 {
		objections = append(objections, "it would evict pods of "+evicted.nameWorkloads(workloadsInHint))
	}
	return new(check.Manual(report.ReasonBrake, strings.Join(objections, "; ")+text.Command(
		"; review it with nodemend plan, then run nodemend approve %s or set NODEMEND_APPROVE=%[1]s", digest)))
}

// nodeObjections says why BRAKE holds this version, if it does.
func (c *metadataCheck) nodeObjections(disrupted int) []string {
	limit, braking := c.options.Brake.Limit(len(c.nodes))
	if !braking || disrupted <= limit {
		return nil
	}
	return []string{fmt.Sprintf("this version of the policy would disrupt %d of %d nodes, and BRAKE allows %d", disrupted, len(c.nodes), limit)}
}

// podObjections says why BRAKE_PODS holds this version, if it does.
func (c *metadataCheck) podObjections() []string {
	brake := c.options.BrakePods
	switch evicted := c.evictions.everywhere; {
	case !brake.On:
		return nil
	case c.evictions.unknown != nil:
		return []string{"this version of the policy sets a NoExecute taint, and BRAKE_PODS cannot count what that would evict until the pods can be listed"}
	case evicted.pods > brake.Limit:
		return []string{fmt.Sprintf("this version of the policy would evict %s, and BRAKE_PODS allows %d", evicted.count(), brake.Limit)}
	}
	return nil
}

// wouldDisrupt plans the node with the brake as the only hold, and reports whether that stopped an edit.
func wouldDisrupt(in nodeInput) bool {
	brake := &check.Verdict{}
	d := decide(in, holds{brake: brake})
	return slices.ContainsFunc(d.held, func(e heldEdit) bool { return e.verdict == brake })
}
