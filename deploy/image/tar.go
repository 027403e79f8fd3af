package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"path"
	"time"
)

// epoch stands in for every time, so that two builds are equal.
var epoch = time.Unix(0, 0).UTC()

type file struct {
	name string
	mode int64
	data []byte
}

// pack returns a tar of the files and their folders, all owned by root.
func pack(files ...file) ([]byte, error) {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	written := map[string]bool{".": true}
	var addFolder func(name string) error
	addFolder = func(name string) error {
		if written[name] {
			return nil
		}
		written[name] = true
		if err := addFolder(path.Dir(name)); err != nil {
			return err
		}
		return writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755, ModTime: epoch})
	}
	for _, f := range files {
		if err := addFolder(path.Dir(f.name)); err != nil {
			return nil, err
		}
		if err := writer.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return packed.Bytes(), err
}

// packCompressed is pack, through gzip.
func packCompressed(files ...file) ([]byte, error) {
	packed, err := pack(files...)
	if err != nil {
		return nil, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if _, err := writer.Write(packed); err != nil {
		return nil, err
	}
	err = writer.Close()
	return compressed.Bytes(), err
}
