package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Error says where a policy is wrong, and why.
type Error struct {
	File string
	// Line counts from 1. It is 0 if the fault is with the file as a whole.
	Line  int
	Cause error
	// missingFrom is the mapping that lacks a field, if that is the fault.
	missingFrom *yaml.Node
}

// Error returns "file:line: cause".
func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Cause)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

// errorAt is for a fault in a file whose name is not known here. [inFile] adds that.
func errorAt(line int, format string, args ...any) error {
	return place{line: line}.errorf(format, args...)
}

// maxErrors is how many errors are worth reading. An [errorList] keeps one more, to show that some were dropped.
const maxErrors = 100

// errorList collects faults in the order in which they were found.
type errorList []error

// Add takes joined errors apart. It skips nil, and the repeats that aliases give.
func (e *errorList) Add(errs ...error) {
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
func (e *errorList) IsFull() bool { return len(*e) > maxErrors }

// Err joins the errors. It is nil if there are none.
func (e *errorList) Err() error { return errors.Join(*e...) }

// splitErrors returns the single errors in err.
func splitErrors(err error) (all errorList) {
	all.Add(err)
	return all
}

// each reads every item, and returns all the errors.
func each[T any](items []T, read func(T) error) error {
	var errs errorList
	for _, item := range items {
		errs.Add(read(item))
	}
	return errs.Err()
}

// place is where something is written.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s:%d", p.file, p.line) }

func (p place) errorf(format string, args ...any) *Error {
	return &Error{File: p.file, Line: p.line, Cause: fmt.Errorf(format, args...)}
}

// bounded joins the errors, which are all of type [*Error], and says so if some were dropped.
func bounded(errs errorList) error {
	if len(errs) > maxErrors {
		next, _ := errors.AsType[*Error](errs[maxErrors])
		errs[maxErrors] = place{next.File, next.Line}.errorf("there are more errors; only the first %d are listed", maxErrors)
	}
	return errs.Err()
}

// inFile turns each error from reading or parsing a file into an [*Error].
func inFile(file string, err error) error {
	errs := splitErrors(err)
	for i, one := range errs {
		errs[i] = locate(file, one)
	}
	return errs.Err()
}

func locate(file string, err error) *Error {
	if located, ok := errors.AsType[*Error](err); ok {
		return &Error{File: file, Line: located.Line, Cause: located.Cause}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its text would repeat the path
	}
	return &Error{File: file, Cause: err}
}
