package checktest

import (
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// WriteFile saves text in a temporary folder, and returns its path.
func (s *Scene) WriteFile(name, text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), name)
	s.Must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// Policy returns the flag that loads a policy named main with this text after "rules:".
func (s *Scene) Policy(rules string) string { return s.NamedPolicy("main", rules) }

// NamedPolicy is Policy under another name.
func (s *Scene) NamedPolicy(name, rules string) string {
	s.Helper()
	return "--policy=" + s.WriteFile("policy.yaml", PolicyText(name, rules))
}

// PolicyText is a policy file with this text after "rules:".
func PolicyText(name, rules string) string {
	return "apiVersion: nodemend.io/v1\nkind: Policy\nmetadata: {name: " + name + "}\nrules: " + rules + "\n"
}

// ReadAll joins the files that match the patterns, tests aside.
func ReadAll(t *testing.T, patterns ...string) string {
	t.Helper()
	var all strings.Builder
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Fatal("nothing matches", pattern)
		}
		for _, file := range slices.DeleteFunc(files, func(f string) bool { return strings.Contains(f, "_test.") }) {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all.Write(text)
		}
	}
	return all.String()
}

// AuthorityOf returns the certificate that a client needs to trust the server.
func AuthorityOf(server *httptest.Server) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
}
