package tenantnet

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// Drift that is fixed.
const (
	codeStaleAddress  report.Code = "stale-tenant-ip"
	codeNodeGone      report.Code = "tenant-node-gone"
	codeLabelMissing  report.Code = "tenant-label-missing"
	codeEdited        report.Code = "tenant-edited"
	codeLabelLeftOver report.Code = "tenant-label-left-over"
)

// Faults that stop every write to a Tenant and to its labels.
const (
	codeUnreadable   report.Code = "tenant-unreadable"
	codeBadVNI       report.Code = "tenant-bad-vni"
	codeSharedVNI    report.Code = "tenant-shared-vni"
	codeSharedName   report.Code = "tenant-shared-name"
	codeNameMismatch report.Code = "tenant-name-mismatch"
	codeBadPrefix    report.Code = "tenant-bad-prefix"
	codeBadEntry     report.Code = "tenant-bad-entry"
)

// Faults that are only reported.
const (
	codeLongName        report.Code = "tenant-long-name"
	codeNodeFull        report.Code = "tenant-node-full"
	codeUnknownNode     report.Code = "tenant-unknown-node"
	codeIncompleteEntry report.Code = "tenant-entry-incomplete"
	codeEarlierEntry    report.Code = "tenant-entry-stale"
	codeNotInDefault    report.Code = "tenant-default-missing"
	codeMisplacedPod    report.Code = "tenant-pod-misplaced"
)

func newFinding(object cluster.Ref, code report.Code, node, message string) report.Finding {
	return check.About(object, report.CheckTenantNetwork, code, node, message)
}

// invalid is a finding that only a person can fix.
func invalidFinding(object cluster.Ref, code report.Code, node, message, advice string) report.Finding {
	return check.Manual(report.ReasonInvalid, advice).On(newFinding(object, code, node, message))
}

// blockedBy is the verdict on drift of a Tenant that has a blocking finding.
func blockedBy(tenantName string) check.Verdict {
	return check.Manual(report.ReasonInvalid, "mend the other findings on Tenant "+tenantName+" first; until then neither it nor its labels are written")
}

// recycleAdvice spells out the steps, because restarting only the agent cuts the node off from its peers.
func recycleAdvice(what string) string { return "recycle " + what + " (drain, reboot, uncordon)" }
