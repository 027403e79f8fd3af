package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"

	// As kubectl does: this adds oidc, and says what has replaced gcp and azure.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
)

// CredentialError means that the kubeconfig's exec plugin or auth-provider gave no credentials.
type CredentialError struct {
	source string
	cause  error
}

func (e *CredentialError) Error() string {
	return fmt.Sprintf("no credentials from %s: %v", e.source, e.cause)
}

func (e *CredentialError) Unwrap() error { return e.cause }

// SignIn has the kubeconfig's plugin, if there is one, fetch its credentials, for which a person
// may have to type. It sends nothing to the API server.
func (c *Client) SignIn(ctx context.Context) error {
	if !c.hasPlugin {
		return nil
	}
	err := c.rest.Get().Do(context.WithValue(ctx, signInKey{}, true)).Error()
	if failure, failed := errors.AsType[*CredentialError](err); failed {
		return failure
	}
	return nil
}

// client-go asks a plugin for credentials in a transport of its own. It keeps only the text of a
// failure, and ignores the request's context. So plugin stands above that transport and
// afterPlugin below it: a request that passes the first and not the second had no credentials.
type plugin struct {
	config *rest.Config
	next   http.RoundTripper
}

type (
	// passedKey holds an *atomic.Bool, which afterPlugin sets.
	passedKey struct{}
	signInKey struct{}
)

var errSignedIn = errors.New("signed in")

func afterPlugin(next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if passed, isAsked := req.Context().Value(passedKey{}).(*atomic.Bool); isAsked {
			passed.Store(true)
		}
		if req.Context().Value(signInKey{}) != nil {
			return nil, errSignedIn
		}
		return next.RoundTrip(req)
	})
}

// RoundTrip sends a request again if an exec plugin's credentials have expired unannounced.
// client-go has fetched new ones by then, and the server did nothing with the first request.
func (p plugin) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := p.send(req)
	if err != nil || resp.StatusCode != http.StatusUnauthorized || p.config.ExecProvider == nil {
		return resp, err
	}
	_ = resp.Body.Close()
	again := req.Clone(req.Context())
	if req.GetBody != nil {
		again.Body, err = req.GetBody()
		if err != nil {
			return nil, err
		}
	}
	return p.send(again)
}

// send returns when the request's context ends, even if the plugin does not.
func (p plugin) send(req *http.Request) (*http.Response, error) {
	type reply struct {
		resp *http.Response
		err  error
	}
	var passed atomic.Bool
	ctx := context.WithValue(req.Context(), passedKey{}, &passed)
	own := req.Clone(ctx) // client-go writes the token into its headers
	replies := make(chan reply, 1)
	go func() {
		resp, err := p.next.RoundTrip(own) //nolint:bodyclose // the caller closes it, or else the end of ctx does
		replies <- reply{resp, err}
	}()

	select {
	case got := <-replies:
		if got.err != nil && !passed.Load() {
			return nil, &CredentialError{p.name(), errors.New(p.withoutTokens(got.err.Error()))}
		}
		return got.resp, got.err
	case <-ctx.Done():
		if !passed.Load() {
			return nil, &CredentialError{p.name(), context.Cause(ctx)}
		}
		return nil, context.Cause(ctx)
	}
}

func (p plugin) name() string {
	if p.config.ExecProvider != nil {
		return "the kubeconfig's exec plugin " + p.config.ExecProvider.Command
	}
	return "the kubeconfig's auth-provider " + p.config.AuthProvider.Name
}

// issuersWords is what follows the error code or the status in an issuer's refusal. It may repeat the request.
var issuersWords = regexp.MustCompile(`(?s)(oauth2: (?:"[^"]*"|cannot fetch token: [^\n]*)).*`)

// withoutTokens drops the parts of client-go's errors that quote the plugin's output or the issuer's reply.
func (p plugin) withoutTokens(failure string) string {
	failure = strings.TrimPrefix(failure, "getting credentials: ")
	if strings.HasPrefix(failure, "decoding stdout") {
		return "its output is not an ExecCredential of " + p.config.ExecProvider.APIVersion
	}
	return strings.Join(strings.Fields(issuersWords.ReplaceAllString(failure, "$1")), " ")
}
