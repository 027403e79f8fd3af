//go:build e2e

package release_test

import (
	"debug/elf"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

type descriptor struct {
	Digest   string
	Platform struct{ Architecture string }
}

// manifest has the fields of an OCI index and of an image's manifest.
type manifest struct{ Manifests, Layers []descriptor }

// Only Linux can run what the image holds. The binary for the other architecture runs under qemu-user.
func TestFromTheImage(t *testing.T) {
	layout := t.TempDir()
	dist := makeFor(t, "image", "linux/amd64", "linux/arm64")
	tool(t, layout, "tar", "-xf", filepath.Join(dist, "nodemend-image.tar"))

	for architecture, emulator := range map[string]string{"amd64": "qemu-x86_64", "arm64": "qemu-aarch64"} {
		t.Run(architecture, func(t *testing.T) {
			binary := unpack(t, layout, architecture)
			expectStatic(t, binary)
			if architecture == runtime.GOARCH {
				expectWorks(t, version, binary)
				return
			}
			if _, err := exec.LookPath(emulator); err != nil {
				t.Fatalf("install qemu-user, as .ci/run tools does: %v", err)
			}
			expectWorks(t, version, emulator, binary)
		})
	}
}

// unpack returns the binary that a node of that architecture would pull.
func unpack(t *testing.T, layout, architecture string) (binary string) {
	t.Helper()
	parse := func(path string) (m manifest) {
		must(t, json.Unmarshal(read(t, path), &m))
		return m
	}
	only := func(blobs []descriptor) (path string) {
		if len(blobs) != 1 {
			t.Fatalf("got %v, want one blob", blobs)
		}
		return filepath.Join(layout, "blobs", strings.Replace(blobs[0].Digest, ":", "/", 1))
	}
	index := parse(only(parse(filepath.Join(layout, "index.json")).Manifests))
	matching := slices.DeleteFunc(index.Manifests, func(d descriptor) bool { return d.Platform.Architecture != architecture })
	image := parse(only(matching))
	root := t.TempDir()
	tool(t, root, "tar", "-xzf", only(image.Layers))
	return filepath.Join(root, "nodemend")
}

func expectStatic(t *testing.T, binary string) {
	t.Helper()
	program, err := elf.Open(binary)
	must(t, err)
	defer program.Close()
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			t.Error("the binary needs a dynamic loader, and the image has none")
		}
	}
}
