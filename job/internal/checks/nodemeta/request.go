package nodemeta

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// Request is a restore that a person asks for.
type Request struct {
	// Node gets its record back whatever its identity, unless From or At says what else it gets.
	Node string
	// From is an earlier name of the node.
	From string
	// At is when the node had the keys to put back.
	At config.Moment
}

// Restoring returns the check that also does what the request asks.
func Restoring(request Request, options Options) check.Definition {
	definition := Define(options)
	definition.New = func(handle check.Handle) check.Check {
		c := newCheck(handle, options)
		c.request = request
		return c
	}
	return definition
}

// asked is a request, as the planning of its node needs it.
type asked struct {
	force bool
	// borrowed is what is on record under the earlier name.
	borrowed []nodeSnapshot
	// earlier are the keys from the history.
	earlier nodekey.Values
}

func (c *metadataCheck) readRequest() (err error) {
	request := c.request
	if request.Node == "" {
		return nil
	}
	node := c.nodes.Find(request.Node)
	stored, err := c.recordOf(request.Node)
	switch {
	case node != nil && request.From != "" && c.ledger.Readable(node.Name):
		c.asked.borrowed, err = c.keysUnderOldName(node, request.From) // no run need have seen the new name
	case err != nil:
	case node == nil:
		err = check.BadInput(errors.New(text.Command("node %s has a record, but is not registered; restore it once its kubelet has joined, "+
			"or if it has joined under another name, run nodemend restore NEW --from %[1]s", request.Node)))
	case request.At.IsSet():
		err = c.readHistory(node.Name, stored.Kept, request.At.From(c.now))
	default:
		c.asked.force = true
	}
	return err
}

func (c *metadataCheck) readHistory(node string, kept nodekey.Values, at time.Time) (err error) {
	c.asked.earlier, err = c.journal.KeysAt(node, kept, at)
	if err != nil {
		return check.BadInput(err)
	}
	var left []leftKey
	for _, key := range c.journal.TooLongAt(node, at) {
		left = append(left, leftKey{key: key, why: "its value was too long for the history"})
	}
	if len(left) > 0 {
		c.requestWarnings = []report.Notice{notRestoredWarning(node, left)}
	}
	return nil
}

func (c *metadataCheck) keysUnderOldName(node *cluster.Node, oldName string) ([]nodeSnapshot, error) {
	old, err := c.recordOf(oldName)
	if err != nil {
		return nil, err
	}
	other := c.nodes.Find(oldName)
	if other == nil || other != node && !reports(other) {
		return old.snapshots(), nil
	}
	// Two machines may have swapped their names.
	uuid := machineUUID(node.SystemUUID)
	ours := slices.DeleteFunc(refreshRecord(old, other, keysOf(&cluster.Node{}), c.clock).Former, func(s nodeSnapshot) bool { return machineUUID(s.SystemUUID) != uuid })
	if other == node || uuid == "" || len(ours) == 0 {
		return nil, check.BadInput(errors.New(text.Command("--from: node %s is registered and reporting, so its keys are its own; "+
			"if its machine is now %s, first delete the old Node: kubectl delete node %[1]s", oldName, node.Name)))
	}
	return ours, nil
}

// finishMove drops the record under the old name, once the node has its keys.
func (c *metadataCheck) finishMove(node string) {
	if from := c.request.From; node == c.request.Node && from != "" && c.nodes.Find(from) == nil {
		c.records.Delete(from)
	}
}

// nothingToRestore says why a request changes nothing.
func (c *metadataCheck) nothingToRestore(in *nodeInput, d *decision) report.Notice {
	name := in.node.Name
	var why string
	switch {
	case c.request.At.IsSet():
		why = "it has every remembered key that it had at " + c.request.At.From(c.now).UTC().Format(time.RFC3339) + ", except any that a rule decides or a warning names"
	case d.renamed:
		why = text.Command("its keys are on record under its old name; run nodemend restore %s --from %s", name, in.kin.oldName)
	case d.unpatched.LeftOff != nil:
		why = "these keys were left off: " + describeLeft(d.unpatched.LeftOff.explain(in.filter)) + "; " + howToBringBack(name)
	case len(in.record.Former) > 0 || len(in.asked.borrowed) > 0:
		why = "it has every key on record that is to be restored, or the record is older than keepFor"
	case in.filter.Disabled:
		why = "remember.enabled is false, so nothing is recorded"
	default:
		why = text.Command("no earlier Node of that name awaits a restore; for a key that was removed, run nodemend restore %s --at TIME, "+
			"and for a machine that had another name, add --from OLD", name)
	}
	return report.Notice{Code: report.NoticeNothingToRestore, Message: fmt.Sprintf("nothing is restored to node %s: %s", name, why)}
}

func (l *leftOff) explain(filter keyFilter) (left []leftKey) {
	for _, key := range slices.SortedFunc(maps.Keys(l.Keys), nodekey.Compare) {
		why := filter.fateOf(key, l.writerOf(key)).whyLeftOff
		if why == "" {
			why = notRememberedThen
		}
		left = append(left, leftKey{key: key, why: why})
	}
	return left
}
