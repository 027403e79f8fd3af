package policy

import (
	"hash/maphash"
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// declaration is a key that a rule sets.
type declaration struct {
	key   nodekey.Key
	value string
}

// appendSorted adds the values in the order of [nodekey.Compare].
func appendSorted(list []declaration, values nodekey.Values) []declaration {
	start := len(list)
	list = slices.Grow(list, len(values))
	for key, value := range values {
		list = append(list, declaration{key, value})
	}
	slices.SortFunc(list[start:], func(a, b declaration) int { return nodekey.Compare(a.key, b.key) })
	return list
}

var valuesSeed = maphash.MakeSeed()

// sharedValues lets the rules that set the same keys have one map, which is most of a small rule's memory.
type sharedValues struct {
	byHash map[uint64]nodekey.Values
	// spare is an empty map that no rule needed.
	spare nodekey.Values
}

func (s *sharedValues) empty() nodekey.Values {
	values := s.spare
	s.spare = nil
	if values == nil {
		return nodekey.Values{}
	}
	return values
}

// share takes over the map, and returns an equal one that must not be changed.
func (s *sharedValues) share(values nodekey.Values) nodekey.Values {
	var hash uint64
	for key, value := range values {
		hash += maphash.Comparable(valuesSeed, declaration{key, value})
	}
	known, found := s.byHash[hash]
	if !found || !maps.Equal(known, values) {
		s.byHash[hash] = values
		return values
	}
	const smallestMap = 8 // a larger one would keep its size for the next rule
	if len(values) <= smallestMap {
		clear(values)
		s.spare = values
	}
	return known
}
