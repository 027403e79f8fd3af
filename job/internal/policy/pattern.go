package policy

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/nodemend/nodemend/job/internal/glob"
)

var wildcardsAsLetters = strings.NewReplacer("*", "a", "?", "a")

// parseKeyPatterns reads an optional list of globs over the names of keys.
func parseKeyPatterns(fields fileMapping, field string) (glob.List, error) {
	// "exclusive: true" would otherwise be a list of one key, named true.
	value := fields.Get(field)
	if _, err := value.Bool(); err == nil {
		return nil, value.Errorf(`%s takes patterns, such as ["example.com/*"], not true or false`, field)
	}
	return parsePatterns(fields, field, canMatchKey, "key: write a name such as example.com/tier or example.com/*, with no value or effect")
}

// parseNodePatterns reads the globs of a rule's nodes.
func parseNodePatterns(fields fileMapping) (glob.List, error) {
	return parsePatterns(fields, "nodes", canMatchNode, "node: a name is lower-case letters and digits, with - or . between them")
}

// parsePatterns refuses a pattern that nothing could match, which would
// otherwise go unnoticed. The advice finishes the sentence "can match no".
func parsePatterns(fields fileMapping, field string, canMatch func(pattern string) bool, advice string) (glob.List, error) {
	var patterns glob.List
	err := each(fields.Get(field).Items(), func(item fileValue) error {
		text, err := item.Text()
		if err != nil {
			return err
		}
		pattern, err := glob.Parse(text)
		if err != nil {
			return item.Errorf("%s: %w", field, err)
		}
		if !canMatch(text) {
			return item.Errorf("%s: %.80q can match no %s", field, text, advice)
		}
		patterns = append(patterns, pattern)
		return nil
	})
	return patterns, err
}

func canMatchNode(pattern string) bool { return isNodeName(wildcardsAsLetters.Replace(pattern)) }

func isNodeName(name string) bool {
	return len(content.IsDNS1123Subdomain(name)) == 0
}

func canMatchKey(pattern string) bool {
	// A star may stand for the slash, before which a key can be longer.
	for _, star := range []string{"a", "a/a"} {
		example := wildcardsAsLetters.Replace(strings.Replace(pattern, "*", star, 1))
		if len(content.IsLabelKey(strings.ToLower(example))) == 0 {
			return true
		}
	}
	return false
}
