//go:build !linux || race

package capped

func (Limits) apply() error { return nil }
