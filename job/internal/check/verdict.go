package check

import (
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// Verdict is what came of a finding.
type Verdict struct {
	Outcome report.Outcome
	Reason  report.Reason
	// Detail is added to the finding's message.
	Detail string
	Hint   string
}

// Deferred is the verdict on a finding that a later run will fix.
func Deferred(reason report.Reason, detail string) Verdict {
	return Verdict{Outcome: report.OutcomeDeferred, Reason: reason, Detail: detail}
}

// Manual is the verdict on a finding that a person must fix.
func Manual(reason report.Reason, hint string) Verdict {
	return Verdict{Outcome: report.OutcomeManual, Reason: reason, Hint: hint}
}

// Skipped is the verdict on an object that carries nodemend.io/skip.
func Skipped(object cluster.Ref) Verdict {
	return Manual(report.ReasonSkipped, object.String()+" has nodemend.io/skip=true; remove that label or annotation to have this fixed")
}

// On returns the finding with the verdict applied.
func (v Verdict) On(finding report.Finding) report.Finding {
	finding.Outcome = v.Outcome
	finding.Reason = v.Reason
	if v.Detail != "" {
		finding.Message += "; " + v.Detail
	}
	if v.Hint != "" {
		finding.Hint = v.Hint
	}
	return finding
}

// Result is what came of sending a fix. It is zero if nothing was sent.
type Result struct {
	Verdict
	// MayHaveApplied is set if the write may have been applied although it failed.
	MayHaveApplied bool
	// ServerTrouble is set if the failure speaks of the server's health, not of the object.
	ServerTrouble bool
	// PartlyApplied is set if a fix that was not applied in full has changed something even so.
	// FixedFindings counts the findings, from the first on, that it has set right.
	PartlyApplied bool
	FixedFindings int
}

// Applied reports whether the write was accepted.
func (r Result) Applied() bool { return r.Outcome == report.OutcomeFixed }

// Changed is the result of a fix whose object changed before it was applied.
func Changed(detail string) Result {
	return Result{Verdict: Deferred(report.ReasonChanged, detail)}
}

// WriteResult is the result of a write to the API server that ended with err.
func WriteResult(err error) Result {
	switch {
	case err == nil:
		return Result{Verdict: Verdict{Outcome: report.OutcomeFixed}}
	case errors.Is(err, cluster.ErrNotPermitted):
		return Result{}
	}
	verdict := Verdict{Outcome: report.OutcomeFailed, Reason: cluster.Reason(err), Detail: err.Error()}
	if apierrors.IsForbidden(err) {
		verdict.Hint = "nodemend doctor lists the permissions that are missing; if there are none, an admission policy refuses this"
	}
	return Result{Verdict: verdict, MayHaveApplied: !cluster.WasRefused(err), ServerTrouble: cluster.IsTrouble(err)}
}

// ReadFailure is the result of a fix that wrote nothing because a read before it failed.
func ReadFailure(err error) Result {
	result := WriteResult(err)
	result.MayHaveApplied = false
	return result
}

// About starts a finding on an object.
func About(object cluster.Ref, check report.CheckName, code report.Code, node, message string) report.Finding {
	return report.Finding{
		Check: check, Code: code,
		Kind: object.Kind, Namespace: object.Namespace, Name: object.Name,
		Node: node, Message: message,
	}
}

// RestartStaticPod is the hint for a stale static pod. An unchanged manifest keeps
// the pod's UID, and the kubelet may then give it the old address again.
const RestartStaticPod = "on the node, edit its manifest, if only by adding an annotation, so that the kubelet makes a new pod"
