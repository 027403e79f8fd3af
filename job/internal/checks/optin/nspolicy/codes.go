package nspolicy

import (
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

const (
	codeChildMissing  report.Code = "child-missing"
	codeChildDrift    report.Code = "child-drift"
	codeChildLeftOver report.Code = "child-left-over"
	codeNameTaken     report.Code = "name-taken"
	codeNamespace     report.Code = "namespace-drift"
	codeClusterStatus report.Code = "cluster-status-drift"
	codeUnbound       report.Code = "namespace-unbound"
	codePolicyMissing report.Code = "policy-missing"
	codePolicyStuck   report.Code = "policy-stuck"
	codeUnknownField  report.Code = "unknown-policy-field"
	codeUndecodable   report.Code = "undecodable"
)

const (
	noticeNotIsolated report.NoticeCode = "pods-not-isolated"
	noticeNoClusters  report.NoticeCode = "no-cluster-crd"
	noticeK3kUnknown  report.NoticeCode = "k3k-lookup-failed"
)

func newFinding(object cluster.Ref, code report.Code, message string) report.Finding {
	return check.About(object, report.CheckNamespacePolicy, code, "", message)
}
