package memory

import (
	"maps"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/nodemend/nodemend/job/internal/checks/nodemeta/rules"
	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger/history"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// newerKeys compares two snapshots of one Node, and returns the backup's with only the keys in which it is ahead.
// Those differ although the history shows no change since the backup: the cluster has gone back to a snapshot of etcd.
func (l *Load) newerKeys(name string, own, theirs Snapshot) Snapshot {
	takenAt := l.backup.header.CreatedAt
	changes, whole := l.journal.ChangesSince(name, takenAt)
	theirs.Left, theirs.LeftOff = nil, nil
	return theirs.only(func(key nodekey.Key) bool {
		value := theirs.Kept[key]
		// Within the backup's own second, only the value shows which came first.
		isLater := func(e history.Entry) bool {
			return e.Key == key && (e.At.After(takenAt) || e.FromCut || ptr.Equal(e.From, &value))
		}
		return whole && own.Complete && !holdsValue(own.Kept, key, value) && !has(own.Left, key) && !slices.ContainsFunc(changes, isLater)
	})
}

// askForNewerKeys has this run restore them to a Node that still exists. A key that has changed since the last run stays as it is.
func (l *Load) askForNewerKeys(node *cluster.Node, own, theirs Snapshot) {
	if own.UID != node.UID {
		return // no run has seen this Node, so nothing says that it is behind
	}
	live := rules.KeysOf(node)
	newer := l.newerKeys(node.Name, own, theirs)
	newer = newer.only(func(key nodekey.Key) bool { return ptr.Equal(live.Lookup(key), lookup(own.Kept, key)) })
	if len(newer.Kept) > 0 {
		replacing := newer.only(func(key nodekey.Key) bool {
			return live.Has(key) && newer.Claims[key] == nil && newer.whyOutdated(key, newer.Kept[key], node) == ""
		})
		l.asked[node.Name] = asked{borrowed: []Snapshot{newer}, earlier: replacing.Kept, fromBackup: true}
	}
}

// takeNewerKeys adds them to the snapshot of a Node that is gone.
func (l *Load) takeNewerKeys(name string, own *Snapshot, theirs Snapshot) (took bool) {
	newer := l.newerKeys(name, *own, theirs)
	kept, by := nodekey.Values{}, map[nodekey.Key]nodekey.Writer{}
	maps.Copy(kept, own.Kept)
	maps.Copy(by, own.Others)
	for key, value := range newer.Kept {
		kept[key] = value
		by[key] = newer.writerOf(key)
		own.SetClaim(key, newer.Claims[key])
	}
	own.Kept, own.Others = kept, by
	own.noteAddresses(newer.Addresses)
	return len(newer.Kept) > 0
}
