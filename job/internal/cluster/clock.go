package cluster

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/nodemend/nodemend/job/internal/parallel"
)

// The Date header has whole seconds, so smaller differences are noise.
const clockTolerance = 2 * time.Second

// serverClock tells the API server's time. Runs on different machines compare the
// times that they store, so each machine's own clock will not do.
type serverClock struct {
	// Clock is this machine's. Waits go by it, since the server's may jump.
	Clock parallel.Clock
	ahead atomic.Int64
}

// Now is the server's time, as of its latest reply.
func (c *serverClock) Now() time.Time { return c.Clock.Now().Add(c.Skew()).UTC() }

// Skew is how far the server's clock is ahead of this machine's.
func (c *serverClock) Skew() time.Duration { return time.Duration(c.ahead.Load()) }

func (c *serverClock) follow(next http.RoundTripper) http.RoundTripper {
	return roundTripFunc(func(req *http.Request) (*http.Response, error) {
		resp, err := next.RoundTrip(req)
		if err != nil {
			return nil, err
		}
		if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
			ahead := date.Add(time.Second / 2).Sub(c.Clock.Now())
			if (ahead - c.Skew()).Abs() > clockTolerance {
				c.ahead.Store(int64(ahead))
			}
		}
		return resp, nil
	})
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }
