package nodemeta

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

const nodeSection ledger.Section = "nodes"

// maxFormer bounds the earlier Nodes of one name that await a restore.
const maxFormer = 3

func nodeRecords(l *ledger.Ledger) ledger.Table[record] { return ledger.Open[record](l, nodeSection) }

// record is what the ledger knows of one node name.
type record struct {
	nodeSnapshot
	// Former are earlier Nodes of this name whose keys are yet to be restored, newest first.
	Former []nodeSnapshot `json:"former,omitempty"`
	// EarlierNames are the Nodes under other names whose keys this machine has taken over.
	EarlierNames []types.UID `json:"earlierNames,omitempty"`
	// Intent is what a patch that may be under way would add.
	Intent *ownership `json:"intent,omitempty"`
}

// nodeSnapshot is what was recorded of one Node object.
type nodeSnapshot struct {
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
	// OtherTaints are neither, and are recorded only to tell which taints are new.
	OtherTaints []nodekey.Key `json:"otherTaints,omitempty"`
	// Complete is false if the fields above may lack keys, as in a record of the first release.
	Complete bool `json:"complete,omitempty"`
	// LeftOff is what earlier Nodes had and this one did not get.
	LeftOff *leftOff `json:"leftOff,omitempty"`
	ownership
}

// isEmpty reports whether there is nothing to restore or to name.
func (s *nodeSnapshot) isEmpty() bool {
	return len(s.Kept) == 0 && len(s.Left) == 0 && s.LeftOff == nil
}

func (s *nodeSnapshot) dropKeys() {
	*s = nodeSnapshot{UID: s.UID, ProviderID: s.ProviderID, SystemUUID: s.SystemUUID, GoneAt: s.GoneAt, Cloned: s.Cloned, ownership: s.ownership}
}

// snapshots returns the latest Node and the former ones.
func (r *record) snapshots() []nodeSnapshot {
	return slices.Concat([]nodeSnapshot{r.nodeSnapshot}, r.Former)
}

// ownership is what policies have done to a Node. Records share it, so clone it before a change. It is not kept on the Node,
// because a kubelet can write its own Node's annotations.
type ownership struct {
	Claims map[nodekey.Key]*claim `json:"claims,omitempty"`
	// Once are the keys of "once" rules that were already applied, sorted.
	Once []nodekey.Key `json:"once,omitempty"`
}

// claim makes a key a policy's own. It is never changed in place.
type claim struct {
	Policy string `json:"policy"`
	// Value is what the policy wrote, in its [claimedForm]. That of a displaced claim is whole.
	Value string `json:"value"`
	// Replaced is what the key held before any policy, or nil for absence.
	Replaced *string `json:"replaced,omitempty"`
	// Displaced is the claim of a policy that the run which wrote Value had not loaded.
	Displaced *claim `json:"displaced,omitempty"`
}

func (o *ownership) setClaim(key nodekey.Key, c *claim) {
	switch {
	case c == nil:
		delete(o.Claims, key)
	case o.Claims == nil:
		o.Claims = map[nodekey.Key]*claim{key: c}
	default:
		o.Claims[key] = c
	}
}

func (o *ownership) markOnce(key nodekey.Key) {
	if i, done := slices.BinarySearchFunc(o.Once, key, nodekey.Compare); !done {
		o.Once = slices.Insert(o.Once, i, key)
	}
}

func (o *ownership) clone() ownership {
	return ownership{Claims: maps.Clone(o.Claims), Once: slices.Clone(o.Once)}
}

// refreshRecord brings a record, which is zero if there is none, up to date with the node.
// If the node has registered again, the recorded Node becomes a former one.
func refreshRecord(r record, node *cluster.Node, live nodeKeys, clock ledger.Clock) record {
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
			former = slices.Concat([]nodeSnapshot{r.nodeSnapshot}, former[max(0, len(former)-maxFormer+1):])
		}
		r = record{Former: former, EarlierNames: r.EarlierNames}
	}
	r.UID = node.UID
	r.ProviderID = node.ProviderID
	r.SystemUUID = node.SystemUUID
	r.GoneAt = time.Time{}
	r.Intent = nil
	return r
}

// recoverIntent adopts what an unanswered patch turns out to have written.
func (r *record) recoverIntent(live nodeKeys) {
	if r.Intent == nil {
		return
	}
	r.ownership = r.clone()
	patchApplied := false
	for key, c := range r.Intent.Claims {
		if c != nil && c.isFor(live.lookup(key)) {
			r.setClaim(key, c)
			patchApplied = true
		}
	}
	// A patch is atomic, so if one key was written, so was a "once" key that an agent has removed since.
	if patchApplied {
		for _, key := range r.Intent.Once {
			r.markOnce(key)
		}
	}
}

// knows reports whether the key was on this Node or an earlier one when last recorded.
func (r *record) knows(key nodekey.Key) bool {
	had := func(s nodeSnapshot) bool { return has(s.Kept, key) || s.Claims[key] != nil }
	return had(r.nodeSnapshot) || slices.ContainsFunc(r.Former, had)
}

// sameAs is quick, and may call equal records different: it compares claims by pointer, and takes any intent for a difference.
func (r *record) sameAs(other record) bool {
	return r.Intent == nil && other.Intent == nil && slices.Equal(r.EarlierNames, other.EarlierNames) &&
		sameSnapshot(r.nodeSnapshot, other.nodeSnapshot) && slices.EqualFunc(r.Former, other.Former, sameSnapshot)
}

func sameSnapshot(a, b nodeSnapshot) bool {
	sameMachine := a.UID == b.UID && a.ProviderID == b.ProviderID && a.SystemUUID == b.SystemUUID && a.GoneAt.Equal(b.GoneAt) && a.Cloned == b.Cloned
	sameKeys := maps.Equal(a.Kept, b.Kept) && maps.Equal(a.Left, b.Left) && slices.Equal(a.OtherTaints, b.OtherTaints) && a.Complete == b.Complete
	return sameMachine && sameKeys && a.sameWriters(b.writers) && a.LeftOff.sameAs(b.LeftOff) &&
		maps.Equal(a.Claims, b.Claims) && slices.Equal(a.Once, b.Once)
}
