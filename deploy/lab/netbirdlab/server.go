// Package netbirdlab stands in for the reverse-proxy part of NetBird's API, on loopback.
// It keeps state, and refuses what the real server is known to refuse.
package netbirdlab

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"sync"

	"github.com/nodemend/nodemend/deploy/lab"
)

// servicesPath is the collection of proxy services.
const servicesPath = "/api/reverse-proxies/services"

// Server is one NetBird account, whose only custom domain is example.com.
type Server struct {
	// URL is the management URL.
	URL string
	// Token is the only one that the server takes.
	Token string

	listener *httptest.Server
	cancel   context.CancelFunc
	spec     *spec

	mu         sync.Mutex
	middleware lab.Middleware
	requests   []Request
	violations []error
	services   []document
	lastID     int
	hosts      map[string]string // by resource id
	elsewhere  []string
	limited    bool
	allowance  int
}

// Request is one request as it arrived, before any middleware.
type Request struct {
	Method, Path, Body string
}

// Start runs an empty account until Close. With SCHEMAS set, it collects [Server.Violations].
func Start() (*Server, error) {
	s := &Server{Token: "nbp_" + rand.Text(), hosts: map[string]string{}}
	if folder := os.Getenv("SCHEMAS"); folder != "" {
		var err error
		if s.spec, err = loadSpec(folder); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	s.listener = httptest.NewUnstartedServer(s.record(s.api()))
	s.listener.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.listener.Start()
	s.URL = s.listener.URL
	return s, nil
}

// Close ends the contexts of open requests and waits for their handlers.
func (s *Server) Close() {
	s.cancel()
	s.listener.Close()
}

// Use replaces the middleware for the requests that follow. With nil they pass untouched.
func (s *Server) Use(middleware lab.Middleware) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.middleware = middleware
}

// Limit answers 429 after that many more requests. A negative number lifts the limit.
func (s *Server) Limit(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limited, s.allowance = requests >= 0, requests
}

// TakeRequests returns the requests since the last call.
func (s *Server) TakeRequests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := s.requests
	s.requests = nil
	return taken
}

// Violations lists the requests that NetBird's OpenAPI file does not allow. It needs SCHEMAS.
func (s *Server) Violations() []error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Server) record(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client is gone
		}
		r.Body = io.NopCloser(bytes.NewReader(body))

		s.mu.Lock()
		s.requests = append(s.requests, Request{Method: r.Method, Path: r.URL.Path, Body: string(body)})
		if s.spec != nil {
			if err := s.spec.check(r, body); err != nil {
				s.violations = append(s.violations, err)
			}
		}
		middleware := s.middleware
		s.mu.Unlock()

		if middleware == nil {
			next.ServeHTTP(w, r)
			return
		}
		middleware(next).ServeHTTP(w, r)
	}
}
