package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// requestTimeout keeps one hung request for a single object from using up the run.
const requestTimeout = 12 * time.Second

// SlowRequestError means that a request for a single object met its own limit, while the run still had time.
type SlowRequestError struct {
	limit   time.Duration
	isWrite bool
}

func (e *SlowRequestError) Error() string {
	text := fmt.Sprintf("no answer in %s, the fixed limit for one request; ", e.limit)
	if e.isWrite {
		return text + "a slow admission webhook is the likely cause: kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations lists them"
	}
	return text + "check the network to the API server, and its health: kubectl get --raw '/readyz?verbose'"
}

func (e *SlowRequestError) Unwrap() error { return context.DeadlineExceeded }

// singleKey marks the context of a request for a single object.
type singleKey struct{}

// limitSingle starts the clock as the request leaves, so the time that a person takes to sign in does not count.
func limitSingle(limit time.Duration, next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		if req.Context().Value(singleKey{}) == nil {
			return next.RoundTrip(req)
		}
		slow := &SlowRequestError{limit: limit, isWrite: req.Method != http.MethodGet}
		ctx, cancel := context.WithTimeoutCause(req.Context(), limit, slow)
		resp, err := next.RoundTrip(req.WithContext(ctx))
		if err == nil {
			resp.Body = limitedBody{resp.Body, cancel}
			return resp, nil
		}
		cancel()
		if errors.Is(context.Cause(ctx), slow) {
			return nil, slow
		}
		return nil, err
	})
}

// limitedBody keeps the limit in force until the reply has been read.
type limitedBody struct {
	io.ReadCloser
	endLimit context.CancelFunc
}

func (b limitedBody) Close() error {
	defer b.endLimit()
	return b.ReadCloser.Close()
}
