package policy

import (
	"maps"
	"slices"

	"github.com/nodemend/nodemend/job/internal/nodekey"
)

// Values holds a rule's keys, in the order of [nodekey.Compare], on which the digest relies.
type Values []declaration

// declaration is a key that a rule sets.
type declaration struct {
	key   nodekey.Key
	value string
}

// NewValues is for a rule that is built in code.
func NewValues(from nodekey.Values) (values Values) {
	for key, value := range from {
		values.add(key, value)
	}
	values.sort()
	return values
}

// All yields each key with its value.
func (v Values) All(yield func(nodekey.Key, string) bool) {
	for _, d := range v {
		if !yield(d.key, d.value) {
			return
		}
	}
}

// Map returns a copy.
func (v Values) Map() nodekey.Values { return maps.Collect(v.All) }

// add leaves the order to a later sort.
func (v *Values) add(key nodekey.Key, value string) { *v = append(*v, declaration{key, value}) }

func (v Values) sort() {
	slices.SortFunc(v, func(a, b declaration) int { return nodekey.Compare(a.key, b.key) })
}
