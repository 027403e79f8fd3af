package policy

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	parserPrefix = regexp.MustCompile(`^(yaml: )?(line \d+: )?`)
	tabIndent    = regexp.MustCompile(`^[ -]*\t`)
	// A leading * is an alias to YAML, and a ? between brackets starts a key.
	bareWildcard = regexp.MustCompile(`(?:[:-] |[,\[])\s*\*|[,\[][^"']*\?`)
)

// parseYAML returns the root of each document.
func parseYAML(content []byte) ([]*yaml.Node, error) {
	roots, consumed, err := decodeYAML(content)
	if err != nil {
		return nil, explainSyntaxError(content[:consumed], err)
	}
	return roots, nil
}

// decodeYAML also returns how many bytes the library had taken when it failed.
func decodeYAML(content []byte) (roots []*yaml.Node, consumed int, err error) {
	lines := &lineReader{rest: content}
	decoder := yaml.NewDecoder(lines)
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return roots, len(content), nil
		}
		if err != nil {
			return nil, len(content) - len(lines.rest), err
		}
		roots = append(roots, document.Content...)
	}
}

// lineReader gives at most a line at a time, so that a parser which fails has read little past the fault.
type lineReader struct{ rest []byte }

func (r *lineReader) Read(into []byte) (int, error) {
	if len(r.rest) == 0 {
		return 0, io.EOF
	}
	count := copy(into, r.rest)
	if end := bytes.IndexByte(into[:count], '\n'); end >= 0 {
		count = end + 1
	}
	r.rest = r.rest[count:]
	return count, nil
}

// explainSyntaxError rewords the error that the library gave after it had read the content.
func explainSyntaxError(content []byte, parserErr error) error {
	problem := parserPrefix.ReplaceAllString(parserErr.Error(), "")
	lines := bytes.SplitAfter(bytes.TrimSuffix(content, newline), newline)
	number := firstFailingLine(lines, parserErr)
	line := lines[number-1]
	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return tooDeep(number)
	case bytes.HasPrefix(bytes.TrimSpace(content), []byte("//")):
		return errorAt(1+bytes.Count(content[:bytes.IndexByte(content, '/')], newline), "neither JSON nor YAML has // comments")
	case bytes.ContainsRune(line, '\u00a0'):
		return errorAt(number, "invalid YAML: %s; the line holds a no-break space, which is not a space to YAML", problem)
	case tabIndent.Match(line):
		return errorAt(number, "the line is indented with a tab; YAML allows only spaces")
	case bareWildcard.Match(line):
		return errorAt(number, "invalid YAML: %s; a pattern with * or ? needs quotes", problem)
	default:
		return errorAt(number, "invalid YAML: %s", problem)
	}
}

// firstFailingLine finds the fewest lines that fail as all of them do. The library itself names no line, or the
// start of the block around the fault. Each try parses the file again, so the search starts at the end.
func firstFailingLine(lines [][]byte, parserErr error) int {
	fails := func(count int) bool {
		_, _, err := decodeYAML(slices.Concat(lines[:count]...))
		return err != nil && err.Error() == parserErr.Error()
	}
	failing, step := len(lines), 1
	for step < failing && fails(failing-step) {
		failing -= step
		step *= 2
	}
	first := max(failing-step, 0) + 1
	return first + sort.Search(failing-first, func(i int) bool { return fails(first + i) })
}
