package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
)

// jsonParser builds the same tree as the YAML parser does. It works from tokens
// because decoding into a map would lose lines, order and duplicate keys.
type jsonParser struct {
	decoder *json.Decoder
	text    []byte
	// line is the line of text[counted].
	line, counted int
	texts         sharedTexts
	// pending holds the children of the open objects and arrays, so that each gets a list of the right size.
	pending []node
}

func parseJSON(text []byte, firstLine int) ([]node, error) {
	p := jsonParser{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: firstLine}
	p.decoder.UseNumber()
	var roots []node
	for len(bytes.TrimSpace(text[p.counted:])) > 0 {
		root, err := p.value(0)
		if err != nil {
			return nil, err
		}
		roots = append(roots, root)
	}
	return roots, nil
}

func (p *jsonParser) value(parents int) (node, error) {
	token, err := p.next()
	if err != nil {
		return node{}, err
	}
	if parents >= MaxDepth {
		return node{}, tooDeep(p.line)
	}
	value := node{line: int32(p.line)} //nolint:gosec // MaxBytes bounds it
	switch token := token.(type) {
	case json.Delim:
		value.kind = listKind
		if token == '{' {
			value.kind = mappingKind
		}
		value.content = &content{}
		return value, p.fill(value.content, parents+1)
	case string:
		value.text = p.texts.share(token)
	case nil:
		value.isNull = true
	default:
		value.text = fmt.Sprint(token)
	}
	return value, nil
}

// fill reads the rest of an object or array.
func (p *jsonParser) fill(into *content, parents int) error {
	start := len(p.pending)
	for p.decoder.More() {
		child, err := p.value(parents)
		if err != nil {
			return err
		}
		p.pending = append(p.pending, child)
	}
	into.nodes = slices.Clone(p.pending[start:])
	p.pending = p.pending[:start]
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
