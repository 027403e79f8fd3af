package document

// node is a scalar, list or mapping. It takes a fifth of the memory of the YAML library's node.
// An alias is a copy of what it stands for, with its own line and the same content.
type node struct {
	text string
	// content is nil for a scalar.
	content *content
	line    int32
	kind    kind
	// isNull is set for a blank, null or ~, isMerge for the key <<, and isBlock for text after a "|".
	isNull, isMerge, isBlock bool
}

type kind uint8

const (
	scalarKind kind = iota
	listKind
	mappingKind
)

// content holds a list's items, or a mapping's keys and values in turn.
type content struct {
	nodes []node
	// isOpen is set until the last of them has been read.
	isOpen bool
	// isAliased is set if an alias stands for it, or for something that holds it.
	isAliased bool
}

func (n *node) children() []node {
	if n.content == nil {
		return nil
	}
	return n.content.nodes
}
