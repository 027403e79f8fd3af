package memory

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/report"
)

// writers say who wrote each recorded key. Most have the same writer, so only the others are listed.
type writers struct {
	Usual  nodekey.Writer                 `json:"writer,omitempty"`
	Others map[nodekey.Key]nodekey.Writer `json:"writers,omitempty"`
}

func newWriters(all map[nodekey.Key]nodekey.Writer) writers {
	counts := map[nodekey.Writer]int{}
	var usual nodekey.Writer
	for _, name := range all {
		counts[name]++
		if cmp.Or(cmp.Compare(counts[name], counts[usual]), cmp.Compare(usual, name)) > 0 {
			usual = name
		}
	}
	w := writers{Usual: usual}
	for key, name := range all {
		if name == usual {
			continue
		}
		if w.Others == nil {
			w.Others = map[nodekey.Key]nodekey.Writer{}
		}
		w.Others[key] = name
	}
	return w
}

func (w writers) writerOf(key nodekey.Key) nodekey.Writer {
	if name, listed := w.Others[key]; listed {
		return name
	}
	return w.Usual
}

func (w writers) sameWriters(other writers) bool {
	return w.Usual == other.Usual && maps.Equal(w.Others, other.Others)
}

// writerOf returns who wrote a key that has that value, or is about to get it from nodemend.
//
// Invariants:
//   - A tool, a program or a kubelet that managedFields names for a label, an annotation or the cordon is its writer.
//   - A taint gets its writer once, when it is first seen on a Node: see [Input.taintWriter].
//   - Otherwise a value keeps the writer that was recorded with it, on this Node or an earlier one.
//     So nodemend's own write changes no writer, however often the node is rebuilt.
func (in *Input) writerOf(key nodekey.Key, value string) nodekey.Writer {
	live := nodekey.Self
	switch {
	case !in.live.HoldsValue(key, value):
	case key.Field != report.FieldTaint:
		if live = in.Node.WriterOf(key); live.Kind() != nodekey.Undecided {
			return live
		}
	case followsCondition(key):
		return ""
	case !holdsValue(in.Record.Kept, key, value) && !holdsValue(in.Record.Left, key, value):
		if live = in.taintWriter(key); live.Kind() == nodekey.Tool || live.Kind() == nodekey.Registration {
			return live
		}
	}
	if recorded, found := in.recordedWriter(key, value); found {
		return recorded
	}
	switch {
	case live == nodekey.Merged && in.Record.leaves(key, value):
		return in.Record.writerOf(key) // an annotation that is on record by its name alone
	case live == nodekey.Self && holdsValue(in.asked.earlier, key, value):
		return nodekey.OnRequest
	case live == nodekey.Self && (has(in.Record.Kept, key) || has(in.Record.Left, key)):
		return in.Record.writerOf(key) // a rule changed its value, and may give the old one back
	}
	return live
}

func (in *Input) recordedWriter(key nodekey.Key, value string) (name nodekey.Writer, found bool) {
	name, found = in.Record.writerOfValue(key, value)
	for _, snapshots := range [...][]Snapshot{in.Record.Former, in.asked.borrowed} {
		for i := 0; i < len(snapshots) && !found; i++ {
			name, found = snapshots[i].writerOfValue(key, value)
		}
	}
	return name, found
}

func (s *Snapshot) writerOfValue(key nodekey.Key, value string) (name nodekey.Writer, found bool) {
	switch {
	case holdsValue(s.Kept, key, value), holdsValue(s.Left, key, value):
		return s.writerOf(key), true
	case s.LeftOff != nil && holdsValue(s.LeftOff.Keys, key, value):
		return s.LeftOff.writerOf(key), true
	}
	return "", false
}

// taintWriter infers who wrote a taint that is new to the record. managedFields names one
// manager for all of a node's taints, who is only the last to have touched any.
func (in *Input) taintWriter(key nodekey.Key) nodekey.Writer {
	manager := in.Node.WriterOf(key)
	kind := manager.Kind()
	firstSight := !in.Record.Complete
	switch claim := in.Record.Claims[key]; {
	case claim != nil && claim.IsFor(in.live.Lookup(key)):
		return nodekey.Self
	case !firstSight && isDown(in.Node):
		return nodekey.Outage
	case manager == "", manager == nodekey.Self:
		return ""

	case firstSight && kind == nodekey.Registration:
		return manager
	case firstSight && kind != nodekey.Tool && in.watched:
		// The control plane and network agents touch the taints of every Node as it starts.
		return nodekey.Kubelet
	case firstSight && kind != nodekey.Tool:
		return ""

	// A kubelet adds no taint later, but k3s's control plane writes under the same name.
	case kind == nodekey.Registration, in.otherTaintsChanged(key.Name):
		return ""
	}
	return manager
}

// otherTaintsChanged reports whether a taint of another name has come or gone since the last run.
func (in *Input) otherTaintsChanged(name string) bool {
	isOther := func(key nodekey.Key) bool {
		return key.Field == report.FieldTaint && key.Name != name && !followsCondition(key)
	}
	for _, taint := range in.Node.Taints {
		if key := nodekey.Taint(taint.Key, taint.Effect); isOther(key) && !in.Record.hasTaint(key, taint.Value) {
			return true
		}
	}
	recorded := slices.Concat(in.Record.OtherTaints, slices.Collect(maps.Keys(in.Record.Kept)), slices.Collect(maps.Keys(in.Record.Left)))
	return slices.ContainsFunc(recorded, func(key nodekey.Key) bool { return isOther(key) && !in.live.Has(key) })
}

func isDown(node *cluster.Node) bool {
	return node.Ready == corev1.ConditionUnknown || node.Ready == corev1.ConditionFalse ||
		node.HasTaint(corev1.TaintNodeUnreachable) || node.HasTaint(corev1.TaintNodeNotReady)
}

// followsCondition is true of the taints that come and go with a node's state. They are never recorded.
func followsCondition(taint nodekey.Key) bool {
	_, refused := taint.Refused()
	return refused && taint.Listed(false).Rewritten
}

func (s *Snapshot) hasTaint(key nodekey.Key, value string) bool {
	return holdsValue(s.Kept, key, value) || holdsValue(s.Left, key, value) || slices.Contains(s.OtherTaints, key)
}
