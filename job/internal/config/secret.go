package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

const notAnEndpointURL = "must be a URL that starts with https:// or http://, with special characters in a password percent-encoded"

// Token is a credential. Printing it shows nothing of it.
type Token struct{ Secret string }

// Set refuses what could not be sent in a header.
func (t *Token) Set(text string) error {
	if !httpguts.ValidHeaderFieldValue(text) || strings.ContainsFunc(text, unicode.IsSpace) {
		return errors.New("must be the token alone, on one line, without a word such as Bearer")
	}
	t.Secret = text
	return nil
}

func (Token) String() string { return Hidden }

// Endpoint is a URL of which any part may be a secret. Printing it shows nothing of it.
type Endpoint struct{ URL *url.URL }

// Set drops url.Parse's error, which quotes the text.
func (e *Endpoint) Set(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "" || strings.ContainsFunc(text, unicode.IsSpace) {
		return errors.New(notAnEndpointURL)
	}
	if err := validatePort(parsed); err != nil {
		return err
	}
	e.URL = parsed
	return nil
}

func (Endpoint) String() string { return Hidden }

// IsSet reports whether a URL was given.
func (e Endpoint) IsSet() bool { return e.URL != nil }

// Endpoints are the replicas of one service.
type Endpoints []Endpoint

// Set parses URLs separated by commas or lines.
func (e *Endpoints) Set(text string) error {
	for i, part := range strings.FieldsFunc(text, isListSeparator) {
		var endpoint Endpoint
		if err := endpoint.Set(part); err != nil {
			return fmt.Errorf("URL %d %w", i+1, err)
		}
		*e = append(*e, endpoint)
	}
	if len(*e) == 0 {
		return errors.New(notAnEndpointURL)
	}
	return nil
}
