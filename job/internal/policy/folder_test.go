//go:build unix

package policy_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/nodemend/nodemend/job/internal/policy"
)

func link(t *testing.T, folder, name, target string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(folder, name)); err != nil {
		t.Fatal(err)
	}
}

func wantCleanPolicy(t *testing.T, path, source string) {
	t.Helper()
	set := loadPath(t, path)
	if set.Digest() != load(t, cleanYAML).Digest() || set.Policies[0].Source != source {
		t.Errorf("got %+v, want the clean policy from %s", set.Policies, source)
	}
}

func TestFolderHoldsOtherFiles(t *testing.T) {
	for _, name := range []string{"p.yaml", "p.yml", "p.json", "P.YAML"} {
		folder := t.TempDir()
		for _, ignored := range []string{".hidden.yaml", "README.md", "p.yaml~", "old.yaml/p.yaml"} {
			write(t, folder, ignored, "not a policy")
		}
		wantCleanPolicy(t, folder, write(t, folder, name, cleanJSON))
	}
}

func TestConfigMapMount(t *testing.T) {
	folder := t.TempDir()
	write(t, folder, "..v1/policy.yaml", header+"rules: []")
	write(t, folder, "..v2/policy.yaml", cleanYAML)
	link(t, folder, "..data", "..v2")
	link(t, folder, "policy.yaml", "..data/policy.yaml")
	link(t, folder, "just-removed.yaml", "..data/just-removed.yaml")

	file := filepath.Join(folder, "policy.yaml")
	wantCleanPolicy(t, folder, file)
	wantCleanPolicy(t, file, file)
}

func TestConfigMapUpdatedDuringTheRead(t *testing.T) {
	folder := t.TempDir()
	want := filepath.Join(folder, filepath.Base(write(t, folder, "..v2/policy.yaml", cleanYAML)))
	link(t, folder, "..data", "..v1")
	link(t, folder, "..next", "..v2")

	// A FIFO holds the read of the old version open until the link is swapped.
	fifo := filepath.Join(folder, "..v1", "policy.yaml")
	if err := errors.Join(os.Mkdir(filepath.Dir(fifo), 0o700), syscall.Mkfifo(fifo, 0o600)); err != nil {
		t.Fatal(err)
	}
	swapped := make(chan error, 1)
	go func() {
		old, err := os.OpenFile(fifo, os.O_WRONLY, 0)
		swapped <- errors.Join(err, os.Rename(filepath.Join(folder, "..next"), filepath.Join(folder, "..data")), old.Close())
	}()

	wantCleanPolicy(t, folder, want)
	if err := <-swapped; err != nil {
		t.Fatal(err)
	}
}

func TestPipe(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close() }()
	_, err = writer.WriteString(cleanYAML)
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	path := fmt.Sprintf("/dev/fd/%d", reader.Fd())
	wantCleanPolicy(t, path, path)
}

func TestFolderErrors(t *testing.T) {
	tests := []struct {
		name  string
		files map[string]string
		file  string
		line  int
		cause string
	}{
		{"no files", nil, "", 0, "holds no .yaml"},
		{"an empty file", map[string]string{"a.yaml": cleanYAML, "b.yaml": ""}, "b.yaml", 0, "the file is empty"},
		{"two policies of one name", map[string]string{"a.yaml": cleanYAML, "b.json": cleanJSON}, "b.json", 1, `duplicate policy name "prod"`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			folder := t.TempDir()
			for name, text := range tt.files {
				write(t, folder, name, text)
			}
			wantError(t, folder, filepath.Join(folder, tt.file), tt.line, tt.cause)
		})
	}
}

func TestMountIsGone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone")
	_, err := policy.Load(path)
	if !errors.Is(err, fs.ErrNotExist) || err.Error() != path+": no such file or directory" {
		t.Errorf("got %v, want the path once and the cause", err)
	}
}
