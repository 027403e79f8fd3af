package policy

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/nodemend/nodemend/job/internal/policy/document"
)

// Error says where a policy is wrong, and why.
type Error struct {
	File string
	// Line counts from 1. It is 0 if the fault is with the file as a whole.
	Line  int
	Cause error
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

// inFile turns an error from reading or parsing a file into an [*Error].
func inFile(file string, err error) error {
	if located, ok := errors.AsType[*document.Error](err); ok {
		return &Error{File: file, Line: located.Line, Cause: located.Cause}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // its text would repeat the path
	}
	return &Error{File: file, Cause: err}
}
