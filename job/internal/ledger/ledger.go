// Package ledger holds what outlasts a run: the Lease that lets one run write at
// a time, the records that the checks keep, and the pause. docs/ledger.md has the format.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/parallel"
)

const (
	// Label marks the ledger's ConfigMaps.
	Label = "nodemend.io/ledger"
	// shardCount and the hash in shardOf are part of the format.
	shardCount = 32
	// These bound the shards that are written at once.
	saveConcurrency  = 8
	savedBytesAtOnce = 2 << 20
)

// Ledger is the records of all checks. Changes stay in memory until [Ledger.Save].
type Ledger struct {
	mu     sync.Mutex
	shards [shardCount]*shard
	// foreign are ConfigMaps with the ledger's label that are no shard of this format.
	foreign []error
	noted   Counts
	// nodeExists is nil until the nodes have been listed.
	nodeExists func(name string) bool
	frozen     bool
}

// Empty returns a ledger without records, as on a first run.
func Empty(namespace string) *Ledger {
	l := &Ledger{noted: Counts{}}
	for i := range l.shards {
		l.shards[i] = &shard{namespace: namespace, name: shardName(i), sections: map[Section]records{}}
	}
	return l
}

// Freeze makes any change of a record a panic, until thaw is called.
func (l *Ledger) Freeze() (thaw func()) {
	l.frozen = true
	return func() { l.frozen = false }
}

func shardName(i int) string { return fmt.Sprintf("nodemend-ledger-%02d", i) }

// Read lists the ledger. A damaged shard is no error here, but shows in [Ledger.Damage].
func Read(ctx context.Context, client *cluster.Client) (*Ledger, error) {
	l := Empty(client.Namespace)
	if err := cluster.List(ctx, client, cluster.ConfigMaps.In(client.Namespace), cluster.Filter{Labels: Label}, l.Load); err != nil {
		return nil, fmt.Errorf("the ledger cannot be read: %w", err)
	}
	return l, nil
}

// Load takes in one of the ledger's ConfigMaps.
func (l *Ledger) Load(object *corev1.ConfigMap) {
	for _, s := range l.shards {
		if s.name == object.Name {
			s.load(object)
			for _, section := range s.sections {
				for _, record := range section {
					if home := l.shardOf(record.name); home != s {
						s.markDamaged(fmt.Errorf("record %q belongs in %s", record.name, home.name))
					}
				}
			}
			return
		}
	}
	// A person's copy of a shard is harmless, but a later format may have moved the records.
	if isNewer(object.Data[formatKey]) {
		l.foreign = append(l.foreign, newerError(object.Namespace, object.Name, object.Data[formatKey]))
		for _, s := range l.shards {
			s.damage = l.foreign[0]
		}
	}
}

func (l *Ledger) shardOf(name string) *shard { return l.shards[shardIndex(name)] }

func shardIndex(name string) int {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(name))
	// FNV's low bits depend only on the low bits of each byte.
	sum := hash.Sum32()
	return int((sum ^ sum>>16) % shardCount)
}

// Readable reports whether the records of that name are known. If not, they must not be taken for absent.
func (l *Ledger) Readable(name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.shardOf(name).damage == nil
}

// Damage joins an error for each shard that cannot be used.
func (l *Ledger) Damage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.foreign) > 0 {
		return errors.Join(l.foreign...)
	}
	var all []error
	for _, s := range l.shards {
		all = append(all, s.damage)
	}
	return errors.Join(all...)
}

// Size returns the number of records, and the bytes of the largest shard.
func (l *Ledger) Size() (count, largest int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.shards {
		largest = max(largest, s.bytes)
		for _, section := range s.sections {
			count += len(section)
		}
	}
	return count, largest
}

// ConfigMaps returns the shards that hold records, in the form that [Ledger.Load] takes.
func (l *Ledger) ConfigMaps() (objects []*corev1.ConfigMap) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.shards {
		if s.bytes > 0 {
			objects = append(objects, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: s.name}, Data: s.data()})
		}
	}
	return objects
}

// Save writes the shards that have changed, under the Lease.
func (l *Ledger) Save(ctx context.Context, lease *Lease) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx = cluster.PermitWrites(ctx, lease.Held)
	var changed []*shard
	largest := 1
	for _, s := range l.shards {
		if s.changed && s.damage == nil {
			changed = append(changed, s)
			largest = max(largest, s.bytes)
		}
	}
	failures := make([]error, len(changed))
	// A write and its reply hold several copies of the shard.
	atOnce := min(saveConcurrency, max(2, savedBytesAtOnce/largest))
	parallel.Each(atOnce, changed, func(i int, s *shard) { failures[i] = s.save(ctx, lease.client) })
	for _, err := range failures {
		if err != nil {
			return fmt.Errorf("the ledger cannot be saved: %w", err)
		}
	}
	return nil
}
