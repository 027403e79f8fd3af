package nodemeta

import (
	"time"

	"github.com/nodemend/nodemend/job/internal/nodekey"
	"github.com/nodemend/nodemend/job/internal/policy"
)

// legacy is what some earlier Nodes of a name would pass on.
type legacy struct {
	from []incarnation
	keys map[nodekey.Key]state
}

// add takes in an incarnation older than those added so far. The keys of a loaded
// policy are left to its rules, so for them it takes what the policy had replaced.
func (l *legacy) add(former incarnation, filter keyFilter, policies *policy.Set) {
	if l.from = append(l.from, former); l.keys == nil {
		l.keys = map[nodekey.Key]state{}
	}
	for key, value := range former.Kept {
		s := release(dropIfOvertaken(state{&value, former.Claims[key]}), policies)
		if _, newer := l.keys[key]; !newer && s.value != nil && filter.restorable(key) {
			l.keys[key] = s
		}
	}
}

// restoreOnto fills in a key that the node lacks: a value on the new Node beats the record.
func (l *legacy) restoreOnto(key nodekey.Key, s state) state {
	old, inherited := l.keys[key]
	switch {
	case !inherited:
	case s.value == nil:
		return old
	case s.claim != nil && s.claim.Replaced == nil && old.claim == nil:
		// A rule got there while the restore had to wait.
		s.claim = &claim{Policy: s.claim.Policy, Value: s.claim.Value, Replaced: old.value, Displaced: s.claim.Displaced}
	}
	return s
}

// legacies sorts a node's earlier incarnations by what may be done with them.
type legacies struct {
	restorable, undecided, doubtful legacy
	// dormant are kept, unused, while remembering is turned off.
	dormant []incarnation
}

func (s *situation) legacies(now time.Time) (l legacies) {
	for _, former := range s.record.Former {
		kin := kinshipOf(former, s.node, s.filter.ByName)
		switch {
		case now.Sub(former.GoneAt) > s.filter.KeepFor:
		case s.vouched:
			l.restorable.add(former, s.filter, s.policies)
		case s.filter.Disabled:
			l.dormant = append(l.dormant, former)
		case kin == sameMachine:
			l.restorable.add(former, s.filter, s.policies)
		case kin == undecided:
			l.undecided.add(former, s.filter, s.policies)
		case kin == identityChanged:
			l.doubtful.add(former, s.filter, s.policies)
		}
	}
	return l
}
