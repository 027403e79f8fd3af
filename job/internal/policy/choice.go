package policy

import (
	"fmt"
	"strings"

	"github.com/nodemend/nodemend/job/internal/nearest"
	"github.com/nodemend/nodemend/job/internal/policy/document"
)

// oneOf returns the choice that the text spells, in any letter case.
func oneOf[S ~string](what, text string, choices []S) (S, error) {
	for _, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice, nil
		}
	}
	if meant, ok := nearest.Name(text, choices); ok {
		return "", fmt.Errorf("invalid %s %.80q; did you mean %q?", what, text, meant)
	}
	return "", fmt.Errorf("invalid %s %.80q; it must be one of %v", what, text, choices)
}

// parseChoice reads a required field whose value is one of the choices.
func parseChoice[S ~string](fields document.Mapping, key string, choices []S) (S, error) {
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
