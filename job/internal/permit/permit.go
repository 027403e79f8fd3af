// Package permit makes the transport refuse any write that nobody allowed.
// A check that tried to write while observing, or in a dry run, would fail
// before its request left the process.
package permit

import (
	"context"
	"errors"
	"net/http"
)

// ErrRefused marks a write that was never sent.
var ErrRefused = errors.New("write not permitted")

type key struct{}

// Grant returns a context whose requests may write whenever allow returns nil.
func Grant(ctx context.Context, allow func() error) context.Context {
	return context.WithValue(ctx, key{}, allow)
}

// Guard wraps a transport so that it sends only reads and granted writes.
func Guard(next http.RoundTripper) http.RoundTripper { return guard{next} }

type guard struct{ next http.RoundTripper }

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		return g.next.RoundTrip(req)
	}
	if err := allowed(req.Context()); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return g.next.RoundTrip(req)
}

func allowed(ctx context.Context) error {
	allow, granted := ctx.Value(key{}).(func() error)
	if !granted {
		return ErrRefused
	}
	if err := allow(); err != nil {
		return errors.Join(ErrRefused, err)
	}
	return nil
}
