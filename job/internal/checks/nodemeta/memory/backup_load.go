package memory

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/report"
)

const loadedSection ledger.Section = "loaded"

// loadedMark is what backups have brought to one name, so that it is not brought twice.
type loadedMark struct {
	At time.Time `json:"at"`
	// Digests are of the snapshots.
	Digests map[types.UID]string `json:"digests"`
}

// Load takes a backup's records into the ledger, from where they are restored as any others are.
type Load struct {
	*Memory
	backup *Backup
	keys   KeyChoice
	marks  ledger.Table[loadedMark]

	settingsNote string
	changed      map[string]bool
	failures     map[string]error
}

// NewLoad changes nothing yet. It fails on any damage, so that nothing is loaded in part.
func (m *Memory) NewLoad(backup *Backup, keys KeyChoice) (*Load, error) {
	l := &Load{
		Memory: m, backup: backup, keys: keys, marks: ledger.Open[loadedMark](m.ledger, loadedSection),
		changed: map[string]bool{}, failures: map[string]error{},
	}
	for _, name := range backup.names() {
		l.records.Get(name) // damage can show only when a record is decoded
		l.marks.Get(name)
		if node := m.nodes.Find(name); node != nil {
			m.scope.Admit(node, func() labels.Set {
				return lostLabels(node, slices.DeleteFunc(backup.snapshotsOf(name), func(s Snapshot) bool { return s.UID == node.UID }))
			})
		}
	}
	return l, m.ledger.Damage()
}

// loadCounts are the names of a backup, by what became of them.
type loadCounts struct{ present, waiting, unchanged int }

// TakeIn stores the backup's records and settings.
func (l *Load) TakeIn() {
	l.settingsNote = l.adoptSettings()
	l.expireMarks()
	for _, name := range l.namesToLoad() {
		l.changed[name], l.failures[name] = l.load(name)
	}
}

// Outcome must be asked once the cluster is recorded, since that drops departed nodes which are past the ledger's bounds.
func (l *Load) Outcome() (notLoaded []report.Finding, loaded report.Notice) {
	var counts loadCounts
	for _, name := range l.namesToLoad() {
		recorded := l.IsOnRecord(name)
		switch {
		case l.failures[name] != nil:
			notLoaded = append(notLoaded, notLoadedFinding(name, l.failures[name].Error()))
		case l.changed[name] && !recorded:
			notLoaded = append(notLoaded, notLoadedFinding(name, "the ledger has no room for more nodes that are not here"))
		case recorded && l.nodes.Find(name) == nil:
			counts.waiting++
		case l.changed[name]:
			counts.present++
		default:
			counts.unchanged++
		}
	}
	return notLoaded, report.Notice{Code: report.NoticeBackupLoaded, Message: l.describe(counts) + l.settingsNote}
}

// adoptSettings lets a cluster without a "remember" of its own go by the backup's, since it may not
// have its policy yet, and would leave off what was recorded on request. It returns a clause for people.
func (l *Load) adoptSettings() string {
	theirs := l.backup.header.Remember
	ownPolicy := l.remember.Policy
	switch {
	case l.remember.Disabled:
		return "; remember.enabled is false in policy " + ownPolicy + ", so only nodemend restore NODE restores a node"
	case theirs == nil:
		return ""
	case ownPolicy == "" || ownPolicy == backupPolicy:
		l.remember, _ = theirs.remember() // the backup is valid
		if err := settingRecords(l.ledger).Put(rememberRecord, l.remember); err != nil {
			return fmt.Sprintf("; later runs need a policy with the backup's remember settings, since %v", err)
		}
		return "; the backup's remember settings apply until a policy has its own"
	case !slices.Equal(cluster.JSON(theirs), cluster.JSON(backupSettingsOf(l.remember))):
		return fmt.Sprintf("; the remember settings of policy %s apply, although the backup was made under %s", ownPolicy, cluster.JSON(theirs))
	}
	return ""
}

// expireMarks lets a record that has waited in vain be loaded again.
func (l *Load) expireMarks() {
	for name, mark := range l.marks.All() {
		if l.clock.Passed(l.remember.KeepFor, mark.At) {
			l.marks.Delete(name)
		}
	}
}

// namesToLoad puts the nodes that are there first, in case the ledger fills up.
func (l *Load) namesToLoad() []string {
	var present, absent []string
	for _, name := range l.backup.names() {
		switch {
		case !l.scope.IncludesName(name):
		case l.nodes.Find(name) != nil:
			present = append(present, name)
		default:
			absent = append(absent, name)
		}
	}
	return append(present, absent...)
}

