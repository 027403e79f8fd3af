package document

import (
	"errors"
	"slices"
)

// MaxErrors is how many errors are worth reading. [Errors] keeps one more, to show that some were dropped.
const MaxErrors = 100

// Errors collects faults in the order in which they were found.
type Errors []error

// Add takes joined errors apart. It skips nil, and the repeats that aliases give.
func (e *Errors) Add(errs ...error) {
	for _, err := range errs {
		if err == nil || e.IsFull() {
			continue
		}
		if joined, isJoined := err.(interface{ Unwrap() []error }); isJoined {
			e.Add(joined.Unwrap()...)
			continue
		}
		text := err.Error()
		if !slices.ContainsFunc(*e, func(known error) bool { return known.Error() == text }) {
			*e = append(*e, err)
		}
	}
}

// IsFull reports whether any further error would be dropped.
func (e *Errors) IsFull() bool { return len(*e) > MaxErrors }

// Err joins the errors. It is nil if there are none.
func (e *Errors) Err() error { return errors.Join(*e...) }

// Split returns the single errors in err.
func Split(err error) (all Errors) {
	all.Add(err)
	return all
}
