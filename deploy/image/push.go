package main

import (
	"context"
	"fmt"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// push uploads the index with the user's Docker credentials.
func push(ctx context.Context, index v1.ImageIndex, target string) error {
	tag, err := parseTarget(target)
	if err != nil {
		return err
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("push %s: %w", target, err)
	}
	return nil
}

// parseTarget is strict, so that a short name is never published to a default registry.
func parseTarget(target string) (name.Tag, error) {
	tag, err := name.NewTag(target, name.StrictValidation)
	if err != nil {
		return tag, fmt.Errorf("IMAGE must be REGISTRY/NAME:TAG, such as registry.example.com/nodemend:v1: %w", err)
	}
	return tag, nil
}
