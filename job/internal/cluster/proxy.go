package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"
)

// ProxyError is the failure of a request that went through a proxy.
type ProxyError struct {
	// proxy has no user and no password.
	proxy, namedBy string
	cause          error
}

func (e *ProxyError) Error() string {
	return fmt.Sprintf("through the proxy %s, which %s names: %v", e.proxy, e.namedBy, e.cause)
}

func (e *ProxyError) Unwrap() error { return e.cause }

// Remedy says how to do without the proxy.
func (e *ProxyError) Remedy() string {
	if e.namedBy == kubeconfigsProxy {
		return "check that proxy, or remove proxy-url"
	}
	return "check that proxy, or add the API server to NO_PROXY"
}

const kubeconfigsProxy = "the kubeconfig's proxy-url"

func noProxy(*http.Request) (*url.URL, error) { return nil, nil }

// nameProxy makes errors say which proxy client-go has chosen, if any.
func nameProxy(config *rest.Config, next http.RoundTripper) http.RoundTripper {
	proxyFor := config.Proxy
	if proxyFor == nil {
		proxyFor = utilnet.NewProxierWithNoProxyCIDR(http.ProxyFromEnvironment)
	}
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		proxy, err := proxyFor(req)
		if err != nil || proxy == nil {
			return next.RoundTrip(req)
		}
		resp, err := next.RoundTrip(req)
		if err == nil && isProxysOwn(req, resp) {
			_ = resp.Body.Close()
			err = errors.New(http.StatusText(resp.StatusCode))
		}
		if err == nil {
			return resp, nil
		}
		namedBy := kubeconfigsProxy
		if config.Proxy == nil {
			namedBy = strings.ToUpper(req.URL.Scheme) + "_PROXY"
		}
		return nil, &ProxyError{proxy: proxy.Scheme + "://" + proxy.Host, namedBy: namedBy, cause: err}
	})
}

// isProxysOwn reports whether the proxy refused in the server's place, which it can only without TLS.
// The API server puts an Audit-Id on every reply.
func isProxysOwn(req *http.Request, resp *http.Response) bool {
	return req.URL.Scheme == "http" && resp.StatusCode >= http.StatusBadRequest && resp.Header.Get("Audit-Id") == ""
}
