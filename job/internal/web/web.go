// Package web makes requests to services outside the cluster, whose URLs may be secrets.
package web

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpproxy"
)

// NewClient returns a client that honours the proxy variables and trusts roots, or
// the system's if that is nil. It follows no redirect: that would turn a POST into a
// GET, and hand the URL or the token to another host.
func NewClient(roots *x509.CertPool) *http.Client {
	// http.ProxyFromEnvironment has the same rules, but reads the variables only once in a process.
	proxyFor := httpproxy.FromEnvironment().ProxyFunc()
	return &http.Client{
		Transport: &http.Transport{
			Proxy:                  func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
			OnProxyConnectResponse: checkTunnel,
			TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
			ForceAttemptHTTP2:      true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// tunnelError is the status with which a proxy refused to connect.
type tunnelError int

func (status tunnelError) Error() string {
	return fmt.Sprintf("the proxy in HTTPS_PROXY answered %d %s", int(status), http.StatusText(int(status)))
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, reply *http.Response) error {
	if reply.StatusCode != http.StatusOK {
		return tunnelError(reply.StatusCode)
	}
	return nil
}

// Explain says why a request got no answer. It never quotes the error, which
// quotes the URL, nor a proxy's address, which may hold a password.
func Explain(err error) error {
	const bypass = "; NO_PROXY names the hosts to reach without it"
	if refusal, refused := errors.AsType[tunnelError](err); refused {
		return errors.New(refusal.Error() + bypass)
	}
	if failure, failed := errors.AsType[*net.OpError](err); failed && failure.Op == "proxyconnect" {
		return errors.New("the proxy in HTTPS_PROXY or HTTP_PROXY could not be reached: " + cause(err).Error() + bypass)
	}
	return cause(err)
}

func cause(err error) error {
	if lookup, failed := errors.AsType[*net.DNSError](err); failed {
		name := strings.TrimSuffix(lookup.Name, ".")
		isServiceName := !strings.Contains(name, ".") || strings.Contains(name+".", ".svc.")
		if isServiceName {
			return errors.New("its host name does not resolve; a Service's name needs dnsPolicy: ClusterFirstWithHostNet, since the CronJob uses the node's DNS")
		}
		return errors.New("its host name does not resolve")
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		return errors.New("its certificate is not trusted, has expired or is for another name; a private authority goes in CA_FILE")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled):
		return errors.New("it did not answer in time")
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("it refused the connection")
	case errors.Is(err, http.ErrSchemeMismatch), notTLS:
		return errors.New("it speaks http, not https")
	}
	return errors.New("the connection failed or was cut")
}
