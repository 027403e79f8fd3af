package memory

import (
	"cmp"
	"maps"
	"slices"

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
//   - A tool or a program that managedFields names for a label, an annotation or the cordon is its writer.
//   - Otherwise a value keeps the writer that was recorded with it, on this Node or an earlier one.
//     So nodemend's own write changes no writer, however often the node is rebuilt.
//   - A taint gets its writer once, when it is first seen: see [Input.taintWriter].
func (in *Input) writerOf(key nodekey.Key, value string) nodekey.Writer {
	isTaint := key.Field == report.FieldTaint
	live := nodekey.Self
	if in.live.HoldsValue(key, value) {
		live = in.Node.WriterOf(key)
	}
	if !isTaint && live.Kind() != nodekey.Undecided {
		return live
	}
	if recorded, found := in.recordedWriter(key, value); found {
		return recorded
	}
	switch {
	case live == nodekey.Self && holdsValue(in.asked.earlier, key, value):
		return nodekey.OnRequest
	case live == nodekey.Self && (has(in.Record.Kept, key) || has(in.Record.Left, key)):
		return in.Record.writerOf(key) // a rule changed its value, and may give the old one back
	case live != nodekey.Self && isTaint:
		return in.taintWriter(key, live)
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

// taintWriter takes the manager of all the node's taints, who is only the last to have touched any.
// It wrote this taint only if no other is new. Without a last run to compare with, a program may
// just have removed a taint of its own, as a network agent does once it has started.
func (in *Input) taintWriter(key nodekey.Key, manager nodekey.Writer) nodekey.Writer {
	if !in.watched && manager.Kind() != nodekey.Tool {
		return ""
	}
	for _, taint := range in.Node.Taints {
		other := nodekey.Taint(taint.Key, taint.Effect)
		if other != key && !followsCondition(other) && !in.Record.hasTaint(other, taint.Value) {
			return ""
		}
	}
	return manager
}

// followsCondition is true of the taints that come and go with a node's state. They are never recorded.
func followsCondition(taint nodekey.Key) bool {
	_, refused := taint.Refused()
	return refused && taint.Listed(false).Rewritten
}

func (s *Snapshot) hasTaint(key nodekey.Key, value string) bool {
	return holdsValue(s.Kept, key, value) || holdsValue(s.Left, key, value) || slices.Contains(s.OtherTaints, key)
}
