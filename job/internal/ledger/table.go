package ledger

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Section names one kind of record. What a record holds is up to the section's user.
type Section string

// Table is typed access to one section. It is safe for concurrent use. Each
// record that it returns is a copy, so only Put changes what is stored.
type Table[T any] struct {
	ledger  *Ledger
	section Section
}

// Open returns a section's table.
func Open[T any](l *Ledger, section Section) Table[T] { return Table[T]{l, section} }

// Get returns a record. One that does not decode marks its shard as damaged, and
// a damaged shard shows no records: see [Ledger.Readable].
func (t Table[T]) Get(name string) (record T, found bool) {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	return t.decode(t.ledger.shardOf(name), name)
}

func (t Table[T]) decode(s *shard, name string) (record T, found bool) {
	encoded := t.encoded(s, name)
	record, found = encoded.Decode()
	if !found && encoded != "" {
		s.markDamaged(fmt.Errorf("record %q of %s%s does not decode", name, t.section, sectionSuffix))
	}
	return record, found
}

// Encoded is a record as it was stored at one moment. It takes no memory while the ledger holds the same.
type Encoded[T any] string

// Encoded is [Table.Get] for a record that is needed later.
func (t Table[T]) Encoded(name string) Encoded[T] {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	return t.encoded(t.ledger.shardOf(name), name)
}

func (t Table[T]) encoded(s *shard, name string) Encoded[T] {
	if s.damage != nil {
		return ""
	}
	return Encoded[T](s.sections[t.section].find(name))
}

// Decode returns the zero record if there was none, or if it does not decode.
func (e Encoded[T]) Decode() (record T, ok bool) {
	if e == "" {
		return record, false
	}
	var decoded *T
	if err := fastJSON.UnmarshalFromString(string(e), &decoded); err != nil || decoded == nil {
		return record, false
	}
	return *decoded, true
}

// Names lists the records outside damaged shards, in order.
func (t Table[T]) Names() []string { return t.NamesWhere(func(string) bool { return true }) }

// NamesWhere is [Table.Names] for the names that keep accepts. keep must not use the ledger.
func (t Table[T]) NamesWhere(keep func(name string) bool) (names []string) {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	for _, s := range t.ledger.shards {
		for _, record := range s.sections[t.section] {
			if s.damage == nil && keep(record.name) {
				names = append(names, record.name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// All returns every record that can be read, by name.
func (t Table[T]) All() map[string]T {
	all := map[string]T{}
	for _, name := range t.Names() {
		if record, found := t.Get(name); found {
			all[name] = record
		}
	}
	// A later record may have shown the shard of an earlier one to be damaged.
	maps.DeleteFunc(all, func(name string, _ T) bool { return !t.ledger.Readable(name) })
	return all
}

// Bytes is the room that a record takes, or 0 if there is none.
func (t Table[T]) Bytes(name string) int {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	return t.ledger.shardOf(name).sizeOf(t.section, name)
}

// Put stores a record, for which expendable ones may have to go: see room.go. It fails with [ErrTooLarge] or a [*DamageError].
func (t Table[T]) Put(name string, record T) error {
	text, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return t.set(name, string(text), true)
}

// Delete removes a record, unless its shard is damaged.
func (t Table[T]) Delete(name string) { _ = t.set(name, "", true) }

// Expire removes a record that has merely grown old. That causes no write of its
// own, so a quiet cluster stays quiet; the record goes when its shard is next saved.
func (t Table[T]) Expire(name string) { _ = t.set(name, "", false) }

func (t Table[T]) set(name, text string, worthSaving bool) error {
	t.ledger.mu.Lock()
	defer t.ledger.mu.Unlock()
	s := t.ledger.shardOf(name)
	changed, err := t.ledger.set(t.section, name, text)
	s.changed = s.changed || changed && worthSaving
	return err
}
