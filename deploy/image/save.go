package main

import (
	"io/fs"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// save writes an OCI archive. Docker's own format cannot hold two architectures.
func save(index v1.ImageIndex, version, path string) error {
	dir, err := os.MkdirTemp("", "nodemend-image-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	store, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	named := layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": version})
	if err := store.AppendIndex(index, named); err != nil {
		return err
	}
	files, err := readTree(os.DirFS(dir))
	if err != nil {
		return err
	}
	packed, err := pack(files...)
	if err != nil {
		return err
	}
	return os.WriteFile(path, packed, 0o644)
}

func readTree(tree fs.FS) (files []file, err error) {
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, name)
		files = append(files, file{name: name, mode: 0o644, data: data})
		return err
	})
	return files, err
}
