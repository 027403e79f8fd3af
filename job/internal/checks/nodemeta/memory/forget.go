package memory

import (
	"fmt"
	"maps"

	"github.com/nodemend/nodemend/job/internal/check"
	"github.com/nodemend/nodemend/job/internal/nodekey"
)

func (m *Memory) recordOf(name string) (Record, error) {
	r, found := m.records.Get(name)
	switch {
	case !m.ledger.Readable(name):
		return r, m.ledger.Damage()
	case !found:
		return r, check.Unknown("node record", name, m.records.Names())
	}
	return r, nil
}

// Dismiss notes that a person does without the chosen keys that were not restored. The rest of the record stays.
func Dismiss(handle check.Handle, name string, keys KeyChoice) error {
	m := Open(handle, Request{})
	r, err := m.recordOf(name)
	if err != nil {
		return err
	}
	if !r.LacksPeoplesKeys() {
		return check.BadInput(fmt.Errorf("node %s has no finding not-restored, so there is no key to dismiss; forget takes one node", name))
	}
	before := len(r.LeftOff.Missed)
	rest := *r.LeftOff
	rest.Missed = maps.Clone(rest.Missed)
	maps.DeleteFunc(rest.Missed, func(key nodekey.Key, _ string) bool { return keys.has(key) })
	if len(rest.Missed) == before {
		return check.BadInput(fmt.Errorf("the finding not-restored of node %s has no such key", name))
	}
	r.LeftOff = &rest
	return m.records.Put(name, r)
}

// Forget drops what could be restored to a node. What policies own on a Node that
// has not departed stays known, or its keys could never be taken back.
func Forget(handle check.Handle, name string) error {
	m := Open(handle, Request{})
	r, err := m.recordOf(name)
	if err != nil {
		return err
	}
	departed := !r.GoneAt.IsZero()
	hasOwnership := len(r.Claims) > 0 || len(r.Once) > 0 || r.Intent != nil
	if departed || !hasOwnership {
		m.records.Delete(name)
		return nil
	}
	r.dropKeys()
	r.Former = nil
	return m.records.Put(name, r)
}
