package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	hidden           = "***"
	maxSettingFile   = 4 << 20
	notAnEndpointURL = "must be a URL that starts with https:// or http://, with special characters in a password percent-encoded"
)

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

func (Token) String() string { return hidden }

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

func (Endpoint) String() string { return hidden }

// IsSet reports whether a URL was given.
func (e Endpoint) IsSet() bool { return e.URL != nil }

// Endpoints are the replicas of one service.
type Endpoints []Endpoint

// Set parses URLs separated by commas or lines.
func (e *Endpoints) Set(text string) error {
	for i, part := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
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

// Roots are the system's certificate authorities with those of a file. The zero value is the system's alone.
type Roots struct{ Pool *x509.CertPool }

// Set reads a PEM file.
func (r *Roots) Set(path string) error {
	text, err := readSettingFile(path)
	if err != nil {
		return err
	}
	if r.Pool, err = x509.SystemCertPool(); err != nil {
		r.Pool = x509.NewCertPool()
	}
	if !r.Pool.AppendCertsFromPEM([]byte(text)) {
		return errors.New("the file holds no PEM certificate")
	}
	return nil
}

// readSettingFile takes a byte-order mark, UTF-16 and a closing newline in its stride.
// Its errors leave out the path, in case the secret itself was given in its place.
func readSettingFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	decoder := textunicode.BOMOverride(textunicode.UTF8.NewDecoder())
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxSettingFile), decoder))
	text := strings.TrimSpace(string(data))
	switch {
	case err != nil:
		return "", fmt.Errorf("the file cannot be read: %w", errors.Unwrap(err))
	case text == "":
		return "", errors.New("the file is empty")
	}
	return text, nil
}
