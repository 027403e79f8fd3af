package text

import (
	"fmt"
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:,@+-][A-Za-z0-9_./:,@+=-]*$`)

// Command fills the format's %s verbs, so that a POSIX shell reads each value as one word and expands nothing.
// Put operands last: one that looks like a flag gets "--" in front.
func Command(format string, values ...string) string {
	words := make([]any, len(values))
	flagsEnded := false
	for i, value := range values {
		word := ShellWord(value)
		if strings.HasPrefix(value, "-") && !flagsEnded {
			word = "-- " + word
			flagsEnded = true
		}
		words[i] = word
	}
	return fmt.Sprintf(format, words...)
}

// ShellWord returns text as one word. Ordinary names come back unchanged.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
