package document

import (
	"errors"
	"strings"
)

// IsBlock reports whether the value is text after a "|", whose lines are lines of the file.
func (v Value) IsBlock() bool { return v.is(scalarKind) && v.node.isBlock }

// Documents reads a string that is itself a file. The lines of a block count
// from the top of the outer file, and those of any other string from its own start.
func (v Value) Documents() ([]Value, error) {
	text, err := v.OptionalText()
	if err != nil {
		return nil, err
	}
	linesBefore := 0
	if v.IsBlock() {
		linesBefore = v.Line()
	}
	clean, err := readText(strings.NewReader(text))
	if located, ok := errors.AsType[*Error](err); ok {
		located.Line += linesBefore
	}
	if err != nil {
		return nil, err
	}
	return readDocuments(clean, linesBefore+1)
}
