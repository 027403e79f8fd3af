package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

var linux = []string{"linux/amd64", "linux/arm64"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}

// packDummies runs the command on binaries that hold only their platform's name.
func packDummies(t *testing.T, args ...string) (dist string, err error) {
	t.Helper()
	dist = t.TempDir()
	for _, platform := range linux {
		write(t, filepath.Join(dist, "build", platform, "nodemend"), []byte(platform))
	}
	return dist, run(t.Context(), append([]string{"-version=v1.2.3", "-dist=" + dist}, args...), io.Discard)
}

func unpack(t *testing.T, packed io.Reader) map[string]file {
	t.Helper()
	files := map[string]file{}
	for reader := tar.NewReader(packed); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		data, err := io.ReadAll(reader)
		must(t, err)
		if header.Typeflag == tar.TypeReg {
			files[header.Name] = file{header.Name, header.Mode, data}
		}
	}
}

func expectDummies(t *testing.T, index v1.ImageIndex) {
	t.Helper()
	must(t, validate.Index(index))
	manifest, err := index.IndexManifest()
	must(t, err)
	var platforms []string
	for _, entry := range manifest.Manifests {
		platform := entry.Platform.String()
		platforms = append(platforms, platform)
		image, err := index.Image(entry.Digest)
		must(t, err)
		config, err := image.ConfigFile()
		must(t, err)
		if config.Platform().String() != platform || config.Config.User != "65532:65532" || !slices.Equal(config.Config.Entrypoint, []string{"/nodemend"}) {
			t.Errorf("%s has the configuration %+v", platform, config)
		}
		files := unpack(t, mutate.Extract(image))
		if binary := files["nodemend"]; string(binary.data) != platform || binary.mode != 0o755 {
			t.Errorf("%s has the binary %q, mode %o", platform, binary.data, binary.mode)
		}
		bundle := files["etc/ssl/certs/ca-certificates.crt"]
		count := bytes.Count(bundle.data, []byte("BEGIN CERTIFICATE"))
		if count < 50 || bundle.mode != 0o644 || !x509.NewCertPool().AppendCertsFromPEM(bundle.data) {
			t.Errorf("%s has no usable CA bundle: %d roots, mode %o", platform, count, bundle.mode)
		}
	}
	if !slices.Equal(platforms, linux) {
		t.Errorf("got %v, want %v", platforms, linux)
	}
}

func TestTheFileHoldsBothArchitectures(t *testing.T) {
	dist, err := packDummies(t, linux...)
	must(t, err)
	packed, err := os.ReadFile(filepath.Join(dist, "nodemend-image.tar"))
	must(t, err)
	dir := t.TempDir()
	for name, f := range unpack(t, bytes.NewReader(packed)) {
		write(t, filepath.Join(dir, name), f.data)
	}
	outer, err := layout.ImageIndexFromPath(dir)
	must(t, err)
	manifest, err := outer.IndexManifest()
	must(t, err)
	index, err := outer.ImageIndex(manifest.Manifests[0].Digest)
	must(t, err)
	expectDummies(t, index)
}

func TestTwoBuildsAreEqual(t *testing.T) {
	for name, mode := range map[string]string{"nodemend-image.tar": "-archives=false", "checksums.txt": "-archives"} {
		build := func(first, second string) []byte {
			dist, err := packDummies(t, mode, first, second)
			must(t, err)
			data, err := os.ReadFile(filepath.Join(dist, name))
			must(t, err)
			return data
		}
		if !bytes.Equal(build(linux[0], linux[1]), build(linux[1], linux[0])) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestBadInput(t *testing.T) {
	for want, args := range map[string][]string{
		"no platform":       nil,
		"want OS/ARCH":      {"linux"},
		"for linux/riscv64": {"linux/riscv64"},
		"use letters":       {"-version=release/1", "linux/amd64"},
		"cannot be pushed":  {"-archives", "-push=127.0.0.1:1/nodemend:v1", "linux/amd64"},
	} {
		if _, err := packDummies(t, args...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}
