package document

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// builder copies the library's tree of each piece into the one tree of the file, and checks its limits.
type builder struct {
	roots content
	// open holds the collections that the next piece continues, from the roots inwards.
	open    []*content
	anchors map[string]node
	aliased expandedSize
	texts   sharedTexts
	// tagErr is for the first value with a tag. Any other fault of the file comes before it.
	tagErr error
	piece  *piece
}

func newBuilder() *builder {
	b := &builder{anchors: map[string]node{}}
	b.open = []*content{&b.roots}
	return b
}

// add takes what the piece holds before the cut, or all of it if the cut is empty.
func (b *builder) add(p *piece, stream *yaml.Node, at cut) error {
	b.piece = p
	continued := b.open[1:]
	b.open = []*content{&b.roots}
	return b.fill(&b.roots, stream, 0, continued, at)
}

// fill adds the children of from, each of which has that many parents. continued holds the open collections
// inside this one, which its first entry leads to. The cut, if not empty, is inside this collection.
func (b *builder) fill(into *content, from *yaml.Node, parents int, continued []*content, at cut) error {
	children := from.Content
	// innerCut is the child that the cut is inside of, if any.
	innerCut := -1
	switch {
	case len(at) == 1:
		children = children[:at[0].entry]
	case len(at) > 1:
		innerCut = at[0].entry + entrySize(from) - 1
		children = children[:innerCut+1]
	}
	into.isOpen = true
	into.nodes = slices.Grow(into.nodes, len(children))
	for i, child := range children {
		var childCut cut
		if i == innerCut {
			childCut = at[1:]
		}
		var err error
		switch {
		case len(continued) == 0 || i >= entrySize(from):
			err = b.addChild(into, rootOf(child), parents, childCut)
		case i == entrySize(from)-1:
			err = b.fillChild(continued[0], rootOf(child), parents, continued[1:], childCut)
		}
		if err != nil {
			return err
		}
	}
	into.isOpen = len(at) > 0
	return nil
}

func (b *builder) fillChild(into *content, from *yaml.Node, parents int, continued []*content, at cut) error {
	if len(at) > 0 {
		b.open = append(b.open, into)
	}
	return b.fill(into, from, parents+1, continued, at)
}

func (b *builder) addChild(into *content, from *yaml.Node, parents int, at cut) error {
	line := b.piece.lineOf(from)
	if b.tagErr == nil && b.piece.hasTag(from) {
		b.tagErr = errorAt(line, "YAML reads a value that starts with ! as a tag; put it in quotes")
	}
	if from.Kind == yaml.AliasNode {
		return b.addAlias(into, from.Value, line, parents)
	}
	if parents >= MaxDepth {
		return tooDeep(line)
	}
	child := node{
		text: b.texts.share(from.Value), line: int32(line), //nolint:gosec // MaxBytes bounds it
		isNull: from.Tag == nullTag, isMerge: from.Tag == mergeTag, isBlock: from.Style&yaml.LiteralStyle != 0,
	}
	if from.Kind != yaml.ScalarNode {
		child.content = &content{}
		child.kind = listKind
	}
	if from.Kind == yaml.MappingNode {
		child.kind = mappingKind
	}
	into.nodes = append(into.nodes, child)
	if from.Anchor != "" {
		b.anchors[from.Anchor] = child
	}
	if child.content == nil {
		return nil
	}
	return b.fillChild(child.content, from, parents, nil, at)
}

func (b *builder) addAlias(into *content, name string, line, parents int) error {
	alias := b.anchors[name]
	if alias.content != nil && alias.content.isOpen {
		return errorAt(line, "alias *%s is inside the value that it stands for", name)
	}
	alias.line = int32(line) //nolint:gosec // MaxBytes bounds it
	alias.isBlock = false    // its text is on other lines
	into.nodes = append(into.nodes, alias)
	return b.aliased.add(&alias, parents)
}

// rootOf returns the value of a document, and any other node as it is.
func rootOf(from *yaml.Node) *yaml.Node {
	if from.Kind == yaml.DocumentNode {
		return from.Content[0]
	}
	return from
}

// entrySize is how many children make one entry of a collection.
func entrySize(collection *yaml.Node) int {
	if collection.Kind == yaml.MappingNode {
		return 2
	}
	return 1
}
