package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// ErrOutOfReach is in every error of [Journal.KeysAt]. The time that was asked for is at fault.
var ErrOutOfReach = errors.New("the history does not reach that time")

// Entry is an event with its node, and the time at which a run saw it.
type Entry struct {
	At   time.Time `json:"at"`
	Node string    `json:"node"`
	Event
	// FromCut and ToCut mark a value of which only the start is kept.
	FromCut bool `json:"fromCut,omitempty"`
	ToCut   bool `json:"toCut,omitempty"`
}

// Past is what is known of one node.
type Past struct {
	// Entries are oldest first.
	Entries []Entry
	// MissingUntil is set if events of the last [KeepFor] may be missing, up to that time.
	MissingUntil time.Time
	// Cut is set if they were dropped for lack of room.
	Cut bool
}

// Nodes lists the names that have a history, in order.
func (j *Journal) Nodes() []string { return j.table.Names() }

// IsOnRecord reports whether the ledger holds anything else under that name.
func (j *Journal) IsOnRecord(node string) bool { return j.table.KnownElsewhere(node) }

// Of returns a node's past. If it is not found, nothing is known of what has happened.
func (j *Journal) Of(node string) (past Past, found bool) {
	r, found := j.read(node)
	if r.Since != 0 && !j.clock.Passed(KeepFor, r.Since.time()) {
		past.MissingUntil = r.Since.time()
		past.Cut = r.Cut
	}
	for _, e := range r.Entries {
		event := Event{Kind: e.kind(), Key: e.Key, From: e.From, To: e.To, By: e.By, Detail: e.Detail}
		past.Entries = append(past.Entries, Entry{At: e.At.time(), Node: node, Event: event, FromCut: e.FromCut, ToCut: e.ToCut})
	}
	return past, found
}

// read may trust the present reading of the clock, since what it returns is never stored.
func (j *Journal) read(node string) (r record, found bool) {
	if j == nil {
		return r, false
	}
	r, found = j.load(node)
	r.correctTimes(j.clock.Now)
	r.expire(j.clock)
	r.orderUpTo(secondsOf(j.clock.Stamp()) + clockSlack)
	return r, found
}

// KeysAt returns the remembered keys that a node had at that time, given those on record now.
// A change that was seen in that very second has happened. The keys of [Journal.TooLongAt] are left out.
// It fails if the history does not reach back that far.
func (j *Journal) KeysAt(node string, now nodekey.Values, at time.Time) (nodekey.Values, error) {
	r, found := j.read(node)
	switch {
	case !found:
		return nil, fmt.Errorf("%w: node %s has no history yet; it starts with the next change that a run sees", ErrOutOfReach, node)
	case secondsOf(at) > secondsOf(j.clock.Now)+clockSlack:
		return nil, fmt.Errorf("%w: %s is in the future; the API server's time is %s", ErrOutOfReach, format(at), format(j.clock.Now))
	}
	if earliest, why := r.reach(); secondsOf(at) < earliest {
		return nil, fmt.Errorf("%w: the keys of node %s at %s are not known, because %s; the earliest time that works is %s",
			ErrOutOfReach, node, format(at), why, format(earliest.time()))
	}
	then := nodekey.Values{}
	maps.Copy(then, now)
	for key, change := range r.nextChanges(secondsOf(at)) {
		if change.From == nil || change.FromCut {
			delete(then, key)
		} else {
			then[key] = *change.From
		}
	}
	return then, nil
}

// TooLongAt returns the keys that a node had at that time, with a value that was too long to keep.
func (j *Journal) TooLongAt(node string, at time.Time) (keys []nodekey.Key) {
	r, _ := j.read(node)
	for key, change := range r.nextChanges(secondsOf(at)) {
		if change.FromCut {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, nodekey.Compare)
	return keys
}

// ChangesSince returns a node's changes from that second on. whole is false if some may be missing.
func (j *Journal) ChangesSince(node string, since time.Time) (changes []Entry, whole bool) {
	r, _ := j.read(node)
	past, found := j.Of(node)
	earliest, _ := r.reach()
	changes = slices.DeleteFunc(past.Entries, func(e Entry) bool { return e.Kind != Change || e.At.Before(since) })
	return changes, found && earliest <= secondsOf(since)
}

// reach returns the earliest time for which the keys are known, and why no earlier one is.
func (r *record) reach() (earliest seconds, why string) {
	for _, e := range slices.Backward(r.Entries) {
		switch e.Kind {
		case FirstSeen: // no changes lead from an earlier record to this one
			return e.At, "its record starts later"
		case NewMachine:
			return e.At, "another machine may have had its name then"
		}
	}
	if r.Cut {
		return r.Since, "its older history was dropped for lack of room"
	}
	return r.Since, "its history starts later"
}

// nextChanges returns each key's first change after that time, which starts from the value that it had then.
func (r *record) nextChanges(after seconds) map[nodekey.Key]entry {
	next := map[nodekey.Key]entry{}
	for _, e := range slices.Backward(r.Entries) {
		if e.At > after && e.kind() == Change {
			next[e.Key] = e
		}
	}
	return next
}

func format(t time.Time) string { return t.UTC().Format(time.RFC3339) }
