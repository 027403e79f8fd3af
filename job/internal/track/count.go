package track

// Count is how many findings are open.
func (t *Findings) Count() (count int) {
	for _, o := range t.open {
		count += len(o.Findings)
	}
	return count
}
