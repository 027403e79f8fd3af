package document

import (
	"bytes"
	"regexp"
	"sort"
	"strconv"
	"strings"
)

// maxSearchBytes is how far into a piece a syntax error is searched for by
// parsing again. Beyond it the parser's own, rougher line has to do.
const maxSearchBytes = 2 * mebibyte

var (
	parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	tabIndent     = regexp.MustCompile(`^[ -]*\t`)
	// A leading * is an alias to YAML, and a ? between brackets starts a key.
	bareWildcard = regexp.MustCompile(`(?:[:-] |[,\[])\s*\*|[,\[][^"']*\?`)
)

// explainSyntaxError rewords a parser error. consumed is how many bytes the parser had read.
func (p *piece) explainSyntaxError(parserErr error, consumed int) error {
	text := p.text
	parts := parserMessage.FindStringSubmatch(parserErr.Error())
	problem := parts[2]
	number, _ := strconv.Atoi(parts[1]) // 0 if the parser names no line
	headerLines := bytes.Count(text[:p.headerBytes], newline)
	if consumed <= maxSearchBytes {
		number = firstFailingLine(text[:consumed], headerLines, parserErr)
	}
	number = max(number, headerLines+1)
	line := bytes.TrimPrefix(firstLines(text, number), firstLines(text, number-1))
	shift := p.start.byNewlines - 1 - headerLines
	number += shift

	switch {
	case strings.HasPrefix(problem, "exceeded max depth"):
		return tooDeep(number)
	case bytes.HasPrefix(bytes.TrimSpace(text), []byte("//")):
		return errorAt(1+shift+bytes.Count(text[:bytes.IndexByte(text, '/')], newline), "neither JSON nor YAML has // comments")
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

// firstFailingLine finds the fewest lines that fail as the whole text does. The
// parser itself names no line, or the start of the block around the fault.
func firstFailingLine(text []byte, headerLines int, parserErr error) int {
	return 1 + sort.Search(bytes.Count(text, newline), func(i int) bool {
		if i < headerLines {
			return false
		}
		_, err := decodeYAML(bytes.NewReader(firstLines(text, i+1)))
		return err != nil && err.Error() == parserErr.Error()
	})
}

func firstLines(text []byte, count int) []byte {
	end := 0
	for line := range bytes.Lines(text) {
		count--
		if count < 0 {
			break
		}
		end += len(line)
	}
	return text[:end]
}
