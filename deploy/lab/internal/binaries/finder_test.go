package binaries

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func versionScript(version string) []byte {
	return []byte("#!/bin/sh\necho Kubernetes v" + version + "\n")
}

// installed returns a directory of programs that do nothing but print a version.
func installed(t *testing.T, version string, programs ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, program := range programs {
		must(t, os.WriteFile(filepath.Join(dir, program), versionScript(version), 0o755))
	}
	return dir
}

// newFinder has an empty cache, only pathDir on its PATH, and an index on loopback
// that offers Kubernetes 1.34.1.
func newFinder(t *testing.T, pathDir string) (finder Finder, downloads *atomic.Int32) {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files, script := tar.NewWriter(zipped), versionScript("1.34.1")
	must(t, files.WriteHeader(&tar.Header{Name: "envtest/kube-apiserver", Mode: 0o755, Size: int64(len(script))}))
	_, err := files.Write(script)
	must(t, errors.Join(err, files.Close(), zipped.Close()))

	downloads = new(atomic.Int32)
	mux := http.NewServeMux()
	mux.HandleFunc("/index", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "releases: {v1.34.1: {envtest-v1.34.1-%s-%s.tar.gz: {hash: '%x', selfLink: 'http://%s/archive'}}}",
			runtime.GOOS, runtime.GOARCH, sha512.Sum512(archive.Bytes()), r.Host)
	})
	mux.HandleFunc("/archive", func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		_, _ = w.Write(archive.Bytes())
	})
	index := httptest.NewServer(mux)
	t.Cleanup(index.Close)

	finder = Finder{
		Cache: t.TempDir(), EnvtestIndex: index.URL + "/index", Notes: t.Output(),
		LookPath: func(name string) (string, error) { return exec.LookPath(filepath.Join(pathDir, name)) },
	}
	// Borrow the repository's setup-envtest, so that it is built once and not for each test.
	repositoryCache, err := filepath.Abs("../../../../.cache")
	must(t, err)
	tool, err := Finder{Cache: repositoryCache, Notes: t.Output()}.setupEnvtest(t.Context())
	must(t, err)
	must(t, os.Symlink(filepath.Dir(tool), filepath.Join(finder.Cache, filepath.Base(filepath.Dir(tool)))))
	return finder, downloads
}

func TestTheFirstSourceThatFitsWins(t *testing.T) {
	assets := installed(t, "1.33.0", "kube-apiserver")
	path := installed(t, "1.29.4+vendor1", "kube-apiserver", "kube-controller-manager", "kube-scheduler")
	for name, test := range map[string]struct {
		version     string
		controllers bool
		want        string
	}{
		"assets before the PATH":          {want: assets},
		"a chosen version":                {version: "1.29.4", want: path},
		"controllers that assets lack":    {controllers: true, want: path},
		"a version that is not installed": {version: "1.34.1", want: "envtest-1.34.1/bin"},
	} {
		t.Run(name, func(t *testing.T) {
			finder, _ := newFinder(t, path)
			finder.Assets, finder.Version = assets, test.version
			found, err := finder.Kubernetes(t.Context(), test.controllers)
			must(t, err)
			if !strings.HasSuffix(filepath.Dir(found.APIServer), test.want) {
				t.Errorf("found %s, want the one in %s", found.APIServer, test.want)
			}
		})
	}
}

func TestSetupEnvtestDownloadsOnceForConcurrentCallers(t *testing.T) {
	finder, downloads := newFinder(t, t.TempDir())
	var callers errgroup.Group
	for range 4 {
		callers.Go(func() error {
			found, err := finder.Kubernetes(t.Context(), false)
			if err != nil {
				return err
			}
			return exec.Command(found.APIServer, "--version").Run()
		})
	}
	must(t, callers.Wait())
	if got := downloads.Load(); got != 1 {
		t.Errorf("%d downloads, want 1", got)
	}
}

func TestNoSourceSaysWhatWasTriedAndWhatToInstall(t *testing.T) {
	finder, _ := newFinder(t, installed(t, "1.33.0", "kube-apiserver"))
	finder.Version = "1.29.4"
	_, err := finder.Kubernetes(t.Context(), false)
	for _, want := range []string{
		"KUBEBUILDER_ASSETS: not set", "PATH: is version 1.33.0, but KUBE_VERSION is 1.29.4", "setup-envtest: ", "install micromamba",
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error lacks %q: %v", want, err)
		}
	}
}

func TestInterruptedFillStartsAfresh(t *testing.T) {
	finder := Finder{Cache: t.TempDir(), Notes: t.Output()}
	_, err := finder.cached(t.Context(), "tool", "building", func(dir string) error {
		must(t, os.MkdirAll(filepath.Join(dir, "partial"), 0o755))
		return errors.New("interrupted")
	})
	if err == nil {
		t.Fatal("the failure was not reported")
	}
	dir, err := finder.cached(t.Context(), "tool", "building", func(dir string) error { return os.MkdirAll(filepath.Join(dir, "whole"), 0o755) })
	must(t, err)
	if exists(filepath.Join(dir, "partial")) || !exists(filepath.Join(dir, "whole")) {
		t.Error("the cache does not hold the second attempt alone")
	}
}
