package memory

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

// FormerNodes groups a node's earlier Nodes by what may be done with their keys.
type FormerNodes struct {
	Restorable RestoreSet
	// These wait: for the cloud provider, for a person, and for the next run. That confirms by a second
	// reading of the clock that they are too old, or restores the keys that a person has not chosen.
	AwaitingProviderID, IdentityChanged, Renamed, Overdue RestoreSet
	// unused stay in the record, but give nothing unless a person asks.
	unused []Snapshot
}

// ClassifyFormerNodes leaves out only those older than keepFor: no guess about identity erases one.
func ClassifyFormerNodes(in *Input) FormerNodes {
	var former FormerNodes
	if in.asked.onlyRecord {
		former.unused = in.formerInTime()
		return former
	}
	var nameReused []Snapshot
	for _, snapshot := range in.formerInTime() {
		match := in.match(snapshot)
		switch {
		case match == matchNameReused:
			nameReused = append(nameReused, snapshot)
		case in.asked.force && (in.asked.byName || match == matchSameMachine):
			former.restore(in, snapshot)
		case in.filter.Disabled:
			former.unused = append(former.unused, snapshot)
		case in.clock.Now.Sub(snapshot.GoneAt) > in.filter.KeepFor:
			former.Overdue.add(in, snapshot)
		case match == matchSameMachine:
			former.restore(in, snapshot)
		case match == matchAwaitingProviderID:
			former.AwaitingProviderID.add(in, snapshot)
		case match == matchIdentityChanged:
			former.IdentityChanged.add(in, snapshot)
		}
	}

	// A person who asks means another instance's keys only if there is nothing else to bring back.
	meansAnother := in.asked.force && in.asked.byName && len(former.Restorable.snapshots) == 0 && in.Record.LeftOff == nil
	for _, snapshot := range nameReused {
		if meansAnother {
			former.restore(in, snapshot)
		} else if len(snapshot.Kept) > 0 {
			former.unused = append(former.unused, snapshot)
		}
	}
	former.Restorable.addAll(in, in.asked.borrowed)
	former.Restorable.addAsked(in)
	maps.DeleteFunc(former.Restorable.Keys, func(key nodekey.Key, _ rules.KeyState) bool { return !in.asked.keys.has(key) })
	if !in.filter.Disabled {
		former.Renamed.addAll(in, in.kin.oldKeys)
	}
	return former
}

// restore takes the keys that a person has chosen, which without --key are all. The others go on waiting.
func (f *FormerNodes) restore(in *Input, snapshot Snapshot) {
	chosen, rest := in.asked.keys.split(snapshot)
	f.Restorable.add(in, chosen)
	switch match := in.match(snapshot); {
	case rest.isEmpty():
	case match == matchNameReused:
		f.unused = append(f.unused, rest)
	case match == matchIdentityChanged:
		f.IdentityChanged.add(in, rest)
	default:
		f.Overdue.add(in, rest)
	}
}

func (in *Input) match(former Snapshot) identityMatch {
	return matchIdentity(former, in.Node, in.filter.ByName, in.kin.uuidShared)
}

// formerInTime returns the former Nodes that keepFor has not ended. A machine that came back in time
// waits only for nodemend, so its time starts anew when half is used up: for all its Nodes, which keeps their order.
func (in *Input) formerInTime() []Snapshot {
	former := slices.DeleteFunc(slices.Clone(in.Record.Former), func(s Snapshot) bool { return in.clock.Passed(in.filter.KeepFor, s.GoneAt) })
	isBack := func(s Snapshot) bool {
		return in.stored.UID == in.Node.UID && !in.filter.Disabled && in.match(s) == matchSameMachine
	}
	if slices.ContainsFunc(former, func(s Snapshot) bool { return isBack(s) && in.clock.Now.Sub(s.GoneAt) > in.filter.KeepFor/2 }) {
		for i := range former {
			if isBack(former[i]) {
				former[i].GoneAt = in.clock.Stamp()
			}
		}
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
	notChosen         = check.Deferred(report.ReasonWaiting, "the next run restores the keys that --key leaves out")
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
	case len(w.Overdue) > 0 && len(in.asked.keys) > 0:
		return &notChosen
	case len(w.Overdue) > 0:
		return &maybeTooOld
	}
	return nil
}
