package config

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/nodemend/nodemend/job/internal/text"
)

const maxSettingFile = 4 << 20

var errFileTooLarge = fmt.Errorf("the file is larger than the limit of %d MiB, so it is probably the wrong one", maxSettingFile>>20)

// isTooLarge is for the files that client-go reads, which it does whole.
func isTooLarge(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() > maxSettingFile
}

// Roots are the system's certificate authorities with those of a file. The zero value is the system's alone.
type Roots struct{ Pool *x509.CertPool }

// Set reads a PEM file.
func (r *Roots) Set(path string) error {
	text, err := readSettingFile(path)
	if err != nil {
		return err
	}
	r.Pool, err = x509.SystemCertPool()
	if err != nil {
		r.Pool = x509.NewCertPool()
	}
	added := r.Pool.AppendCertsFromPEM([]byte(text))
	if !added {
		return errors.New("the file holds no PEM certificate")
	}
	return nil
}

// readSettingFile returns the text of a file, without the whitespace around it.
// Its errors leave out the path, in case the secret itself was given in its place.
func readSettingFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", errors.Unwrap(err))
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxSettingFile+1))
	if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", errors.Unwrap(err))
	}
	if len(content) > maxSettingFile {
		return "", errFileTooLarge
	}
	decoded, err := text.Decode(content)
	if err != nil {
		return "", fmt.Errorf("the file cannot be read: %w", err)
	}
	text := strings.TrimSpace(string(decoded))
	if text == "" {
		return "", errors.New("the file is empty")
	}
	return text, nil
}
