package job

import (
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/testing/roles"
	"github.com/nodemend/nodemend/report"
)

var writeRoles = flag.Bool("write-roles", false, "rewrite the generated RBAC files before they are compared")

func TestShippedRolesMatchTheDeclaredNeeds(t *testing.T) {
	// The developer's own settings must not shape the roles.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "NODEMEND_") {
			t.Setenv(name, "")
		}
	}
	var names []report.CheckName
	for _, definition := range defineChecks(config.Settings{}) {
		names = append(names, definition.Name)
	}
	defaults, err := config.Load(nil, names)
	if err != nil {
		t.Fatal(err)
	}
	want, err := roles.Files(defineChecks, defaults.Settings)
	if err != nil {
		t.Fatal(err)
	}
	if *writeRoles {
		writeGeneratedFiles(t, want)
	}

	shipped := readGeneratedFiles(t)
	for path, text := range want {
		if diff := cmp.Diff(shipped[path], string(text)); diff != "" {
			t.Errorf("%s is stale; run make roles (-shipped +declared):\n%s", path, diff)
		}
	}
	for path := range shipped {
		if want[path] == nil {
			t.Errorf("%s is no longer generated; delete it", path)
		}
	}
}

func writeGeneratedFiles(t *testing.T, files map[string][]byte) {
	t.Helper()
	for path, text := range files {
		path = filepath.Join("..", path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// readGeneratedFiles returns the files under deploy that start with the generator's header.
func readGeneratedFiles(t *testing.T) map[string]string {
	t.Helper()
	repository := os.DirFS("..")
	files := map[string]string{}
	err := fs.WalkDir(repository, "deploy", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".yaml" {
			return err
		}
		text, err := fs.ReadFile(repository, path)
		if strings.HasPrefix(string(text), roles.Header) {
			files[path] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
