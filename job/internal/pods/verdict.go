package pods

import (
	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/report"
)

// State is how a pod stands with its node's address.
type State int

// The states. Only a stale pod is ever evicted.
const (
	Right State = iota
	InDoubt
	Stale
)

// Evidence is what the ledger holds against a pod. The zero value is nothing.
type Evidence struct {
	// Environment is that of its worst container, or nil if all are right.
	Environment *address.Environment
	// DueAfterMove is set if its entry asks for a restart after each move, and it has not had the latest.
	DueAfterMove bool
}

// Verdict is the one judgement of a pod.
type Verdict struct {
	State State
	// Code names the plainest fault of a stale pod: its status, then its environment, then a move as such.
	Code report.Code
	// Lost are the addresses that it holds, or if in doubt may hold, and that its node lacks.
	Lost address.Set
	// Reader is the container in question, if the verdict rests on one.
	Reader *cluster.AddressReader
}

// Judge compares a pod with its node, which may be nil.
func Judge(pod *cluster.Pod, node *cluster.Node, evidence Evidence) Verdict {
	if node == nil || !pod.Live() || len(address.Of(node)) == 0 {
		return Verdict{}
	}
	var inStatus address.Set
	if pod.HostNetwork {
		inStatus = address.Set(pod.IPs).Without(address.Of(node))
	}
	switch environment := evidence.Environment; {
	case len(inStatus) > 0:
		return Verdict{State: Stale, Code: report.CodeStalePodIP, Lost: inStatus}
	case environment != nil && environment.Proven:
		return Verdict{State: Stale, Code: report.CodeStalePodEnv, Lost: environment.Lost, Reader: &environment.Reader}
	case evidence.DueAfterMove:
		return Verdict{State: Stale, Code: report.CodeRestartOnMove}
	case environment != nil:
		return Verdict{State: InDoubt, Lost: environment.Lost, Reader: &environment.Reader}
	}
	return Verdict{}
}

// DependsOnAddress reports whether the pod's spec ties it to its node's address.
func DependsOnAddress(pod *cluster.Pod) bool { return pod.HostNetwork || len(pod.AddressReaders) > 0 }
