package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// release is what is to be packed.
type release struct {
	version, source, dist string
	platforms             []v1.Platform
}

// A version becomes part of file names.
var versionForm = regexp.MustCompile(`^\w[\w.+-]*$`)

func newRelease(version, source, dist string, platforms []string) (release, error) {
	r := release{version: version, source: source, dist: dist}
	if !versionForm.MatchString(version) {
		return r, fmt.Errorf("version %q: use letters, digits and . _ + -", version)
	}
	if len(platforms) == 0 {
		return r, errors.New("no platform to pack: an image needs one such as linux/amd64")
	}
	// Sorted, so that the order of the arguments does not change a digest.
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(platforms))) {
		system, architecture, ok := strings.Cut(platform, "/")
		if !ok {
			return r, fmt.Errorf("platform %q: want OS/ARCH", platform)
		}
		r.platforms = append(r.platforms, v1.Platform{OS: system, Architecture: architecture})
	}
	return r, nil
}

func (r release) binary(platform v1.Platform) (file, error) {
	data, err := os.ReadFile(filepath.Join(r.dist, "build", platform.OS, platform.Architecture, "nodemend"))
	return file{name: "nodemend", mode: 0o755, data: data}, err
}

func (r release) document(name string) (file, error) {
	data, err := os.ReadFile(filepath.Join(r.source, name))
	return file{name: name, mode: 0o644, data: data}, err
}
