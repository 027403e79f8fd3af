package policy

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
)

// Kubernetes checks a name with a regular expression, which is slow for thousands of rules.
// The functions here pass what is plainly valid, and leave every refusal to Kubernetes.

func labelKeyProblems(key string) []string {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if isPlainName(key) || hasPrefix && isPlainSubdomain(prefix) && isPlainName(name) {
		return nil
	}
	return content.IsLabelKey(key)
}

func labelValueProblems(value string) []string {
	if isPlainName(value) {
		return nil
	}
	return content.IsLabelValue(value)
}

func isPlainName(text string) bool {
	return len(text) <= content.LabelValueMaxLength && isWord(text, "-_.")
}

func isPlainSubdomain(text string) bool {
	for part := range strings.SplitSeq(text, ".") {
		if !isWord(part, "-") {
			return false
		}
	}
	return len(text) <= content.DNS1123SubdomainMaxLength
}

// isWord reports whether the text is lower-case letters and digits, with any of the marks between them.
func isWord(text, marks string) bool {
	for i, r := range text {
		isInside := 0 < i && i < len(text)-1
		isAllowed := 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || isInside && strings.ContainsRune(marks, r)
		if !isAllowed {
			return false
		}
	}
	return text != ""
}
