package nspolicy

import (
	"context"
	"errors"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

type sendFunc func(context.Context, *cluster.Client) error

// write fixes one finding.
type write struct {
	object  cluster.Ref
	finding report.Finding
	// desiredDigest identifies the desired state. Only writing the same state again and again
	// is flapping; following a changing policy, or a growing set of nodes, is not.
	desiredDigest string
	send          sendFunc
}

// precededBy returns the write with a step that must succeed first.
func (w write) precededBy(first sendFunc) write {
	second := w.send
	w.send = func(ctx context.Context, client *cluster.Client) error {
		err := first(ctx, client)
		if err != nil {
			return err
		}
		return second(ctx, client)
	}
	return w
}

func (c *policyCheck) fix(object cluster.Ref, action string, writes ...write) *check.Fix {
	fix := &check.Fix{Object: object, Action: action, Step: &sequence{client: c.client, writes: writes}}
	var digests []string
	for _, w := range writes {
		fix.Findings = append(fix.Findings, w.finding)
		digests = append(digests, w.object.String()+w.desiredDigest)
	}
	fix.Flapping = check.FlapKeys{Keys: []string{check.Digest(digests)}}
	return fix
}

// sequence sends writes in order, and stops at the first that fails. It stores
// nothing in the ledger: all that a later run must know is on the objects.
type sequence struct {
	client *cluster.Client
	writes []write
}

func (*sequence) Prepare() error                  { return nil }
func (*sequence) Finish(check.Result) *check.Plan { return nil }

func (s *sequence) Apply(ctx context.Context) check.Result {
	for i, w := range s.writes {
		err := w.send(ctx, s.client)
		if err != nil {
			result := w.resultOf(err)
			result.FixedFindings = i
			result.PartlyApplied = result.PartlyApplied || i > 0
			s.writes = s.writes[i:]
			return result
		}
	}
	return check.WriteResult(nil)
}

func (w write) resultOf(err error) check.Result {
	if pruned, is := errors.AsType[*prunedError](err); is {
		return check.Result{Verdict: droppedVerdict(pruned.fields), PartlyApplied: pruned.keptOthers}
	}
	if cluster.IsOvertaken(err) {
		return check.Changed(w.object.String() + " or its Namespace changed since it was read")
	}
	return check.WriteResult(err)
}
