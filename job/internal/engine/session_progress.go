package engine

// NotePass lets the runs that wait for the Lease see that this one is at work.
func (s *Session) NotePass(failed bool) {
	if s.Locked() {
		s.lease.NotePass(failed)
	}
}
