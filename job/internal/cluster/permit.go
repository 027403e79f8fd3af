package cluster

import (
	"context"
	"errors"
	"net/http"
)

// ErrNotPermitted marks a write that was never sent.
var ErrNotPermitted = errors.New("write not permitted")

type key struct{}

// PermitWrites returns a context whose requests may write whenever allow returns nil.
func PermitWrites(ctx context.Context, allow func() error) context.Context {
	return context.WithValue(ctx, key{}, allow)
}

// GuardWrites wraps a transport so that it sends only reads and granted writes.
func GuardWrites(next http.RoundTripper) http.RoundTripper { return guard{next} }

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
		return ErrNotPermitted
	}
	if err := allow(); err != nil {
		return errors.Join(ErrNotPermitted, err)
	}
	return nil
}
