package memory

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// keysInHint is how many keys a hint names one by one.
const keysInHint = 5

// LacksPeoplesKeys reports whether a person has yet to decide on a key that was left off.
func (r *Record) LacksPeoplesKeys() bool { return r.LeftOff != nil && len(r.LeftOff.Missed) > 0 }

// NotRestoredFinding names those keys, of which there must be one.
func (r *Record) NotRestoredFinding(node *cluster.Node) report.Finding {
	var missed []LeftKey
	var changes []report.Change
	for _, key := range slices.SortedFunc(maps.Keys(r.LeftOff.Missed), nodekey.Compare) {
		missed = append(missed, LeftKey{key: key, value: r.LeftOff.Keys[key], why: r.LeftOff.Missed[key]})
		if hasValue(key) {
			changes = append(changes, report.Change{Field: key.Field, Key: key.ID(), To: lookup(r.LeftOff.Keys, key)})
		}
	}
	finding := check.About(node.Ref(), report.CheckNodeMetadata, report.CodeNotRestored, node.Name, "it lacks keys that people had set: "+describeLeft(missed))
	finding.Changes = changes
	hint := "to bring a key back, set it again, as with " + commandToSet(node.Name, missed[0]) +
		"; to do without, run " + commandToDismiss(node.Name, missed)
	return check.Manual(report.ReasonLeftOff, hint).On(finding)
}

func commandToSet(node string, l LeftKey) string {
	switch l.key.Field {
	case report.FieldLabel:
		return text.Command("kubectl label node %s %s", node, l.key.Name+"="+l.value)
	case report.FieldTaint:
		return text.Command("kubectl taint node %s %s", node, taintText(l.key, l.value))
	}
	return text.Command("kubectl annotate node %s %s", node, l.key.Name+"=VALUE")
}

// taintText spells a taint as kubectl and the policy do.
func taintText(key nodekey.Key, value string) string {
	if value == "" {
		return key.ID()
	}
	return key.Name + "=" + value + ":" + string(key.Effect)
}

func commandToDismiss(node string, missed []LeftKey) string {
	if len(missed) > keysInHint {
		return text.Command("nodemend forget %s %s", node, "*")
	}
	command := text.Command("nodemend forget %s", node)
	for _, l := range missed {
		command += text.Command(" %s", l.key.Name)
	}
	return command
}
