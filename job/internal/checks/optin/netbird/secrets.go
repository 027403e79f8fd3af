package netbird

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// secrets returns the texts in a request's logins and custom headers.
func (d document) secrets() []string {
	found := textsIn(d["auth"])
	for _, t := range decoded[[]document](d["targets"]) {
		found = append(found, textsIn(decoded[document](t["options"])["custom_headers"])...)
	}
	return found
}

func textsIn(value json.RawMessage) (texts []string) {
	for _, field := range decoded[document](value) {
		texts = append(texts, textsIn(field)...)
	}
	for _, item := range decoded[[]json.RawMessage](value) {
		texts = append(texts, textsIn(item)...)
	}
	if text := decoded[string](value); text != "" {
		texts = append(texts, text)
	}
	return texts
}

// hide takes the secrets out of a message. NetBird puts its messages in lower case, and may quote a value as Go does.
func hide(message string, secrets []string) string {
	var patterns []string
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		patterns = append(patterns, regexp.QuoteMeta(secret), regexp.QuoteMeta(quoted[1:len(quoted)-1]))
	}
	// The longest comes first, or a secret that starts with another would be shown in part.
	slices.SortFunc(patterns, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	anySecret, err := regexp.Compile("(?i)" + strings.Join(patterns, "|"))
	if err != nil {
		return ""
	}
	return anySecret.ReplaceAllLiteralString(message, "***")
}
