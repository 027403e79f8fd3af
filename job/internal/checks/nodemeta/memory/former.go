package memory

import (
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// FormerNodes groups a node's earlier Nodes by what may be done with their keys.
type FormerNodes struct {
	Restorable RestoreSet
	// These wait: for the cloud provider, for a person, and for a second reading of the clock to confirm that they are too old.
	AwaitingProviderID, IdentityChanged, Renamed, Overdue RestoreSet
	// unused stay in the record, but give nothing unless a person asks.
	unused []Snapshot
}

// ClassifyFormerNodes leaves out only those older than keepFor: no guess about identity erases one.
func ClassifyFormerNodes(in *Input) FormerNodes {
	var former FormerNodes
	var nameReused []Snapshot
	for _, snapshot := range in.Record.Former {
		match := matchIdentity(snapshot, in.Node, in.filter.ByName, in.kin.uuidShared)
		switch {
		case in.clock.Passed(in.filter.KeepFor, snapshot.GoneAt):
		case match == matchNameReused:
			nameReused = append(nameReused, snapshot)
		case in.asked.force:
			former.Restorable.add(in, snapshot)
		case in.filter.Disabled:
			former.unused = append(former.unused, snapshot)
		case in.clock.Now.Sub(snapshot.GoneAt) > in.filter.KeepFor:
			former.Overdue.add(in, snapshot)
		case match == matchSameMachine:
			former.Restorable.add(in, snapshot)
		case match == matchAwaitingProviderID:
			former.AwaitingProviderID.add(in, snapshot)
		case match == matchIdentityChanged:
			former.IdentityChanged.add(in, snapshot)
		}
	}

	// A person who asks means another instance's keys only if there is nothing else to bring back.
	if in.asked.force && len(former.Restorable.snapshots) == 0 && in.Record.LeftOff == nil {
		former.Restorable.addAll(in, nameReused)
	} else {
		former.unused = append(former.unused, slices.DeleteFunc(nameReused, func(s Snapshot) bool { return len(s.Kept) == 0 })...)
	}
	former.Restorable.addAll(in, in.asked.borrowed)
	former.Restorable.addAsked(in)
	if !in.filter.Disabled {
		former.Renamed.addAll(in, in.kin.oldKeys)
	}
	return former
}

func (r *RestoreSet) addAll(in *Input, snapshots []Snapshot) {
	for _, snapshot := range snapshots {
		r.add(in, snapshot)
	}
}

// WaitingRestores are what each waiting group of [FormerNodes] would restore.
type WaitingRestores struct{ AwaitingProviderID, IdentityChanged, Renamed, Overdue []rules.Edit }

// stillWaiting returns the former Nodes that stay in the record after the patch, newest first.
// Once there is nothing for a person to decide, only the keys to name are left of a doubtful one.
func (f FormerNodes) stillWaiting(w WaitingRestores) []Snapshot {
	waiting := slices.Concat(f.unused, f.Overdue.snapshots, f.AwaitingProviderID.snapshots)
	for _, snapshot := range f.IdentityChanged.snapshots {
		if len(w.IdentityChanged) == 0 {
			snapshot.Kept = nil
		}
		if !snapshot.isEmpty() {
			waiting = append(waiting, snapshot)
		}
	}
	return newestFirst(waiting)
}

func newestFirst(snapshots []Snapshot) []Snapshot {
	slices.SortStableFunc(snapshots, func(a, b Snapshot) int { return b.GoneAt.Compare(a.GoneAt) })
	return snapshots
}

// The verdicts on a restore that only has to wait.
var (
	StillInitializing = check.Deferred(report.ReasonNodeInitializing, "the cloud provider has yet to say which machine it is")
	maybeTooOld       = check.Deferred(report.ReasonWaiting, "its record seems older than keepFor, which the next run's reading of the clock must confirm")
)

// IdentityChanged is the verdict on a node that may be another machine.
func IdentityChanged(node string) check.Verdict {
	verdict := check.Manual(report.ReasonIdentityChanged, text.Command(
		"if it is the same machine, run nodemend restore %s, or set identity: name under remember in the policy; if not, run nodemend forget %[1]s", node))
	verdict.Detail = "neither its providerID nor its systemUUID shows it to be the same machine"
	return verdict
}

// Renamed is the verdict on a machine whose keys are on record under another name.
func Renamed(node, oldName string) check.Verdict {
	verdict := check.Manual(report.ReasonRenamed, text.Command(
		"to move the keys, run nodemend restore %s --from %s; to do without them, delete the Node %[2]s if it is still there, and run nodemend forget %[2]s", node, oldName))
	verdict.Detail = "the same machine was registered as " + oldName
	return verdict
}

// Reason returns why a restore waits, or nil if none does.
func (w WaitingRestores) Reason(in *Input) *check.Verdict {
	switch {
	case len(w.AwaitingProviderID) > 0:
		return &StillInitializing
	case len(w.IdentityChanged) > 0:
		return new(IdentityChanged(in.Node.Name))
	case len(w.Renamed) > 0:
		return new(Renamed(in.Node.Name, in.kin.oldName))
	case len(w.Overdue) > 0:
		return &maybeTooOld
	}
	return nil
}
