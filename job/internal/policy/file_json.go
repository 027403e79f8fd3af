package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"
)

// jsonParser builds the same tree as the YAML parser does. It works from tokens
// because decoding into a map would lose lines, order and duplicate keys.
type jsonParser struct {
	decoder *json.Decoder
	text    []byte
	// line is the line of text[counted].
	line, counted int
}

func parseJSON(text []byte) (roots []*yaml.Node, err error) {
	p := jsonParser{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	p.decoder.UseNumber()
	for len(bytes.TrimSpace(text[p.counted:])) > 0 {
		root, err := p.value(0)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) value(parents int) (*yaml.Node, error) {
	token, err := p.next()
	if err != nil {
		return nil, err
	}
	if parents >= maxDepth {
		return nil, tooDeep(p.line)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token {
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
		return node, p.fill(node, parents+1)
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
		return node, p.fill(node, parents+1)
	case nil:
		node.Tag = nullTag
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, nil
}

// fill reads the rest of an object or array.
func (p *jsonParser) fill(node *yaml.Node, parents int) error {
	for p.decoder.More() {
		child, err := p.value(parents)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := p.next()
	return err
}

func (p *jsonParser) next() (json.Token, error) {
	token, err := p.decoder.Token()
	offset := int(p.decoder.InputOffset())
	p.line += bytes.Count(p.text[p.counted:offset], newline)
	p.counted = offset
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errorAt(p.line, "invalid JSON: the file ends too early")
	case err != nil:
		return nil, errorAt(p.line, "invalid JSON: %w", err)
	default:
		return token, nil
	}
}
