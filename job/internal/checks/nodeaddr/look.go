package nodeaddr

import (
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// look is one pass's look at the pods of one node. It keeps only those that are wrong.
type look struct {
	node *cluster.Node
	// move is zero if the node has never moved.
	move address.Move
	// previous are the node's addresses in the last run.
	previous   address.Set
	last, next record

	stale     []stalePod
	leftOvers []report.Finding
	// unreported counts the stale pods of the workloads beyond maxWorkloads.
	unreported int
	// unsure names the pods that restarted either before the move or after it.
	unsure []string
}

// stalePod is a pod that nothing selects, with the addresses that it has and its node lacks.
// Every pod of a cluster can be one, so it holds nothing that its workload can.
type stalePod struct {
	name                    string
	workload                *workload
	node                    *cluster.Node
	inStatus, inEnvironment address.Set
}

func (s stalePod) addresses() address.Set { return s.inStatus.With(s.inEnvironment) }

func (l *look) see(full *corev1.Pod, selected bool, seen workloads) {
	pod := cluster.ProjectPod(full)
	if !pod.Live() {
		return
	}
	stale := stalePod{name: pod.Name, node: l.node}
	if pod.HostNetwork {
		stale.inStatus = address.Set(pod.IPs).Without(address.Of(l.node))
	}
	// The containers of every pod are noted, since it may be selected or skipped only for a while.
	var unsure bool
	stale.inEnvironment, unsure = l.noteContainers(pod)
	if pod.Skipped || l.node.Skipped() {
		return
	}

	if pod.Mirror {
		l.leftOvers = append(l.leftOvers, leftOverInStaticPod(full, l.node, l.move.Lost)...)
	}
	switch {
	case selected:
	case len(stale.addresses()) > 0:
		stale.workload = seen.of(pod, full.Labels)
		if stale.workload == nil {
			l.unreported++
		} else {
			l.stale = append(l.stale, stale)
		}
	case unsure:
		l.unsure = append(l.unsure, path.Join(pod.Namespace, pod.Name))
	}
}

// noteContainers returns the lost addresses that the pod's containers took from the downward API.
//
// The first look after a move notes the ids of the containers that were there. A restart gives
// a container another id, so later looks need no clock to tell which are still the same.
func (l *look) noteContainers(pod *cluster.Pod) (lost address.Set, unsure bool) {
	isFirstLook := l.move.IsNew() || !l.move.At.Equal(l.last.Move)
	wasThere := isFirstLook && !pod.Created.After(l.move.At)
	for _, reader := range pod.AddressReaders {
		if !reader.InEffect {
			continue
		}
		// Not the pod's UID: a static pod's containers outlive its mirror.
		id := check.Digest([]string{pod.Name, reader.Container, reader.ID})
		took, known := l.last.Containers[id]
		switch {
		case known:
		case wasThere && !reader.Restarted, wasThere && l.move.IsNew() && !l.move.Rebooted:
			took = l.takenBeforeMove(pod, reader)
		case wasThere && len(l.takenBeforeMove(pod, reader)) > 0:
			// A late look cannot date a restart. After a reboot hostIP is right, but podIP may be the old one.
			unsure = unsure || !l.move.IsNew() || reader.PodIP
		}
		if !known && reader.PodIP && len(pod.IPs) > 0 && l.move.Lost.Has(pod.IPs[0]) {
			// Whenever it started, it got the podIP that the status still has.
			took = took.With(pod.IPs[:1])
		}
		if len(took) > 0 {
			l.next.Containers[id] = took
		}
		lost = lost.With(took.Where(l.move.Lost.Has))
	}
	return lost, unsure
}

// takenBeforeMove returns the lost addresses of the families that the container reads.
func (l *look) takenBeforeMove(pod *cluster.Pod, reader cluster.AddressReader) address.Set {
	lost, primary := l.move.Lost, address.Set{pod.HostIP}
	if l.move.IsNew() {
		lost, primary = l.move.Left, l.previous[:1]
	}
	if reader.AllFamilies {
		return lost
	}
	return lost.Where(primary.HasFamilyOf)
}

func unsureWarning(pods []string) []report.Notice {
	if len(pods) == 0 {
		return nil
	}
	slices.Sort(pods)
	message := fmt.Sprintf("%s that nothing selects may have a moved node's old address in the environment, "+
		"since it is not known whether the last restart came after the move: %s; delete a pod to be sure",
		text.Count(len(pods), "pod"), someOf(pods))
	return []report.Notice{{Code: report.NoticeMaybeStaleEnv, Message: message}}
}

// someOf lists the first few items, and counts the rest.
func someOf(items []string) string {
	const shown = 3
	if more := len(items) - shown; more > 1 {
		items = append(slices.Clip(items[:shown]), fmt.Sprint(more, " more"))
	}
	return text.List(items)
}
