package memory

import "github.com/nodemend/nodemend/job/internal/check"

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
