package memory

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/address"
	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const nodeSection ledger.Section = "nodes"

// maxFormer bounds the earlier Nodes of one name that await a restore.
const maxFormer = 3

// Records returns the table of node records.
func Records(l *ledger.Ledger) ledger.Table[Record] { return ledger.Open[Record](l, nodeSection) }

// Record is what the ledger knows of one node name.
type Record struct {
	Snapshot
	// Former are earlier Nodes of this name whose keys are yet to be restored, newest first.
	Former []Snapshot `json:"former,omitempty"`
	// EarlierNames are the Nodes under other names whose keys this machine has taken over.
	EarlierNames []types.UID `json:"earlierNames,omitempty"`
	// SeenRenamed is set once a run has found that this Node's machine had another name.
	SeenRenamed bool `json:"seenRenamed,omitempty"`
	// Intent is what a patch that may be under way would add.
	Intent *rules.Ownership `json:"intent,omitempty"`
}

// Snapshot is what was recorded of one Node object.
type Snapshot struct {
	UID        types.UID `json:"uid"`
	ProviderID string    `json:"providerID,omitempty"`
	SystemUUID string    `json:"systemUUID,omitempty"`
	GoneAt     time.Time `json:"goneAt,omitzero"`
	// Cloned is set if another machine had the same systemUUID.
	Cloned bool `json:"cloned,omitempty"`

	// Kept are the keys to restore. Left are those to name instead, with no value for an annotation.
	Kept nodekey.Values `json:"kept,omitempty"`
	Left nodekey.Values `json:"left,omitempty"`
	writers
	// Addresses are those of the node, past or present, that its kept annotations hold.
	Addresses address.Set `json:"addresses,omitempty"`
	// OtherTaints are neither, and are recorded only to tell which taints are new.
	OtherTaints []nodekey.Key `json:"otherTaints,omitempty"`
	// Complete is false if the fields above may lack keys.
	Complete bool `json:"complete,omitempty"`
	// LeftOff is what earlier Nodes had and this one did not get.
	LeftOff *leftOff `json:"leftOff,omitempty"`
	rules.Ownership
}

// isEmpty reports whether there is nothing to restore or to name.
func (s *Snapshot) isEmpty() bool {
	return !s.HasRemovals() && len(s.Kept) == 0 && len(s.Left) == 0 && s.LeftOff == nil
}

func (s *Snapshot) dropKeys() {
	*s = Snapshot{UID: s.UID, ProviderID: s.ProviderID, SystemUUID: s.SystemUUID, GoneAt: s.GoneAt, Cloned: s.Cloned, Ownership: s.Ownership}
}

// snapshots returns the latest Node and the former ones.
func (r *Record) snapshots() []Snapshot {
	return slices.Concat([]Snapshot{r.Snapshot}, r.Former)
}

// refreshRecord brings a record, which is zero if there is none, up to date with the node.
// If the node has registered again, the recorded Node becomes a former one.
func refreshRecord(r Record, node *cluster.Node, live rules.Keys, clock ledger.Clock) Record {
	switch {
	case r.UID == node.UID:
		r.recoverIntent(live)
	case r.UID != "":
		if r.GoneAt.IsZero() {
			r.GoneAt = clock.Stamp()
		}
		former := r.Former
		// A Node with nothing to restore must not push out one that has something.
		if len(r.Kept) > 0 || !r.isEmpty() && len(former) < maxFormer {
			// Keep the oldest: it has the keys from before a series of failed rebuilds.
			former = slices.Concat([]Snapshot{r.Snapshot}, former[max(0, len(former)-maxFormer+1):])
		}
		r = Record{Former: former, EarlierNames: r.EarlierNames}
	}
	r.UID = node.UID
	r.ProviderID = node.ProviderID
	r.SystemUUID = node.SystemUUID
	r.GoneAt = time.Time{}
	r.Intent = nil
	return r
}

// recoverIntent adopts what an unanswered patch turns out to have written.
func (r *Record) recoverIntent(live rules.Keys) {
	if r.Intent == nil {
		return
	}
	r.Ownership = r.Clone()
	patchApplied := false
	for key, c := range r.Intent.Claims {
		if c != nil && c.IsFor(live.Lookup(key)) {
			r.SetClaim(key, c)
			patchApplied = true
		}
	}
	// A patch is atomic, so if one key was written, so was a "once" key that an agent has removed since.
	if patchApplied {
		for _, key := range r.Intent.Once {
			r.MarkOnce(key)
		}
	}
}

// knows reports whether the key was on this Node or an earlier one when last recorded.
func (r *Record) knows(key nodekey.Key) bool {
	had := func(s Snapshot) bool { return has(s.Kept, key) || s.Claims[key] != nil }
	return had(r.Snapshot) || slices.ContainsFunc(r.Former, had)
}

// sameAs is quick, and may call equal records different: it compares claims by pointer, and takes any intent for a difference.
func (r *Record) sameAs(other Record) bool {
	return r.Intent == nil && other.Intent == nil && r.SeenRenamed == other.SeenRenamed && slices.Equal(r.EarlierNames, other.EarlierNames) &&
		sameSnapshot(r.Snapshot, other.Snapshot) && slices.EqualFunc(r.Former, other.Former, sameSnapshot)
}

func sameSnapshot(a, b Snapshot) bool {
	sameMachine := a.UID == b.UID && a.ProviderID == b.ProviderID && a.SystemUUID == b.SystemUUID && a.GoneAt.Equal(b.GoneAt) && a.Cloned == b.Cloned
	sameKeys := maps.Equal(a.Kept, b.Kept) && maps.Equal(a.Left, b.Left) && slices.Equal(a.OtherTaints, b.OtherTaints) && a.Complete == b.Complete
	return sameMachine && sameKeys && a.Addresses.SameAs(b.Addresses) && a.sameWriters(b.writers) && a.LeftOff.sameAs(b.LeftOff) &&
		maps.Equal(a.Claims, b.Claims) && slices.Equal(a.Once, b.Once)
}
