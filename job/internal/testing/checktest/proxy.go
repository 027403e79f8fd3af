package checktest

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nodemend/nodemend/deploy/lab"
)

// Intercept sends later runs through middleware, which may be nil.
func (s *Scene) Intercept(middleware lab.Middleware) {
	s.Helper()
	if s.proxy == nil {
		var err error
		s.proxy, err = s.Cluster.StartProxy(nil)
		s.Must(err)
		s.Flags = append(s.Flags, "--kubeconfig", s.proxy.Kubeconfig)
	}
	s.proxy.Use(middleware)
}

// Advance sets the cluster's clock forward.
func (s *Scene) Advance(d time.Duration) {
	s.Helper()
	if s.proxy == nil {
		s.Intercept(nil)
	}
	s.proxy.Advance(d)
}

// Now is the time on the cluster's clock.
func (s *Scene) Now() time.Time {
	if s.proxy == nil {
		return time.Now()
	}
	return s.proxy.Now()
}

// On gives the requests with that method and path ending to handle.
func On(method, suffix string, handle lab.Fault) lab.Middleware {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == method && strings.HasSuffix(r.URL.Path, suffix) {
				handle(w, r, next)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

// Before acts once, just before the first such request reaches the server.
func (s *Scene) Before(method, suffix string, act func() error) {
	var once sync.Once
	s.Intercept(On(method, suffix, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		once.Do(func() { s.NoError(act()) })
		next.ServeHTTP(w, r)
	}))
}
