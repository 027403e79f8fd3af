package netbird

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/job/internal/cluster"
	"github.com/nodemend/nodemend/job/internal/config"
	"github.com/nodemend/nodemend/job/internal/text"
	"github.com/nodemend/nodemend/job/internal/web"
)

const (
	servicesPath   = "api/reverse-proxies/services"
	requestTimeout = 12 * time.Second
	maxReplyBytes  = 32 << 20
)

var (
	errUnexpectedReply = errors.New("the reply is not the expected JSON; is NETBIRD_URL the management server's?")
	errHalted          = errors.New("an earlier request to NetBird met a fault that stops the rest")
)

// statusError is an answer other than 200.
type statusError struct {
	status int
	// serviceGone is set only if the message names the service's id, since a 404 has other causes too.
	serviceGone bool
	badToken    bool
	message     string
}

func (r *statusError) Error() string {
	text := fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
	if r.badToken {
		return text + "; check that NETBIRD_TOKEN is neither expired nor revoked, and that its user is an admin"
	}
	return strings.TrimSuffix(text+": "+r.message, ": ")
}

// statusOf is the status with which a request was refused, or 0.
func statusOf(err error) int {
	if r, refused := errors.AsType[*statusError](err); refused {
		return r.status
	}
	return 0
}

func isServiceGone(err error) bool {
	r, refused := errors.AsType[*statusError](err)
	return refused && r.serviceGone
}

// api is NetBird's management API.
type api struct {
	client *http.Client
	base   *url.URL
	token  config.Token

	// Requests go one at a time, so that none follows the answer that stops them.
	mu     sync.Mutex
	halted bool
}

func newAPI(options Options) *api {
	client := web.NewClient(options.Roots.Pool)
	client.Transport = cluster.GuardWrites(client.Transport)
	return &api{client: client, base: options.URL.URL.JoinPath(servicesPath), token: options.Token}
}

func (a *api) list(ctx context.Context) ([]*proxyService, error) {
	body, err := a.call(ctx, http.MethodGet, "", nil)
	if err != nil {
		return nil, err
	}
	var proxies []*proxyService
	err = json.Unmarshal(body, &proxies)
	if err != nil || proxies == nil || slices.ContainsFunc(proxies, (*proxyService).incomplete) {
		return nil, fmt.Errorf("NetBird: %w", errUnexpectedReply)
	}
	return proxies, nil
}

// service makes a request that is answered with one proxy service.
func (a *api) service(ctx context.Context, method, id string, request document) (*proxyService, document, error) {
	body, err := a.call(ctx, method, id, request)
	if err != nil {
		return nil, nil, err
	}
	var proxy *proxyService
	var whole document
	proxyErr := json.Unmarshal(body, &proxy)
	wholeErr := json.Unmarshal(body, &whole)
	if proxyErr != nil || wholeErr != nil || proxy.incomplete() {
		return nil, nil, fmt.Errorf("NetBird: %w", errUnexpectedReply)
	}
	return proxy, whole, nil
}

// remove deletes a service. One that is already gone is no error.
func (a *api) remove(ctx context.Context, id string) error {
	body, err := a.call(ctx, http.MethodDelete, id, nil)
	switch {
	case isServiceGone(err):
		return nil
	case err == nil && len(body) > 0 && !json.Valid(body):
		return fmt.Errorf("NetBird: %w", errUnexpectedReply)
	}
	return err
}

// call never repeats a request: there is no idempotency key, so a lost POST may have landed.
func (a *api) call(ctx context.Context, method, id string, request document) ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.halted {
		return nil, errHalted
	}
	body, err := a.send(ctx, method, id, request)
	if err == nil || errors.Is(err, cluster.ErrNotPermitted) {
		return body, err
	}
	switch statusOf(err) {
	case http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusUnprocessableEntity:
		// These concern one service, so requests for the others go on.
	default:
		a.halted = !isServiceGone(err)
	}
	return nil, fmt.Errorf("%s to NetBird: %w", method, err)
}

func (a *api) send(ctx context.Context, method, id string, request document) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address := a.base
	if id != "" {
		address = address.JoinPath(url.PathEscape(id))
	}
	var payload []byte
	if request != nil {
		payload = cluster.JSON(request)
	}
	req, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(payload))
	if err != nil {
		return nil, web.Explain(err)
	}
	req.Header = http.Header{"Authorization": {"Token " + a.token.Secret}, "Accept": {"application/json"}, "User-Agent": {"nodemend"}}
	if request != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := a.client.Do(req)
	if errors.Is(err, cluster.ErrNotPermitted) {
		return nil, cluster.ErrNotPermitted
	}
	if err != nil {
		return nil, web.Explain(err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes))
	if err != nil {
		return nil, web.Explain(err)
	}
	if resp.StatusCode == http.StatusOK {
		return body, nil
	}
	return nil, a.newStatusError(resp.StatusCode, body, id, request)
}

func (a *api) newStatusError(status int, body []byte, id string, request document) *statusError {
	var explanation struct {
		Message string `json:"message"`
	}
	_ = json.Unmarshal(body, &explanation) // something in front of NetBird may answer in HTML
	message := strings.ToLower(explanation.Message)
	r := &statusError{status: status}
	r.serviceGone = status == http.StatusNotFound && id != "" && strings.Contains(message, strings.ToLower(id))
	// NetBird answers a revoked token with 404, and quotes its hash.
	r.badToken = status == http.StatusUnauthorized || status == http.StatusForbidden || strings.HasPrefix(message, "invalid token")
	r.message = text.Clip(hide(explanation.Message, append(request.secrets(), a.token.Secret)), 200)
	return r
}
