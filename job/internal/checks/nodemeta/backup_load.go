package nodemeta

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

// Loading returns the check that first takes a backup's records into the ledger.
// They are then restored as any others are.
func Loading(backup *Backup, options Options) check.Definition {
	told := false // a run may make several passes
	definition := Define(options)
	definition.New = func(handle check.Handle) check.Check {
		return &loadingCheck{
			metadataCheck: newCheck(handle, options), backup: backup, told: &told,
			marks: ledger.Open[loadedMark](handle.Ledger, loadedSection),
		}
	}
	return definition
}

type loadingCheck struct {
	*metadataCheck
	backup *Backup
	marks  ledger.Table[loadedMark]
	told   *bool
	// outcome is what Record has to tell of the load.
	outcome check.Plan
}

// Observe fails on any damage, so that nothing is loaded in part.
func (c *loadingCheck) Observe(ctx context.Context) error {
	if err := c.metadataCheck.Observe(ctx); err != nil {
		return err
	}
	for _, name := range c.backup.names() {
		c.records.Get(name) // damage can show only when a record is decoded
		c.marks.Get(name)
	}
	return c.ledger.Damage()
}

// loadCounts are the names of a backup, by what became of them.
type loadCounts struct{ present, waiting, unchanged int }

func (c *loadingCheck) Plan() check.Plan {
	p := c.metadataCheck.Plan()
	p.Add(c.outcome)
	return p
}

func (c *loadingCheck) Record() {
	settingsNote := c.adoptSettings()
	c.expireMarks()

	names := c.namesToLoad()
	changed := map[string]bool{}
	failures := map[string]error{}
	for _, name := range names {
		changed[name], failures[name] = c.load(name)
	}
	c.metadataCheck.Record()
	p := &c.outcome

	// Counted only now, since recording drops departed nodes that are past the ledger's bounds.
	var counts loadCounts
	for _, name := range names {
		_, recorded := c.records.Get(name)
		switch {
		case failures[name] != nil:
			p.Findings = append(p.Findings, notLoadedFinding(name, failures[name].Error()))
		case changed[name] && !recorded:
			p.Findings = append(p.Findings, notLoadedFinding(name, "the ledger has no room for more nodes that are not here"))
		case recorded && c.nodes.Find(name) == nil:
			counts.waiting++
		case changed[name]:
			counts.present++
		default:
			counts.unchanged++
		}
	}
	if !*c.told {
		*c.told = true
		p.News = append(p.News, report.Notice{Code: report.NoticeBackupLoaded, Message: c.describe(counts) + settingsNote})
	}
}

// adoptSettings lets a cluster without a "remember" of its own go by the backup's, since it may not
// have its policy yet, and would leave off what was recorded on request. It returns a clause for people.
func (c *loadingCheck) adoptSettings() string {
	theirs := c.backup.header.Remember
	ownPolicy := c.remember.Policy
	switch {
	case c.remember.Disabled:
		return "; remember.enabled is false in policy " + ownPolicy + ", so only nodemend restore NODE restores a node"
	case theirs == nil:
		return ""
	case ownPolicy == "" || ownPolicy == backupPolicy:
		c.remember, _ = theirs.remember() // the backup is valid
		if err := ledger.Open[rememberSettings](c.ledger, settingSection).Put(rememberRecord, c.remember); err != nil {
			return fmt.Sprintf("; later runs need a policy with the backup's remember settings, since %v", err)
		}
		return "; the backup's remember settings apply until a policy has its own"
	case !slices.Equal(cluster.JSON(theirs), cluster.JSON(backupSettingsOf(c.remember))):
		return fmt.Sprintf("; the remember settings of policy %s apply, although the backup was made under %s", ownPolicy, cluster.JSON(theirs))
	}
	return ""
}

// expireMarks lets a record that has waited in vain be loaded again.
func (c *loadingCheck) expireMarks() {
	for name, mark := range c.marks.All() {
		if c.clock.Passed(c.remember.KeepFor, mark.At) {
			c.marks.Delete(name)
		}
	}
}

