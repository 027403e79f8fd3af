package web_test

import (
	"context"
	"crypto/x509"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/nodemend/nodemend/job/internal/web"
)

// setProxies leaves only the given proxy variables set.
func setProxies(t *testing.T, variables map[string]string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		t.Setenv(name, variables[name])
	}
}

func get(client *http.Client, address string) (status int, err error) {
	reply, err := client.Get(address)
	if err != nil {
		return 0, web.Explain(err)
	}
	return reply.StatusCode, reply.Body.Close()
}

func serve(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server
}

func TestWhichProxyARequestTakes(t *testing.T) {
	const proxy = "http://proxy.test:3128"
	for _, c := range []struct {
		variables map[string]string
		url, want string
	}{
		{nil, "https://sink.test", ""},
		{map[string]string{"HTTPS_PROXY": proxy}, "https://sink.test", proxy},
		{map[string]string{"https_proxy": "proxy.test:3128"}, "https://sink.test", proxy},
		{map[string]string{"HTTPS_PROXY": proxy}, "http://sink.test", ""},
		{map[string]string{"HTTP_PROXY": proxy}, "http://sink.test", proxy},
		{map[string]string{"HTTPS_PROXY": proxy}, "https://127.0.0.1", ""},
		{map[string]string{"HTTPS_PROXY": proxy, "NO_PROXY": "other.test, .svc"}, "https://am.monitoring.svc:9093", ""},
		{map[string]string{"HTTPS_PROXY": proxy, "no_proxy": "192.0.2.0/24"}, "https://192.0.2.7", ""},
		{map[string]string{"HTTPS_PROXY": proxy, "NO_PROXY": "other.test"}, "https://sink.test", proxy},
	} {
		setProxies(t, c.variables)
		// The transport is only asked, so nothing is sent.
		chosen, err := web.NewClient(nil).Transport.(*http.Transport).Proxy(httptest.NewRequest(http.MethodGet, c.url, nil))
		var got string
		if chosen != nil {
			got = chosen.String()
		}
		if err != nil || got != c.want {
			t.Errorf("%s under %v takes %q (%v), want %q", c.url, c.variables, got, err, c.want)
		}
	}
}

func TestARequestGoesThroughTheProxy(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI != "http://sink.test/hook" || r.Header.Get("Proxy-Authorization") != "Basic dXNlcjpwYXNz" {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
	setProxies(t, map[string]string{"HTTP_PROXY": "http://user:pass@" + proxy.Listener.Addr().String()})
	if status, err := get(web.NewClient(nil), "http://sink.test/hook"); status != http.StatusOK {
		t.Errorf("got %d, %v", status, err)
	}
}

func TestAFaultOfTheProxyIsNotBlamedOnTheService(t *testing.T) {
	const bypass = "; NO_PROXY names the hosts to reach without it"
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) })
	closed := serve(t, nil)
	closed.Close()
	for proxy, want := range map[*httptest.Server]string{
		refusing: "the proxy in HTTPS_PROXY answered 407 Proxy Authentication Required" + bypass,
		closed:   "the proxy in HTTPS_PROXY or HTTP_PROXY could not be reached: it refused the connection" + bypass,
	} {
		setProxies(t, map[string]string{"HTTPS_PROXY": "http://user:secret@" + proxy.Listener.Addr().String()})
		if _, err := get(web.NewClient(nil), "https://sink.test/secret"); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOnlyTheGivenRootsAreTrustedAndNoRedirectIsFollowed(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.RedirectHandler("/elsewhere", http.StatusFound))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	if _, err := get(web.NewClient(roots), server.URL); err == nil || !strings.Contains(err.Error(), "CA_FILE") {
		t.Errorf("without its root: %v", err)
	}
	roots.AddCert(server.Certificate())
	if status, err := get(web.NewClient(roots), server.URL); status != http.StatusFound {
		t.Errorf("with its root: %d, %v", status, err)
	}
}

func TestExplainNeverQuotesTheURL(t *testing.T) {
	t.Parallel()
	for want, cause := range map[string]error{
		"ClusterFirstWithHostNet": &net.DNSError{Name: "secret.monitoring.svc"},
		"does not resolve":        &net.DNSError{Name: "secret.test"},
		"in time":                 context.DeadlineExceeded,
		"refused":                 syscall.ECONNREFUSED,
		"not https":               http.ErrSchemeMismatch,
		"was cut":                 io.ErrUnexpectedEOF,
	} {
		got := web.Explain(&url.Error{Op: "Post", URL: "https://secret.test/secret", Err: cause}).Error()
		if !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%v is explained as %q, want %q", cause, got, want)
		}
	}
}
