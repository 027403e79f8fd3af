package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/ledger"
	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/text"
)

// seconds is a Unix time.
type seconds int64

func secondsOf(t time.Time) seconds { return seconds(t.Unix()) }
func (s seconds) time() time.Time   { return time.Unix(int64(s), 0).UTC() }

const (
	// clockSlack is how far two right readings of the clock may differ.
	clockSlack seconds = 60
	// usualGap is the longest time between two runs that raises no doubt about the clock.
	usualGap seconds = 60 * 60
)

// record is one node's history as it is stored. Every event after Since is in Entries,
// in the order in which runs saw them. Entries only ever go from the front.
type record struct {
	// Since is zero if the entries start with the node's first sight.
	Since seconds `json:"since,omitempty"`
	// Cut is set if events up to Since were dropped for lack of room.
	Cut     bool    `json:"cut,omitempty"`
	Entries []entry `json:"e,omitempty"`
}

// entry is an event as it is stored. Its names are short, since every run reads the whole ledger.
type entry struct {
	// At is the latest time that the event can have had, so that no wrong clock shortens its life.
	At seconds `json:"t"`
	// Or is the time if At turns out to lie in the future. It is set if the clock was in doubt.
	Or seconds `json:"or,omitempty"`
	// Kind is empty for a change.
	Kind   Kind           `json:"is,omitempty"`
	Key    nodekey.Key    `json:"k,omitzero"`
	From   *string        `json:"a,omitempty"`
	To     *string        `json:"b,omitempty"`
	By     nodekey.Writer `json:"by,omitempty"`
	Detail string         `json:"d,omitempty"`
	// FromCut and ToCut mark a value of which only the start is kept.
	FromCut bool `json:"aCut,omitempty"`
	ToCut   bool `json:"bCut,omitempty"`
}

func (e entry) kind() Kind { return cmp.Or(e.Kind, Change) }

func clip(value *string) (kept *string, cut bool) {
	if value == nil {
		return nil, false
	}
	return new(text.Clip(*value, MaxValueBytes)), len(*value) > MaxValueBytes
}

func (r *record) add(clock ledger.Clock, event Event) {
	e := entry{Key: event.Key, By: event.By, Detail: text.Clip(event.Detail, MaxValueBytes)}
	if event.Kind != Change {
		e.Kind = event.Kind
	}
	e.From, e.FromCut = clip(event.From)
	e.To, e.ToCut = clip(event.To)

	now, previous := secondsOf(clock.Now), secondsOf(clock.Previous)
	e.At = max(secondsOf(clock.Stamp()), r.latest())
	switch {
	case e.At > now+clockSlack:
		e.At = max(e.At, previous+1) // it was after the last run
		e.Or = now
	case !clock.Previous.IsZero() && now > previous+usualGap:
		e.Or = previous + 1
	}
	r.Entries = append(r.Entries, e)
}

func (r *record) latest() seconds {
	if len(r.Entries) == 0 {
		return r.Since
	}
	return r.Entries[len(r.Entries)-1].At
}

// correctTimes mends the times that a clock which ran ahead has left in the future.
func (r *record) correctTimes(now time.Time) {
	limit := secondsOf(now) + clockSlack
	next := r.latest()
	for i, e := range slices.Backward(r.Entries) {
		switch {
		case e.At <= limit:
		case e.Or != 0 && e.Or <= limit:
			r.Entries[i].At = e.Or
			r.Entries[i].Or = 0
		case e.At > next:
			r.Entries[i].At = next - 1
		}
		next = r.Entries[i].At
	}
	if r.Since > limit {
		r.Since = min(r.Since, next)
	}
}

// orderUpTo gives no entry an earlier time than the one before it, nor a later one than the limit.
func (r *record) orderUpTo(limit seconds) {
	r.Since = min(r.Since, limit)
	var previous seconds
	for i, e := range r.Entries {
		r.Entries[i].At = min(max(e.At, previous), limit)
		previous = r.Entries[i].At
	}
}

func (r *record) dropOldest() {
	r.Since = max(r.Since, r.Entries[0].At)
	r.Entries = r.Entries[1:]
}

// expire reports whether any entry was too old.
func (r *record) expire(clock ledger.Clock) (dropped bool) {
	for len(r.Entries) > 0 && clock.Passed(KeepFor, r.Entries[0].At.time()) {
		r.dropOldest()
		dropped = true
	}
	r.Cut = r.Cut && !clock.Passed(KeepFor, r.Since.time())
	return dropped
}

// cutTo drops the oldest entries until the record has at most that many bytes, or none is left.
func (r *record) cutTo(bytes int) {
	for len(r.Entries) > 0 {
		excess := len(cluster.JSON(r)) - bytes
		if excess <= 0 {
			return
		}
		r.Cut = true
		for excess > 0 && len(r.Entries) > 0 {
			excess -= len(cluster.JSON(r.Entries[0])) + len(",")
			r.dropOldest()
		}
	}
}
