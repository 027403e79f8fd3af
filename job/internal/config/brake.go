package config

import (
	"errors"
	"strings"
)

// Brake is how many nodes a new version of the policy may disrupt without approval.
type Brake struct {
	off, auto bool
	share     Share
}

// Set parses "auto", "off", a number or a percentage. Unlike a [Share], it may be 0.
func (b *Brake) Set(text string) error {
	text = strings.ToLower(text)
	switch text {
	case "auto", "off", "0", "0%":
		*b = Brake{off: text == "off", auto: text == "auto"}
		return nil
	}
	*b = Brake{}
	if b.share.Set(text) != nil {
		return errors.New("must be auto, off, a whole number or a percentage")
	}
	return nil
}

// IsAuto reports whether the brake also holds whatever could take a cluster or a pool down, however few nodes that is.
func (b Brake) IsAuto() bool { return b.auto }

// Limit returns the number for a cluster of that many nodes, and whether there is a brake at all.
func (b Brake) Limit(nodes int) (limit int, on bool) {
	switch {
	case b.auto:
		return min(max(nodes/5, 3), 25), true
	case b.share.Percent:
		return nodes * b.share.Amount / 100, true
	}
	return b.share.Amount, !b.off
}
