// Package document reads YAML and JSON as people save them, into values that
// know their line and keep every scalar's text as it was typed.
package document

import (
	"bytes"
	"fmt"
	"io"
)

// Error is a fault in a file's content.
type Error struct {
	// Line counts from 1. It is 0 if the fault is with the file as a whole.
	Line  int
	Cause error
	// missingFrom is the mapping that lacks a field, if that is the fault.
	missingFrom *node
}

// Error returns the cause, after the line if there is one.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Cause.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Cause)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Cause }

func errorAt(line int, format string, args ...any) error {
	return &Error{Line: line, Cause: fmt.Errorf(format, args...)}
}

// Read returns the documents of a file, without the empty ones. A fault in the
// content is an [*Error].
func Read(file io.Reader) ([]Value, error) {
	text, err := readText(file)
	if err != nil {
		return nil, err
	}
	return readDocuments(text, 1)
}

// readDocuments is for text that starts on that line of its file.
func readDocuments(text []byte, firstLine int) ([]Value, error) {
	roots, err := parse(text, firstLine)
	if err != nil {
		return nil, err
	}
	var documents []Value
	for i := range roots {
		if document := newValue("the document", &roots[i]); !document.IsNull() {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// parse goes by content, since a pipe has no file extension. JSON has its own
// parser because the YAML one refuses some of its escapes and whitespace.
func parse(text []byte, firstLine int) ([]node, error) {
	if err := checkEntries(text); err != nil {
		return nil, err
	}
	if !startsLikeJSON(text) {
		return parseYAML(text, firstLine, pieceBytes)
	}
	roots, jsonErr := parseJSON(text, firstLine)
	if jsonErr == nil {
		return roots, nil
	}
	if roots, err := parseYAML(text, firstLine, pieceBytes); err == nil {
		return roots, nil
	}
	return nil, jsonErr
}

// startsLikeJSON tells JSON from YAML's flow style, whose keys are rarely quoted.
func startsLikeJSON(text []byte) bool {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(text), []byte("{"))
	return isObject && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
}
