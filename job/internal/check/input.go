package check

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"
)

// BadInputError is one mistake in the settings or arguments, or several joined.
type BadInputError struct{ Mistakes error }

func (e *BadInputError) Error() string { return e.Mistakes.Error() }

// BadInput marks an error as the user's to correct.
func BadInput(err error) error { return &BadInputError{err} }

// Unknown is the error for an argument that names nothing. It offers the nearest name and the known ones.
func Unknown(what, typed string, known []string) error {
	const shown = 10
	advice := "there is none yet"
	if len(known) > 0 {
		advice = "known: " + strings.Join(known[:min(shown, len(known))], ", ")
	}
	if len(known) > shown {
		advice += fmt.Sprintf(" and %d more", len(known)-shown)
	}
	if meant, found := text.Nearest(typed, known); found {
		advice = fmt.Sprintf("did you mean %q? (%s)", meant, advice)
	}
	return BadInput(fmt.Errorf("unknown %s %q; %s", what, typed, advice))
}