// load makes the backup's Nodes of one name former Nodes of that name.
//
// Invariants:
//   - What this cluster has recorded counts as newer, unless its history shows otherwise: see [Load.newerKeys].
//   - A key that someone has removed does not come back. So a snapshot is loaded only once,
//     and the keys that the history shows as removed are left out.
//   - A record is kept for keepFor from now, however old the backup is.
func (l *Load) load(name string) (changed bool, err error) {
	node := l.nodes.Find(name)
	r, recorded := l.records.Get(name)
	mark, _ := l.marks.Get(name)
	// A record that was forgotten or dropped may come again, but not one that has moved to a new name.
	if mark.Digests == nil || !recorded && !l.hasJoinedUnderAnotherName(name) {
		mark.Digests = map[types.UID]string{}
	}

	snapshots := l.backup.snapshotsOf(name)
	for _, whole := range snapshots {
		snapshot, _ := l.keys.split(whole)
		digest := digestOf(snapshot)
		loadedDigest, loadedBefore := mark.Digests[snapshot.UID]
		isSameNode := func(s Snapshot) bool { return s.UID == snapshot.UID }
		stillExists := node != nil && node.UID == snapshot.UID
		switch {
		case stillExists && !recorded:
			r.Snapshot = whole // only the ledger was lost, and with it the writers and claims
		case stillExists:
			l.askForNewerKeys(node, r.Snapshot, snapshot)
			continue
		case snapshot.isEmpty(), digest == loadedDigest:
			continue
		case !loadedBefore && slices.ContainsFunc(r.snapshots(), isSameNode):
			// This cluster has recorded that Node itself.
			all := r.snapshots()
			if l.takeNewerKeys(name, &all[slices.IndexFunc(all, isSameNode)], snapshot) {
				r.Snapshot, r.Former = all[0], all[1:]
				changed = true
			}
			continue
		case isSameNode(r.Snapshot), node == nil && r.UID == "":
			r.Snapshot = l.asFormer(name, snapshot)
		default:
			r.Former = append(slices.DeleteFunc(r.Former, isSameNode), l.asFormer(name, snapshot))
		}
		mark.Digests[snapshot.UID] = digest
		changed = true
	}
	if !changed {
		return l.asked[name].fromBackup, nil
	}

	if node == nil {
		r.GoneAt = l.clock.Stamp()
		if hadDeparted := !snapshots[0].GoneAt.IsZero(); hadDeparted {
			r.GoneAt = r.GoneAt.Add(-time.Second) // so it is dropped for room before a node that was alive
		}
	}
	if err := l.records.Put(name, r); err != nil {
		return false, err
	}
	mark.At = l.clock.Stamp()
	_ = l.marks.Put(name, mark) // without room for it, only the history guards against a second load
	return true, nil
}

func (l *Load) hasJoinedUnderAnotherName(name string) bool {
	for _, snapshot := range l.backup.snapshotsOf(name) {
		for _, node := range l.nodes {
			if node.Name != name && matchIdentity(snapshot, node, false, false) == matchSameMachine {
				return true
			}
		}
	}
	return false
}

func digestOf(snapshot Snapshot) string {
	const digestBytes = 6
	snapshot.GoneAt = time.Time{}
	sum := sha256.Sum256(cluster.JSON(snapshot))
	return hex.EncodeToString(sum[:digestBytes])
}

// asFormer returns the snapshot as that of a Node which has just left.
func (l *Load) asFormer(name string, snapshot Snapshot) Snapshot {
	snapshot.GoneAt = l.clock.Stamp()
	snapshot.Once = nil
	if left := snapshot.LeftOff; left != nil {
		snapshot.LeftOff = &leftOff{Keys: left.Keys, writers: left.writers, At: snapshot.GoneAt, Missed: left.Missed}
	}
	past, _ := l.journal.Of(name)
	removed := removedKeys(past)
	snapshot.Kept = maps.Clone(snapshot.Kept)
	maps.DeleteFunc(snapshot.Kept, func(key nodekey.Key, _ string) bool { return removed[key] })
	return snapshot
}

// removedKeys returns the keys whose last change was a removal. What a rebuild lost was not removed.
func removedKeys(past history.Past) map[nodekey.Key]bool {
	removed := map[nodekey.Key]bool{}
	var rebuiltAt time.Time
	changedSinceRebuild := map[nodekey.Key]bool{}
	for _, e := range past.Entries {
		if e.Kind == history.Rebuild {
			rebuiltAt = e.At
			clear(changedSinceRebuild)
		}
		if e.Kind == history.Change {
			byRebuild := e.At.Equal(rebuiltAt) && !changedSinceRebuild[e.Key]
			removed[e.Key] = e.To == nil && !byRebuild
			changedSinceRebuild[e.Key] = true
		}
	}
	return removed
}

func (l *Load) describe(counts loadCounts) string {
	parts := []string{
		text.Count(counts.present, "record") + " loaded for nodes that are here",
		text.Count(counts.waiting, "record") + text.OneOrMany(counts.waiting, " waits for its node", " wait for their nodes") + " to join",
	}
	if counts.unchanged > 0 {
		parts = append(parts, text.Count(counts.unchanged, "record")+" with nothing new for this cluster")
	}
	return fmt.Sprintf("the backup of %s has %s: %s",
		l.backup.header.CreatedAt.Format(time.RFC3339), text.Count(len(l.backup.nodes), "node"), strings.Join(parts, ", "))
}

func notLoadedFinding(name, cause string) report.Finding {
	finding := check.About(cluster.Nodes.Named("", name), report.CheckNodeMetadata, report.CodeNotRecorded, name, "its record in the backup is not loaded")
	verdict := check.Manual(report.ReasonLedgerFull, "load the backup again once the node has joined, or make room with nodemend forget NODE")
	verdict.Detail = cause
	return verdict.On(finding)
}
