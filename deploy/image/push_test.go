package main

import (
	"encoding/base64"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const user, password = "publisher", "right"

// startRegistry runs a registry that wants a login, and saves one where Docker would.
func startRegistry(t *testing.T, savedPassword string) (target string) {
	t.Helper()
	store := registry.New(registry.Logger(log.New(t.Output(), "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if u, p, _ := r.BasicAuth(); u != user || p != password {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host, dir := server.Listener.Addr().String(), t.TempDir()
	login := base64.StdEncoding.EncodeToString([]byte(user + ":" + savedPassword))
	write(t, filepath.Join(dir, "config.json"), fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, host, login))
	t.Setenv("DOCKER_CONFIG", dir)
	return host + "/nodemend:v1.2.3"
}

func pull(t *testing.T, target string) v1.ImageIndex {
	t.Helper()
	tag, err := parseTarget(target)
	must(t, err)
	index, err := remote.Index(tag, remote.WithAuth(&authn.Basic{Username: user, Password: password}))
	must(t, err)
	return index
}

func TestPushUsesDockerCredentials(t *testing.T) {
	target := startRegistry(t, password)
	_, err := packDummies(t, "-push="+target, linux[0], linux[1])
	must(t, err)
	expectDummies(t, pull(t, target))
}

func TestARefusedPushFails(t *testing.T) {
	_, err := packDummies(t, "-push="+startRegistry(t, "wrong"), linux[0])
	if err == nil || !strings.Contains(err.Error(), "401") {
		t.Fatalf("got %v, want a 401", err)
	}
}

func TestATargetNamesItsRegistryAndTag(t *testing.T) {
	for _, target := range []string{"nodemend", "team/nodemend:v1", "registry.example.com/nodemend", "registry.example.com/No Name:v1"} {
		if _, err := parseTarget(target); err == nil {
			t.Errorf("%q is accepted", target)
		}
	}
}

func TestMakeImagePushesAndPrintsTheDigest(t *testing.T) {
	target := startRegistry(t, password)
	output, err := exec.CommandContext(t.Context(), "make", "-C", "../..", "image", "IMAGE="+target,
		"VERSION=v1.2.3", "PLATFORMS=linux/"+runtime.GOARCH, "DIST="+t.TempDir()).CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	index := pull(t, target)
	must(t, validate.Index(index))
	digest, err := index.Digest()
	must(t, err)
	if want := target + "@" + digest.String(); !strings.Contains(string(output), want) {
		t.Errorf("want %s in:\n%s", want, output)
	}
}
