package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Schema is the part of a custom resource's schema that decides which fields the server keeps.
type Schema struct {
	Kinds        []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	Properties   map[string]*Schema        `json:"properties"`
	Items        *Schema                   `json:"items"`
	MapValues    json.RawMessage           `json:"additionalProperties"`
	KeepsUnknown bool                      `json:"x-kubernetes-preserve-unknown-fields"`
}

// SchemaOf reads a resource's schema from the server's OpenAPI document, which any account may read.
func (c *Client) SchemaOf(ctx context.Context, resource Resource) (*Schema, error) {
	var found struct {
		Components struct {
			Schemas map[string]*Schema `json:"schemas"`
		} `json:"components"`
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := c.rest.Get().AbsPath("/openapi/v3/apis", resource.Group, resource.Version).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &found)
	}
	if err != nil {
		return nil, fmt.Errorf("read the schema of %s: %w", resource.In(""), err)
	}
	kind := metav1.GroupVersionKind{Group: resource.Group, Version: resource.Version, Kind: resource.Kind}
	for _, schema := range found.Components.Schemas {
		if schema != nil && slices.Contains(schema.Kinds, kind) {
			return schema, nil
		}
	}
	return nil, fmt.Errorf("the server publishes no schema of %s", resource.In(""))
}

// Prune returns a value without the fields that the server would drop. A nil schema keeps all.
func (s *Schema) Prune(value json.RawMessage) json.RawMessage {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	switch {
	case s == nil:
	case json.Unmarshal(value, &items) == nil:
		for i := range items {
			items[i] = s.Items.Prune(items[i])
		}
		return JSON(items)
	case json.Unmarshal(value, &fields) == nil:
		for name := range fields {
			if schema, known := s.Properties[name]; known {
				fields[name] = schema.Prune(fields[name])
			} else if s.MapValues == nil && !s.KeepsUnknown {
				delete(fields, name)
			}
		}
		return JSON(fields)
	}
	return value
}