// namesToLoad puts the nodes that are there first, in case the ledger fills up.
func (c *loadingCheck) namesToLoad() []string {
	var present, absent []string
	for _, name := range c.backup.names() {
		switch {
		case !c.scope.IncludesName(name):
		case c.nodes.Find(name) != nil:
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
//   - What this cluster has recorded stays as it is, and counts as newer.
//   - A key that someone has removed does not come back. So a snapshot is loaded only once, a Node
//     that still exists is not restored, and the keys that the history shows as removed are left out.
//   - A record is kept for keepFor from now, however old the backup is.
func (c *loadingCheck) load(name string) (changed bool, err error) {
	node := c.nodes.Find(name)
	r, recorded := c.records.Get(name)
	mark, _ := c.marks.Get(name)
	// A record that was forgotten or dropped may come again, but not one that has moved to a new name.
	if mark.Digests == nil || !recorded && !c.hasJoinedUnderAnotherName(name) {
		mark.Digests = map[types.UID]string{}
	}

	for _, snapshot := range c.backup.nodes[name] {
		digest := digestOf(snapshot)
		loadedDigest, loadedBefore := mark.Digests[snapshot.UID]
		isSameNode := func(s nodeSnapshot) bool { return s.UID == snapshot.UID }
		stillExists := node != nil && node.UID == snapshot.UID
		switch {
		case stillExists && !recorded:
			r.nodeSnapshot = snapshot // only the ledger was lost, and with it the writers and claims
		case stillExists, snapshot.isEmpty(), digest == loadedDigest:
			continue
		case !loadedBefore && slices.ContainsFunc(r.snapshots(), isSameNode):
			continue // this cluster has recorded that Node itself
		case isSameNode(r.nodeSnapshot), node == nil && r.UID == "":
			r.nodeSnapshot = c.asFormer(name, snapshot)
		default:
			r.Former = append(slices.DeleteFunc(r.Former, isSameNode), c.asFormer(name, snapshot))
		}
		mark.Digests[snapshot.UID] = digest
		changed = true
	}
	if !changed {
		return false, nil
	}

	if node == nil {
		r.GoneAt = c.clock.Stamp()
		if hadDeparted := !c.backup.nodes[name][0].GoneAt.IsZero(); hadDeparted {
			r.GoneAt = r.GoneAt.Add(-time.Second) // so it is dropped for room before a node that was alive
		}
	}
	if err := c.records.Put(name, r); err != nil {
		return false, err
	}
	mark.At = c.clock.Stamp()
	_ = c.marks.Put(name, mark) // without room for it, only the history guards against a second load
	return true, nil
}

func (c *loadingCheck) hasJoinedUnderAnotherName(name string) bool {
	for _, snapshot := range c.backup.nodes[name] {
		for _, node := range c.nodes {
			if node.Name != name && matchIdentity(snapshot, node, false, false) == matchSameMachine {
				return true
			}
		}
	}
	return false
}

func digestOf(snapshot nodeSnapshot) string {
	const digestBytes = 6
	snapshot.GoneAt = time.Time{}
	sum := sha256.Sum256(cluster.JSON(snapshot))
	return hex.EncodeToString(sum[:digestBytes])
}

// asFormer returns the snapshot as that of a Node which has just left.
func (c *loadingCheck) asFormer(name string, snapshot nodeSnapshot) nodeSnapshot {
	snapshot.GoneAt = c.clock.Stamp()
	snapshot.Once = nil
	if left := snapshot.LeftOff; left != nil {
		snapshot.LeftOff = &leftOff{Keys: left.Keys, writers: left.writers, At: snapshot.GoneAt}
	}
	past, _ := c.journal.Of(name)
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

func (c *loadingCheck) describe(counts loadCounts) string {
	parts := []string{
		text.Count(counts.present, "record") + " loaded for nodes that are here",
		text.Count(counts.waiting, "record") + text.OneOrMany(counts.waiting, " waits for its node", " wait for their nodes") + " to join",
	}
	if counts.unchanged > 0 {
		parts = append(parts, text.Count(counts.unchanged, "record")+" with nothing new for this cluster")
	}
	return fmt.Sprintf("the backup of %s has %s: %s",
		c.backup.header.CreatedAt.Format(time.RFC3339), text.Count(len(c.backup.nodes), "node"), strings.Join(parts, ", "))
}

func notLoadedFinding(name, cause string) report.Finding {
	finding := check.About(cluster.Nodes.Named("", name), report.CheckNodeMetadata, report.CodeNotRecorded, name, "its record in the backup is not loaded")
	verdict := check.Manual(report.ReasonLedgerFull, "load the backup again once the node has joined, or make room with nodemend forget NODE")
	verdict.Detail = cause
	return verdict.On(finding)
}
