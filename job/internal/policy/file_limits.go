package policy

import (
	"bytes"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

const mebibyte = 1 << 20

// These limits bound the time and memory that reading a policy takes.
const (
	// maxBytes is for all the files of a policy together, and the other limits are for each.
	maxBytes = 4 * mebibyte
	// maxValues bounds the YAML library's tree, which takes about 170 bytes for each key and value.
	maxValues = 1_000_000
	// maxDepth bounds how deep values nest, through aliases and merge keys too.
	maxDepth = 64
	// maxAliasValues and maxAliasBytes bound what all aliases stand for.
	maxAliasValues = 1_000_000
	maxAliasBytes  = 64 * mebibyte
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// standardTags do not change what a value's text means.
var standardTags = []string{"!!str", nullTag, mergeTag, "!!int", "!!float", "!!bool", "!!timestamp", "!!map", "!!seq"}

var errTooLarge = fmt.Errorf("the policy is larger than the limit of %d MiB, which is for all its files together", maxBytes/mebibyte)

func tooDeep(line int) error {
	return errorAt(line, "values are nested deeper than the limit of %d levels", maxDepth)
}

// valuesByMark says how many keys and values each piece of punctuation announces.
var valuesByMark = map[string]int{",": 1, "[": 1, "{": 1, "- ": 1, "-\t": 1, "-\n": 1, ": ": 2, ":\t": 2, ":\n": 2, "? ": 2, "?\n": 2}

// countValues is an estimate that needs no parser. Punctuation in strings and comments counts too.
func countValues(content []byte) (count int) {
	for mark, values := range valuesByMark {
		count += values * bytes.Count(content, []byte(mark))
	}
	return count
}

// treeChecker goes through the trees of one file, in the order in which they are written.
type treeChecker struct {
	linesBefore int
	bareTags    map[position]bool
	// aliasValues and aliasBytes are the size of what the aliases so far stand for.
	aliasValues, aliasBytes int
}

// prepare checks a node and all that it holds, gives each its line in the outer file, and resolves the aliases.
func (c *treeChecker) prepare(node *yaml.Node, parents []*yaml.Node) error {
	// YAML drops a tag, which would turn the selector "! spot" into its opposite.
	if node.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, node.Tag) || c.bareTags[position{node.Line, node.Column}] {
		return errorAt(node.Line, "YAML reads a value that starts with ! as a tag; put it in quotes")
	}
	if node.Kind == yaml.AliasNode {
		return c.resolve(node, parents)
	}
	if len(parents) >= maxDepth {
		return tooDeep(node.Line)
	}
	node.Line += c.linesBefore
	parents = append(parents, node)
	for _, child := range node.Content {
		if err := c.prepare(child, parents); err != nil {
			return err
		}
	}
	return nil
}

// resolve turns an alias into a copy of what it stands for, with its own line and the same children.
func (c *treeChecker) resolve(alias *yaml.Node, parents []*yaml.Node) error {
	line := alias.Line
	if slices.Contains(parents, alias.Alias) {
		return errorAt(line, "alias *%s is inside the value that it stands for", alias.Value)
	}
	depth := c.measure(alias.Alias)
	switch {
	case len(parents)+depth > maxDepth:
		return tooDeep(line)
	case c.aliasValues > maxAliasValues:
		return errorAt(line, "aliases expand to more than the limit of %d values", maxAliasValues)
	case c.aliasBytes > maxAliasBytes:
		return errorAt(line, "aliases expand to more than the limit of %d MiB", maxAliasBytes/mebibyte)
	}
	*alias = *alias.Alias
	alias.Line = line + c.linesBefore
	alias.Style &^= yaml.LiteralStyle // its text is on other lines
	return nil
}

// measure ends soon, because the aliases inside the node have been counted against the limits.
func (c *treeChecker) measure(node *yaml.Node) (depth int) {
	c.aliasValues++
	c.aliasBytes += len(node.Value)
	for _, child := range node.Content {
		depth = max(depth, c.measure(child))
	}
	return depth + 1
}

// position counts lines and columns from 1, as the YAML library does.
type position struct{ line, column int }

// findBareTags returns where the text has a lone "!". The library keeps no trace of such a tag.
func findBareTags(content []byte) map[position]bool {
	found := map[position]bool{}
	at := position{line: 1}
	for offset, character := range string(content) {
		at.column++
		switch character {
		case '\n', '\u0085', '\u2028', '\u2029':
			at = position{line: at.line + 1}
		case '!':
			if bytes.HasPrefix(content[offset:], []byte("! ")) {
				found[at] = true
			}
		}
	}
	return found
}
