package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSettingFile = 4 << 20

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
