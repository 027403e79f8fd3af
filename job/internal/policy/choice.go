package policy

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"
)

// oneOf returns the choice that the text spells, in any letter case.
func oneOf[S ~string](what, written string, choices []S) (S, error) {
	for _, choice := range choices {
		if strings.EqualFold(written, string(choice)) {
			return choice, nil
		}
	}
	if meant, ok := text.Nearest(written, choices); ok {
		return "", fmt.Errorf("invalid %s %.80q; did you mean %q?", what, written, meant)
	}
	return "", fmt.Errorf("invalid %s %.80q; it must be one of %v", what, written, choices)
}

// parseChoice reads a required field whose value is one of the choices.
func parseChoice[S ~string](fields fileMapping, key string, choices []S) (S, error) {
	value := fields.Get(key)
	text, err := value.Text()
	if err != nil {
		return "", err
	}
	choice, err := oneOf(key, text, choices)
	if err != nil {
		return "", value.Errorf("%w", err)
	}
	return choice, nil
}
