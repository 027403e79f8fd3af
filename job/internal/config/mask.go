package config

import (
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in a message for what is not shown.
const Hidden = "***"

const (
	// minMasked keeps a token such as "a" from hiding every message.
	minMasked = 4
	// minUnique is the length from which a secret does not turn up in another setting by chance.
	minUnique = 16
)

var errMisplaced = errors.New("it holds a URL or a secret, so it is neither used nor shown; those go in settings of their own")

// Secrets are the values of the secret settings. Printing them shows nothing of them.
type Secrets struct{ values []string }

func (Secrets) String() string { return Hidden }

// add takes a token, or a list of URLs.
func (s *Secrets) add(text string) {
	for _, value := range append(strings.FieldsFunc(text, isListSeparator), text) {
		if len(value) >= minMasked {
			s.values = append(s.values, value)
		}
	}
	// The longest goes first, since one secret may be the start of another.
	slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
}

// Mask hides the secrets in a message.
func (s Secrets) Mask(message string) string {
	for _, value := range s.values {
		message = strings.ReplaceAll(message, value, Hidden)
	}
	return message
}

func (s Secrets) areIn(text string) bool {
	return slices.ContainsFunc(s.values, func(value string) bool { return len(value) >= minUnique && strings.Contains(text, value) })
}

// onlyHost is a URL without a user, a path or a query.
var onlyHost = regexp.MustCompile(`^(https?://)?[^/@?#]*$`)

// isMisplaced reports whether a value must not be used, since a setting that is no secret may be printed anywhere.
func (s setting) isMisplaced(text string, secrets Secrets) bool {
	switch {
	case s.isSecret():
		return false
	case s.takesURL(): // the runbook may well lie below the address of a sink
		return slices.Contains(secrets.values, text) && !onlyHost.MatchString(text)
	case s.Name == "Context", s.Name == "ClusterName": // they may be called after their server
		return secrets.areIn(text)
	}
	return secrets.areIn(text) || HoldsURL(text)
}

func secretFlags() []string {
	flags := slices.Clone(kubectlSecrets)
	for _, s := range allSettings() {
		if s.isSecret() && !s.fromFile {
			flags = append(flags, s.flag())
		}
	}
	return flags
}

// HoldsURL reports whether a value must not be shown, since it may be a sink's URL.
func HoldsURL(text string) bool { return strings.Contains(text, "://") }

// leadingName ends where a value, or the rest of a URL, may begin.
var leadingName = regexp.MustCompile(`^\s*[\w.-]*(\s*$)?`)

// Shown returns as much of an argument or a name that was not understood as a message may quote.
func Shown(typed string) string {
	name := leadingName.FindString(typed)
	if _, err := netip.ParseAddr(typed); err == nil || name == typed {
		return typed
	}
	return name + Hidden
}
