package cluster

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// A real server cannot be made to damage its reply, so these come from a file server.
func TestACompressedListCountsOnlyIfItIsWhole(t *testing.T) {
	t.Parallel()
	plain := protobufNodes(t, 200)
	var buffer bytes.Buffer
	zipper := gzip.NewWriter(&buffer)
	_, _ = zipper.Write(plain)
	_ = zipper.Close()
	whole := buffer.Bytes()
	wrongChecksum := bytes.Clone(whole)
	wrongChecksum[len(whole)-8]++

	for name, c := range map[string]struct {
		zipped            []byte
		disabled, isWhole bool
	}{
		"whole":               {zipped: whole, isWhole: true},
		"cut in half":         {zipped: whole[:len(whole)/2]},
		"without its trailer": {zipped: whole[:len(whole)-8]},
		"a wrong checksum":    {zipped: wrongChecksum},
		"turned off":          {zipped: wrongChecksum, disabled: true, isWhole: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body := plain
				if r.Header.Get("Accept-Encoding") == "gzip" {
					w.Header().Set("Content-Encoding", "gzip")
					body = c.zipped
				}
				_, _ = w.Write(body)
			}))
			defer server.Close()
			kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
			const text = "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: %q, disable-compression: %t}}]}"
			if err := os.WriteFile(kubeconfig, fmt.Appendf(nil, text, server.URL, c.disabled), 0o600); err != nil {
				t.Fatal(err)
			}
			client, err := Connect(Target{Kubeconfig: kubeconfig})
			if err != nil {
				t.Fatal(err)
			}

			nodes, err := client.ListNodes(t.Context())
			if (err == nil) != c.isWhole || (len(nodes) == 200) != c.isWhole {
				t.Errorf("%d nodes, and the error %v", len(nodes), err)
			}
		})
	}
}

func protobufNodes(t *testing.T, count int) []byte {
	list := corev1.NodeList{Items: make([]corev1.Node, count)}
	for i := range list.Items {
		list.Items[i].Name = fmt.Sprint("node-", i)
	}
	raw, err := list.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	envelope, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "NodeList"}, Raw: raw}).Marshal()
	if err != nil {
		t.Fatal(err)
	}
	return append([]byte("k8s\x00"), envelope...)
}
