package document

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	nullTag  = "!!null"
	mergeTag = "!!merge"
)

// standardTags do not change what a value's text means.
var standardTags = []string{"!!str", nullTag, mergeTag, "!!int", "!!float", "!!bool", "!!timestamp", "!!map", "!!seq"}

var bareTag = []byte("! ")

// hasTag finds an unquoted value that starts with "!". YAML takes that for
// a tag and drops it, which would turn the selector "! spot" into its opposite.
func (p *piece) hasTag(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 && !slices.Contains(standardTags, n.Tag) {
		return true
	}
	// The parser keeps no trace of a lone "!", so it is looked up in the text.
	return p.mayHaveBareTag && bytes.HasPrefix(p.text[p.offsetOf(n):], bareTag)
}
