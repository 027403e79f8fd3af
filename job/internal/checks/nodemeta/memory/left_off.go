package memory

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// LeftKey is a key that an earlier Node had, and that a restore does not bring back.
type LeftKey struct {
	key   nodekey.Key
	value string
	by    nodekey.Writer
	why   string
	to    leftTo
}

// leftTo is who may put a left key back.
type leftTo int

const (
	// toItsProgram includes the node's registration.
	toItsProgram leftTo = iota
	toAPerson
	// toNobody is what a drain added, or the settings leave off.
	toNobody
)

// leftTo takes an unknown writer for a person if nothing but caution keeps the key off.
func (f keyFilter) leftTo(k LeftKey, why string) leftTo {
	kind := k.by.Kind()
	switch {
	case kind != nodekey.Tool && kind != nodekey.Undecided:
		return toItsProgram
	case k.key == nodekey.Cordon, k.key.Name == nodekey.PendingName, why == addedInDrain, why == ignored:
		return toNobody
	case kind == nodekey.Tool, why == evictsOnAGuess, f.fateOfValue(k.key, k.value, k.by).restored():
		return toAPerson
	}
	return toItsProgram
}

// leftOff holds the labels and taints that restores left off, until the node has them
// or keepFor has passed since the latest and none is missed. It is never changed in place.
type leftOff struct {
	Keys nodekey.Values `json:"keys"`
	writers
	At time.Time `json:"at"`
	// Missed says why each key of a person was left off, annotations too, until it is back or is dismissed.
	Missed map[nodekey.Key]string `json:"missed,omitempty"`
}

// hasValue reports whether the record holds the key's value when it is not to be restored.
func hasValue(key nodekey.Key) bool {
	return key.Field == report.FieldLabel || key.Field == report.FieldTaint
}

// stillLacking returns the left keys that the node will lack after the edits too, sorted.
func stillLacking(left map[nodekey.Key]LeftKey, node *cluster.Node, edits []rules.Edit) (lacking []LeftKey) {
	if len(left) == 0 {
		return nil
	}
	values := rules.KeysAfter(node, edits)
	for _, key := range slices.SortedFunc(maps.Keys(left), nodekey.Compare) {
		if !values.Has(key) {
			lacking = append(lacking, left[key])
		}
	}
	return lacking
}

// newLeftOff adds the keys of a restore to those of earlier ones, less what the node has now. It returns nil for none.
func newLeftOff(in *Input, restoring []Snapshot, added []LeftKey, values rules.Keys) *leftOff {
	if in.Record.LeftOff == nil && len(restoring) == 0 {
		return nil
	}
	next := &leftOff{Keys: nodekey.Values{}, Missed: map[nodekey.Key]string{}}
	by := map[nodekey.Key]nodekey.Writer{}
	add := func(key nodekey.Key, value string, name nodekey.Writer, at time.Time) {
		if !hasValue(key) || values.Has(key) || has(next.Keys, key) {
			return
		}
		next.Keys[key] = value
		by[key] = name
		if at.After(next.At) {
			next.At = at
		}
	}
	miss := func(key nodekey.Key, why string) {
		if !values.Has(key) && !has(next.Missed, key) {
			next.Missed[key] = why
		}
	}
	for _, left := range added {
		add(left.key, left.value, left.by, in.clock.Stamp())
		if left.to == toAPerson {
			miss(left.key, left.why)
		}
	}
	for _, earlier := range in.leftOffIn(restoring) {
		for key, value := range earlier.Keys {
			add(key, value, earlier.writerOf(key), earlier.At)
		}
		for key, why := range earlier.Missed {
			miss(key, why)
		}
	}
	if len(next.Keys)+len(next.Missed) == 0 {
		return nil
	}
	next.writers = newWriters(by)
	return next
}

// leftOffIn returns what earlier restores left off, on this Node and on those, newest first.
func (in *Input) leftOffIn(snapshots []Snapshot) (all []*leftOff) {
	for _, s := range slices.Concat([]Snapshot{in.Record.Snapshot}, snapshots) {
		if s.LeftOff != nil && (len(s.LeftOff.Missed) > 0 || !in.clock.Passed(in.filter.KeepFor, s.LeftOff.At)) {
			all = append(all, s.LeftOff)
		}
	}
	return all
}

// hasNamed reports whether an earlier restore to this Node has left the key off.
func (l *leftOff) hasNamed(left LeftKey) bool { return l != nil && has(l.Keys, left.key) }

func (l *leftOff) sameAs(other *leftOff) bool {
	if l == nil || other == nil {
		return l == other
	}
	return l.At.Equal(other.At) && maps.Equal(l.Keys, other.Keys) && maps.Equal(l.Missed, other.Missed)
}

// NotRestoredWarning tells a person who has asked for a restore which keys it leaves off.
func NotRestoredWarning(node string, left []LeftKey) report.Notice {
	message := fmt.Sprintf("node %s lacks keys that it had, which are not restored: %s", node, describeLeft(left))
	if slices.ContainsFunc(left, func(l LeftKey) bool { return hasValue(l.key) }) {
		message += "; " + howToBringBack(node)
	}
	return report.Notice{Code: report.NoticeNotRestored, Message: message}
}

func howToBringBack(node string) string {
	return text.Command("to bring back a label or taint, add it to remember.include in the policy, then run nodemend restore %s", node)
}

func describeLeft(left []LeftKey) string {
	var each []string
	for _, l := range left {
		each = append(each, fmt.Sprintf("%s (%s)", l.key, l.why))
	}
	return text.Some(each, leftKeysNamed)
}

// leftKeysNamed is how many left-off keys a message names.
const leftKeysNamed = 100
